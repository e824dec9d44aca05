"""Holds a stream's IDs, gives each out once, and fetches more.

1. An ID is in one place at a time: the stock, the window, or a caller's hands.
2. The window is a deque of the next few IDs. Callers pop from it without a lock, since popleft is atomic
   with or without the GIL. All else happens under the lock, after the window has gone back to the stock.
3. The lock is never held while waiting, so an event loop may take it.
   Each kind of stream has its own next and anext, which call no Python code until the window is empty.
4. One job at a time fetches, in a worker's thread. Only a call starts it.
5. A signal handler may run, and raise, between any two steps of a call. That can lose IDs, but nothing else.
"""

import threading
from abc import abstractmethod
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from math import inf
from time import monotonic, time

from firn import _fork
from firn._api import Stream
from firn._checks import MAX_COUNT, whole_number
from firn._errors import ClosedError
from firn._locks import unheld
from firn._pending import Pending
from firn._replies import Grant
from firn._servers import Question, RefusalError, Servers
from firn._stock import Batch, Life, Pace, Stock
from firn._workers import Job, Workers, run_here

_RETRY_SECONDS = 0.1
_LIMIT_SECONDS = 60
_SMALLEST_WINDOW = 4
_LARGEST_WINDOW = 2048
_BUSY_WINDOW_SECONDS = 0.01
_RUSH_RATE = 1_000_000


@dataclass(eq=False, slots=True)
class _Waiter:
    pending: Pending[list[range]]
    ticket: int
    lacks: int
    runs: list[range] = field(default_factory=list)


@dataclass(slots=True)
class Request:
    """One attempt, and the state of the buffer when it was sent."""

    count: int = 0
    min_count: int = 0
    covered: list[_Waiter] = field(default_factory=list)
    sent: float = 0
    wall_sent: float = 0
    last_ticket: int = 0
    used: int = 0
    pace: Pace | None = None  # a drop replaces the buffer's, which disowns the request

    @property
    def divisible(self) -> bool:
        """Whether fewer waiters would ask for less."""
        return len(self.covered) > 1 and self.min_count > 1


