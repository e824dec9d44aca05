"""The streams of segment keys."""

import threading
import weakref
from functools import partial
from time import monotonic, time

from firn import _fork
from firn._api import Key
from firn._buffer import Buffer, Request
from firn._checks import key_name
from firn._fork import unforked
from firn._locks import held, unheld
from firn._pending import Pending
from firn._replies import Grant, KeySettings, read_grant, read_settings
from firn._servers import Question, Servers
from firn._stock import Life, Pace
from firn._workers import Workers

_HORIZON_SECONDS = 600
_FIRST_COUNT = 1000
_MAX_HOLDERS = 10_000


class HeldKey(Buffer, Key):
    _serves_in_parts = False

    def __init__(self, servers: Servers, keys: "Keys", name: str) -> None:
        self._keys, self._name = keys, name
        self._previous: tuple[int, str] | None = None  # the end and the space of the last reply
        self._window_seen = 0
        super().__init__(servers)

    def next(self) -> int:
        if unforked and (self._unclocked or (monotonic() < self._until and time() < self._wall_until)):
            try:
                return self._window.popleft()
            except IndexError:
                pass
        return self.take(1)[0]

    async def anext(self) -> int:
        if unforked and (self._unclocked or (monotonic() < self._until and time() < self._wall_until)):
            try:
                return self._window.popleft()
            except IndexError:
                pass
        return (await self.atake(1))[0]

    def used_unnoticed(self) -> bool:
        """Report whether IDs have left the window since the last look."""
        seen, self._window_seen = self._window_seen, len(self._window)
        return self._window_seen < seen

    def release(self) -> None:
        if not held(self._lock):  # or else a signal has interrupted a call, which is a use
            with self._lock:
                self._empty()

    def _note_use(self) -> None:
        self._window_seen = len(self._window)
        self._keys.note_use(self)

    def _workers(self) -> Workers:
        return self._servers.key_workers

    def _new_pace(self) -> Pace:
        return Pace(_HORIZON_SECONDS, _FIRST_COUNT)

    def _least_count(self) -> int:
        settings = self._settings or KeySettings()
        return 0 if settings.ordered else min(settings.step, _FIRST_COUNT)

    def _question(self, request: Request) -> Question[Grant]:
        query: dict[str, str | int] = {"key": self._name, "count": request.count, "min_count": request.min_count}
        lowest_id = 1
        if self._previous:
            query["previous_end"], query["previous_space"] = self._previous
            lowest_id = self._previous[0]
        read = partial(read_grant, min_count=request.min_count, count=request.count, lowest_id=lowest_id)
        return Question("POST", "/v1/runs/segment", query, read, request.divisible)

    def _admit(self, request: Request, grant: Grant) -> Life:
        self._settings, self._previous = grant.settings, (grant.runs[-1][-1] + 1, grant.space)
        if grant.fresh_for_ms is None and not grant.settings.ordered:
            return Life()
        # A thousandth is taken off for a clock that runs slow. The monotonic one also stops in a suspend.
        seconds = (grant.fresh_for_ms or 0) / 1000 * 0.999
        return Life(end=request.sent + seconds, wall_end=request.wall_sent + seconds)

    def _ask_settings(self) -> Pending[KeySettings]:
        return self._servers.info(read_settings, self._name)


class Keys:
    """Gives one stream for each name, and lets only the most recently used hold IDs."""

    def __init__(self, servers: Servers) -> None:
        self._servers = servers
        self.holders: dict[str, HeldKey] = {}  # the longest idle first; it may be read without the lock
        self._alive: weakref.WeakValueDictionary[str, HeldKey] = weakref.WeakValueDictionary()
        self._after_fork()
        _fork.watch(self)

    def _after_fork(self) -> None:
        self._lock = threading.RLock()

    def find(self, name: str) -> HeldKey:
        key_name(name)
        _fork.catch_up()
        with unheld(self._lock):
            key = self._alive.get(name)
            if key is None:
                key = self._alive[name] = HeldKey(self._servers, self, name)
        self.note_use(key)
        return key

    def all(self) -> list[HeldKey]:
        """Take no lock, so that a signal handler may close the client."""
        return [key for reference in self._alive.valuerefs() if (key := reference())]

    def note_use(self, key: HeldKey) -> None:
        if held(self._lock):  # by the call that a signal has interrupted
            return
        idle = []
        with self._lock:
            self.holders.pop(key.name, None)
            self.holders[key.name] = key
            while len(self.holders) > _MAX_HOLDERS:
                oldest = self.holders.pop(next(iter(self.holders)))
                if oldest.used_unnoticed():
                    self.holders[oldest.name] = oldest
                else:
                    idle.append(oldest)
        for oldest in idle:  # no thread waits for one lock while it holds another
            oldest.release()
