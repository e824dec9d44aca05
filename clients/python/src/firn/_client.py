"""The client of real servers."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from firn import _config, _fork
from firn._api import Client, Key
from firn._errors import InvalidError, UnavailableError
from firn._keys import Keys
from firn._replies import Document, member
from firn._servers import Servers
from firn._snowflake import HeldSnowflake


def connect(
    servers: str | Iterable[str],
    *,
    token: str | None = None,
    space: str | None = None,
    ca: str | os.PathLike[str] | None = None,
    timeout: float | timedelta = 15,
    max_age: float | timedelta = 1,
) -> Client:
    """Return a client. This sends nothing, so it is safe when a module is imported, and before a fork.

    Args:
        servers: 1 to 64 HTTP addresses, in a list or with commas between them. They are tried in order.
        token: The servers' token.
        space: The ID space that the servers must belong to. By default it is that of the first reply.
        ca: A PEM file of the certificates to trust, in place of the system's.
        timeout: The most seconds that a call waits, with all its retries.
        max_age: The most seconds for which a snowflake ID is held. With 0, each call asks a server.

    Raises:
        InvalidError: A setting is malformed.
    """
    addresses = _config.read_addresses(servers, tls_by_default=bool(ca))
    config = _config.Config(
        addresses=addresses,
        token=_config.read_token(token),
        space=_config.read_text("space", space),
        tls=_config.read_trust(ca) if ca or any(address.tls for address in addresses) else None,
        timeout=_config.read_seconds("timeout", timeout, 0.001),
    )
    max_age = _config.read_seconds("max_age", max_age, 0)
    return RemoteClient(Servers(config), max_age)


class RemoteClient(Client):
    snowflake: HeldSnowflake

    def __init__(self, servers: Servers, max_age: float) -> None:
        self._servers = servers
        self._keys = Keys(servers)
        self.snowflake = HeldSnowflake(servers, max_age)

    def __repr__(self) -> str:
        return f"<firn.Client of {self._servers}>"

    def key(self, name: str) -> Key:
        try:
            return self._keys.holders[name]
        except (KeyError, TypeError):
            pass
        return self._keys.find(name)

    def check(self) -> str:
        return self._servers.info(_read_ready_space).result()

    async def acheck(self) -> str:
        return await self._servers.info(_read_ready_space).aresult()

    def drop_held(self) -> None:
        _fork.catch_up()
        for stream in (self.snowflake, *self._keys.all()):
            stream.drop_held()
        self._servers.hang_up()

    def close(self) -> None:
        with suppress(InvalidError):  # the call that a signal has interrupted is already catching up
            _fork.catch_up()
        self._servers.close()
        for stream in (self.snowflake, *self._keys.all()):
            stream.shut()


def _read_ready_space(document: Document) -> str:
    if not member(document, "ready", bool):
        raise UnavailableError("it is not ready")
    return member(document, "space", str)