class Buffer(Stream):
    _serves_in_parts: bool
    """Whether a call may keep some IDs while it waits for the rest, and so lose them if it fails.

    Then min_count is 1. With more, a slow layout would keep the request past its attempt's time.
    """

    def __init__(self, servers: Servers) -> None:
        self._servers = servers
        self._window: deque[int] = deque()
        self._until = self._wall_until = -inf  # how long callers may use the window
        self._waits = self._requests = self._fetched = 0  # for tests and benchmarks
        self._after_fork()
        _fork.watch(self)

    @abstractmethod
    def _workers(self) -> Workers: ...

    @abstractmethod
    def _new_pace(self) -> Pace: ...

    @abstractmethod
    def _least_count(self) -> int:
        """Return the fewest IDs that are worth a request, or 0 if none may be held."""

    @abstractmethod
    def _question(self, request: Request) -> Question[Grant]: ...

    @abstractmethod
    def _admit(self, request: Request, grant: Grant) -> Life:
        """Learn from a reply, and return how long its IDs last."""

    def _note_rush(self, now: float) -> None:
        """Hear, under the lock, that the window was refilled for callers who take a million IDs a second."""

    def _note_use(self) -> None:
        """Hear, outside the lock, that the stream is in use."""

    def take(self, count: int) -> list[int]:
        runs = self._begin(count)
        return list(chain.from_iterable(runs if isinstance(runs, list) else runs.result()))

    async def atake(self, count: int) -> list[int]:
        runs = self._begin(count)
        return list(chain.from_iterable(runs if isinstance(runs, list) else await runs.aresult()))

    def drop_held(self) -> None:
        with unheld(self._lock):
            self._empty()
            self._pace = self._new_pace()
            for waiter in self._waiters:
                waiter.lacks += sum(map(len, waiter.runs))
                waiter.runs.clear()

    def shut(self) -> None:
        """Send callers past the window, once the servers are closed. It takes no lock, for a signal handler's sake."""
        self._window.clear()

    def _after_fork(self) -> None:
        self._lock = threading.RLock()
        self._empty()
        self._pace = self._new_pace()
        self._waiters: list[_Waiter] = []
        self._fetching: object = None  # the permit of the one job that may fetch
        self._limit, self._limit_until = MAX_COUNT, -inf  # on the min_count of several waiters, after a 403
        self._retry_at = self._lent_at = -inf
        self._window_size = _SMALLEST_WINDOW

    def _empty(self) -> None:
        self._window.clear()
        self._unclocked = False  # whether callers may use the window without reading a clock
        self._lent = range(0)
        self._stock = Stock()

    def _begin(self, count: int) -> list[range] | Pending[list[range]]:
        count = whole_number("count", count, 0, MAX_COUNT)
        _fork.catch_up()
        with unheld(self._lock):
            if self._servers.closed:
                raise ClosedError
            if count == 0:
                return []
            now = monotonic()
            if count == 1 and self._window and now < self._until and time() < self._wall_until:
                with suppress(IndexError):  # another thread filled it while this one waited for the lock
                    return [range(id := self._window.popleft(), id + 1)]
            rush = self._in_a_rush(now)
            self._resize_window(now)
            self._recall_window(now)
            result = self._take_or_queue(count)
            if not self._fetching and (self._waiters or self._runs_low(now)):
                permit = object()
                if self._workers().submit(self._fetch(permit)):
                    self._fetching = permit  # if a signal comes first, the job does nothing and the next call starts another
            self._lend_window(now)
            if rush and self._window:
                self._note_rush(now)
        self._note_use()
        if not isinstance(result, list) and not self._fetching:
            self._stand_in()
        return result

    def _take_or_queue(self, count: int) -> list[range] | Pending[list[range]]:
        runs = self._take_held(count)
        lacks = count - sum(map(len, runs))
        if not lacks:
            return runs
        self._waits += 1
        self._waiters.append(_Waiter(self._servers.new_wait(), self._waits, lacks, runs))
        return self._waiters[-1].pending

    def _take_held(self, count: int) -> list[range]:
        held = self._stock.count
        if held < count and not self._serves_in_parts:
            return []
        self._pace.used += min(held, count)
        return self._stock.take(count)

    def _runs_low(self, now: float) -> bool:
        if now < self._retry_at or not self._least_count():
            return False
        return self._stock.count <= self._pace.low_water or now >= self._stock.batches[-1].life.half

    # The window

    def _in_a_rush(self, now: float) -> bool:
        emptied = self._window_size == _LARGEST_WINDOW and not self._window
        return emptied and (now - self._lent_at) * _RUSH_RATE < len(self._lent)

    def _resize_window(self, now: float) -> None:
        """Keep it large only for a caller who empties it quickly. Each ID in it costs 40 bytes."""
        if not self._window and now - self._lent_at < _BUSY_WINDOW_SECONDS:
            self._window_size = min(self._window_size * 2, _LARGEST_WINDOW)
        else:
            self._window_size = max(self._window_size // 2, _SMALLEST_WINDOW)

    def _recall_window(self, now: float) -> None:
        """Leave the window empty, and only fresh IDs in the stock."""
        # Callers may still be popping from the left. What is popped from the right is surely unused.
        lowest = None
        with suppress(IndexError):
            while self._window:
                lowest = self._window.pop()
        if lowest is not None:
            unused = range(lowest, self._lent.stop, self._lent.step)
            self._stock.put_back([unused])
            self._pace.used -= len(unused)
        self._stock.drop_stale(now, time())

    def _lend_window(self, now: float) -> None:
        """Fill the window, but only as far as the call that should fetch ahead."""
        self._stock.drop_spent()
        if not self._stock.batches:
            return
        batch = self._stock.batches[0]
        size, until = self._window_size, batch.life.end
        if not self._fetching:
            if now < self._retry_at:
                until = min(until, self._retry_at)
            else:
                size = min(size, self._stock.count - self._pace.low_water)
                until = min(until, self._stock.batches[-1].life.half)
        if size > 0:
            self._lent, self._lent_at = batch.take(size), now
            self._pace.used += len(self._lent)
            self._until, self._wall_until, self._unclocked = until, batch.life.wall_end, until == inf
            self._window.extend(self._lent)
            if self._servers.closed:  # shut may have come just before
                self._window.clear()

    # The fetching job

    def _stand_in(self) -> None:
        """Fetch in the caller's thread, since no other could be started."""
        permit = object()
        try:
            with self._lock:
                if self._waiters and not self._fetching:
                    self._fetching = permit
            run_here(self._fetch(permit))
        finally:
            if self._fetching is permit:  # no call is made here, so no second signal can come between
                self._fetching = None

    def _fetch(self, permit: object) -> Job:
        with self._lock:
            if self._fetching is not permit:
                return
        while True:
            request = Request()
            outcome: Grant | Exception | None
            try:
                outcome = yield from self._servers.ask(partial(self._prepare, request))
            except Exception as failure:
                outcome = failure
            self._conclude(request, outcome)
            if self._fetching is not permit:
                return
            yield

    def _conclude(self, request: Request, outcome: Grant | Exception | None) -> None:
        with self._lock:
            now = monotonic()
            self._recall_window(now)
            self._forget_leavers()
            if self._servers.closed:
                self._fail(self._waiters, ClosedError())
            elif request.pace is self._pace:
                self._settle(request, outcome, now)
            if not self._waiters:
                self._fetching = None
            self._lend_window(now)
        self._note_use()

    def _prepare(self, request: Request, round_number: int) -> Question[Grant] | None:
        """Fill in the request for the next attempt. With no waiter, each server gets only one."""
        with self._lock:
            now = monotonic()
            self._recall_window(now)
            self._forget_leavers()
            wanted = bool(self._waiters) or (round_number == 0 and self._pace.used > 0 and self._least_count() > 0)
            if wanted:
                least = self._least_count()
                request.covered, lacking = self._cover(now)
                request.min_count = 1 if self._serves_in_parts else lacking
                request.count = min(max(lacking, least and self._pace.count(now, least)), MAX_COUNT)
                request.sent, request.wall_sent = now, time()
                request.last_ticket, request.used, request.pace = self._waits, self._pace.used, self._pace
                self._requests += 1
            self._lend_window(now)
            return self._question(request) if wanted else None

    def _cover(self, now: float) -> tuple[list[_Waiter], int]:
        """Return the first waiters, as many as fit in one request, and what they lack beyond the stock."""
        limit = self._limit if now < self._limit_until else MAX_COUNT
        covered: list[_Waiter] = []
        lacking = -self._stock.count
        for waiter in self._waiters:
            if covered and lacking + waiter.lacks > limit:
                break
            covered.append(waiter)
            lacking += waiter.lacks
        return covered, max(lacking, 1)

    def _settle(self, request: Request, outcome: Grant | Exception | None, now: float) -> None:
        early = [waiter for waiter in self._waiters if waiter.ticket <= request.last_ticket]
        if isinstance(outcome, Grant):
            self._receive(request, outcome, early, now)
            return
        self._retry_at = now + _RETRY_SECONDS
        if isinstance(outcome, RefusalError) and outcome.forbidden:
            if request.divisible:  # together they may be above the token's burst
                self._limit, self._limit_until = request.min_count // 2, now + _LIMIT_SECONDS
            else:
                self._fail(request.covered if request.min_count > 1 else self._waiters, outcome.error)
        elif isinstance(outcome, RefusalError):
            if outcome.stops_key:
                self._empty()
            self._fail(self._unfit(early, outcome.ids_left if outcome.ids_left < request.min_count else 0), outcome.error)
        elif outcome:
            self._fail(self._waiters, outcome)

    def _receive(self, request: Request, grant: Grant, early: list[_Waiter], now: float) -> None:
        batch = Batch(grant.runs, self._admit(request, grant))
        self._fetched += batch.count
        self._pace.answered(sent=request.sent, now=now, used_by_then=request.used, asked=request.count, got=batch.count)
        self._stock.add(batch, now)
        fresh = batch.life.lasts(now, time())
        for waiter in self._waiters if fresh else early:
            self._serve(waiter)
        self._forget_leavers()
        if not fresh:
            self._empty()

    def _serve(self, waiter: _Waiter) -> None:
        runs = self._take_held(waiter.lacks)
        waiter.runs += runs
        waiter.lacks -= sum(map(len, runs))
        if not waiter.lacks and not waiter.pending.give(waiter.runs):
            self._stock.put_back(runs)

    def _unfit(self, waiters: list[_Waiter], ids_left: int) -> list[_Waiter]:
        """Return those for whom a key's last IDs will not do."""
        room, unfit = ids_left + self._stock.count, []
        for waiter in waiters:
            if ids_left and waiter.lacks <= room:
                room -= waiter.lacks
            else:
                unfit.append(waiter)
        return unfit

    def _fail(self, waiters: list[_Waiter], error: Exception) -> None:
        for waiter in waiters:
            waiter.pending.fail(error)
        self._forget_leavers()

    def _forget_leavers(self) -> None:
        self._waiters = [waiter for waiter in self._waiters if waiter.pending.wanted]
