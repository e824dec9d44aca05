"""The errors that callers can catch."""


class Error(Exception):
    """The base of all Firn's errors."""


class InvalidError(Error, ValueError):
    """The input is bad, or the servers do not issue this kind of ID."""


class UnauthorizedError(InvalidError):
    """The token is missing or wrong, or may not take these IDs."""


class UnavailableError(Error):
    """No server answered in time. A later call may succeed."""


class UnknownKeyError(Error):
    """The key has not been created, or is retired."""


class HaltedError(Error):
    """The key's store lost writes, and the key waits for an operator."""


class ExhaustedError(Error):
    """The layout has ended, or the key has too few IDs left."""


class MismatchError(Error):
    """The servers belong to another ID space."""


class ClosedError(Error):
    """The client has been closed."""

    def __init__(self, message: str = "the Firn client is closed") -> None:
        super().__init__(message)
