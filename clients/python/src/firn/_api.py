"""The types that programs use, and that the real client and the fake share."""

from abc import ABC, abstractmethod
from datetime import datetime
from typing import NoReturn, Self

from firn._labels import make_label
from firn._layout import Layout, Parts
from firn._pending import Pending
from firn._replies import KeySettings


class _OnlyHolder:
    """A second holder of the same IDs would repeat them. So a copy is the object itself."""

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"cannot pickle {self!r}, since the copy would repeat its IDs; call firn.connect in each process")


class Stream(_OnlyHolder, ABC):
    """A source of IDs. Any number of threads, tasks and event loops may share it.

    A call returns at once while IDs are held. Otherwise it waits for a server, and raises
    UnavailableError after the client's timeout. A server's refusal raises its own kind of Error.
    """

    @abstractmethod
    def next(self) -> int:
        """Return one ID."""

    @abstractmethod
    def take(self, count: int) -> list[int]:
        """Return 0 to 10,000,000 IDs."""

    @abstractmethod
    async def anext(self) -> int:
        """Return one ID without blocking the event loop."""

    @abstractmethod
    async def atake(self, count: int) -> list[int]:
        """Return 0 to 10,000,000 IDs without blocking the event loop on a server."""


class Snowflake(Stream):
    """IDs that start with their time. The first call of decode or bounds asks a server for its layout."""

    _layout: Layout | None = None

    def __repr__(self) -> str:
        return "<firn.Snowflake>"

    def decode(self, id: int) -> Parts:
        """Split an ID in the servers' layout."""
        self._layout = self._layout or self._ask_layout().result()
        return self._layout.decode(id)

    async def adecode(self, id: int) -> Parts:
        """Do as decode, without blocking the event loop."""
        self._layout = self._layout or await self._ask_layout().aresult()
        return self._layout.decode(id)

    def bounds(self, start: datetime, end: datetime) -> tuple[int, int]:
        """Return the lowest ID of start's tick and the highest of end's, for ``id BETWEEN lowest AND highest``.

        A span that reaches beyond the layout is cut to it. One that lies wholly outside is an error.
        """
        self._layout = self._layout or self._ask_layout().result()
        return self._layout.bounds(start, end)

    async def abounds(self, start: datetime, end: datetime) -> tuple[int, int]:
        """Do as bounds, without blocking the event loop."""
        self._layout = self._layout or await self._ask_layout().aresult()
        return self._layout.bounds(start, end)

    def _ask_layout(self) -> Pending[Layout]:
        raise NotImplementedError


class Key(Stream):
    """The IDs of a segment key, which strictly rise within a process."""

    _name: str
    _settings: KeySettings | None = None

    def __repr__(self) -> str:
        return f"<firn.Key {self._name!r}>"

    @property
    def name(self) -> str:
        """The key's name on the servers."""
        return self._name

    def label(self, id: int) -> str:
        """Return an ID in the key's format. This asks a server once if the key has given no ID yet."""
        if not self._settings:
            self._settings = self._ask_settings().result()
        return make_label(self._settings, id)

    async def alabel(self, id: int) -> str:
        """Do as label, without blocking the event loop."""
        if not self._settings:
            self._settings = await self._ask_settings().aresult()
        return make_label(self._settings, id)

    def _ask_settings(self) -> Pending[KeySettings]:
        raise NotImplementedError


class Client(_OnlyHolder, ABC):
    """What firn.connect returns, and the base of firn.Fake. Make one for the whole program."""

    snowflake: Snowflake

    @abstractmethod
    def key(self, name: str) -> Key:
        """Return the stream of a segment key. This is cheap, and asks no server."""

    @abstractmethod
    def check(self) -> str:
        """Wait for a server that is ready and takes the token, and return the name of its space. Use no ID."""

    @abstractmethod
    async def acheck(self) -> str:
        """Do as check, without blocking the event loop."""

    @abstractmethod
    def drop_held(self) -> None:
        """Forget all held IDs and any reply on its way, as a snapshot of the process needs. The client stays usable."""

    @abstractmethod
    def close(self) -> None:
        """Make waiting and later calls raise ClosedError. This never waits, and a program may end without it."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()
