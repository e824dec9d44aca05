"""Checks of the arguments that several parts take."""

import operator
import re

from firn._errors import InvalidError

MAX_ID = 2**63 - 1
MAX_COUNT = 10_000_000
_MAX_KEY_BYTES = 255
_CONTROL_OR_SURROGATE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def whole_number(what: str, value: int, lowest: int, highest: int) -> int:
    """Return the value as a plain int. It may also be one of NumPy's."""
    try:
        number = operator.index(value)
    except TypeError:
        raise InvalidError(f"{what} must be an int, not {type(value).__name__}") from None
    if not lowest <= number <= highest:
        raise InvalidError(f"{what} must be from {lowest:,} to {highest:,}")
    return number


def key_name(name: str) -> str:
    if not isinstance(name, str):
        raise InvalidError(f"a key's name must be a str, not {type(name).__name__}")
    if _CONTROL_OR_SURROGATE.search(name) or not 1 <= len(name.encode()) <= _MAX_KEY_BYTES:
        raise InvalidError(f"key {name[:80]!r} must be 1 to {_MAX_KEY_BYTES} bytes of UTF-8 without control characters")
    return name


def trimmed(text: str) -> str:
    """Drop what an editor or a shell leaves around a value: a byte order mark and white space."""
    return text.removeprefix("\ufeff").strip()
