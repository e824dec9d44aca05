"""The stream of snowflake IDs."""

from functools import partial
from time import monotonic, sleep

from firn._api import Snowflake
from firn._buffer import Buffer, Request
from firn._errors import InvalidError
from firn._fork import unforked
from firn._layout import Layout
from firn._pending import Pending
from firn._replies import Document, Grant, read_grant, read_layout
from firn._servers import Question, Servers
from firn._stock import Life, Pace
from firn._workers import Workers, spawn

_FIRST_COUNT = 64
_LEAST_COUNT = 16
_TIMER_SECONDS = 0.02
_TIMER_MARGIN_SECONDS = 0.25


class HeldSnowflake(Buffer, Snowflake):
    _serves_in_parts = True
    _timer_runs: bool

    def __init__(self, servers: Servers, max_age: float) -> None:
        self._max_age = max_age
        super().__init__(servers)

    def next(self) -> int:
        if unforked and (self._unclocked or monotonic() < self._until):
            try:
                return self._window.popleft()
            except IndexError:
                pass
        return self.take(1)[0]

    async def anext(self) -> int:
        if unforked and (self._unclocked or monotonic() < self._until):
            try:
                return self._window.popleft()
            except IndexError:
                pass
        return (await self.atake(1))[0]

    def _note_rush(self, now: float) -> None:
        """Let a timer guard this window's age, since the clock is two fifths of the cost of an ID.

        Only a timer that is very late can let stale IDs out, and then no more than the window holds.
        """
        if self._stock.batches[0].life.end - now > _TIMER_MARGIN_SECONDS:
            self._timer_runs = self._timer_runs or spawn(self._run_timer)
            self._unclocked = self._timer_runs

    def _run_timer(self) -> None:
        sleep(_TIMER_SECONDS)
        with self._lock:
            self._unclocked = self._timer_runs = False

    def _after_fork(self) -> None:
        super()._after_fork()
        self._timer_runs = False

    def _workers(self) -> Workers:
        return self._servers.workers

    def _new_pace(self) -> Pace:
        return Pace(self._max_age, _FIRST_COUNT)

    def _least_count(self) -> int:
        return _LEAST_COUNT if self._max_age else 0

    def _question(self, request: Request) -> Question[Grant]:
        read = partial(read_grant, min_count=request.min_count, count=request.count, lowest_id=1)
        return Question("POST", "/v1/runs/snowflake", {"count": request.count, "min_count": request.min_count}, read)

    def _admit(self, request: Request, grant: Grant) -> Life:
        return Life(half=request.sent + self._max_age / 2, end=request.sent + self._max_age)

    def _ask_layout(self) -> Pending[Layout]:
        return self._servers.info(_read_own_layout)


def _read_own_layout(document: Document) -> Layout:
    if "layout" not in document:
        raise InvalidError("it issues no snowflake IDs, so it has no layout")
    return read_layout(document)
