"""A client for tests, with the same IDs on every run and no server."""

import threading

from firn._api import Client, Key, Snowflake, Stream
from firn._checks import MAX_COUNT, MAX_ID, key_name, whole_number
from firn._errors import ClosedError, ExhaustedError, InvalidError
from firn._labels import DATE_DIGITS, make_label, period_of
from firn._layout import Layout
from firn._locks import unheld
from firn._replies import KeySettings

_DEFAULT_LAYOUT = Layout(1577836800000, 1, (("time", 41), ("region", 5), ("worker", 5), ("sequence", 12)))
_MILLISECOND = 1 << 22
_START_OF_2025 = (1735689600000 - _DEFAULT_LAYOUT.epoch_ms) * _MILLISECOND


class Fake(Client):
    """Stands in for the client in tests. It needs no server, thread or clock.

    Snowflake IDs are in the default layout, a millisecond apart from the start of 2025 in UTC.
    Any key counts from 1.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._keys: dict[str, _FakeKey] = {}
        self._error: Exception | None = None
        self._closed = False
        self.snowflake = _FakeSnowflake(self, _START_OF_2025, _MILLISECOND)

    def __repr__(self) -> str:
        return "<firn.Fake>"

    def define(self, name: str, *, start: int = 1, format: str = "") -> None:
        """Make a key count from start, with labels in a format.

        If the format has a date, start must begin with one, as in 20261225000001.
        """
        start = whole_number("start", start, 1, MAX_ID)
        period = period_of(format)
        digits = len(str(start)) - DATE_DIGITS[period] if period else 0
        if period and digits < 1:
            raise InvalidError(f"format {format!r} has a date, so start must begin with one, as in 20261225000001")
        settings = KeySettings(period=period, digits=digits, format=format)
        if format:
            make_label(settings, start)
        key = self._key(name)
        with unheld(self._lock):
            key._next, key._settings = start, settings

    def fail(self, error: Exception | type[Exception] | None) -> None:
        """Make check and each call for IDs raise the error, until this is called with None."""
        self._error = error() if isinstance(error, type) else error

    def key(self, name: str) -> Key:
        return self._key(name)

    def check(self) -> str:
        self._raise_if_failing()
        return "fake"

    async def acheck(self) -> str:
        return self.check()

    def drop_held(self) -> None:
        """Do nothing, since nothing is held."""

    def close(self) -> None:
        self._closed = True

    def _key(self, name: str) -> "_FakeKey":
        with unheld(self._lock):
            if key_name(name) not in self._keys:
                self._keys[name] = _FakeKey(self, name)
            return self._keys[name]

    def _raise_if_failing(self) -> None:
        if self._closed:
            raise ClosedError
        if error := self._error:
            raise error.with_traceback(None)


class _Counter(Stream):
    def __init__(self, fake: Fake, first: int, stride: int) -> None:
        self._fake, self._next, self._stride = fake, first, stride

    def next(self) -> int:
        return self.take(1)[0]

    def take(self, count: int) -> list[int]:
        count = whole_number("count", count, 0, MAX_COUNT)
        self._fake._raise_if_failing()
        with unheld(self._fake._lock):
            run = range(self._next, self._next + count * self._stride, self._stride)
            if run and run[-1] > MAX_ID:
                raise ExhaustedError("the IDs would reach 2^63")
            self._next = run.stop
        return list(run)

    async def anext(self) -> int:
        return self.next()

    async def atake(self, count: int) -> list[int]:
        return self.take(count)


class _FakeSnowflake(_Counter, Snowflake):
    _layout = _DEFAULT_LAYOUT


class _FakeKey(_Counter, Key):
    def __init__(self, fake: Fake, name: str) -> None:
        super().__init__(fake, 1, 1)
        self._name, self._settings = name, KeySettings()
