"""The IDs that a stream holds, and how many it should ask for. Nothing here locks, waits or reads a clock."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf

_MOST_GROWTH = 4


@dataclass(frozen=True, slots=True)
class Life:
    """When a batch is half spent, and when it ends by the monotonic clock and by the wall clock."""

    half: float = inf
    end: float = inf
    wall_end: float = inf

    def lasts(self, now: float, wall_now: float) -> bool:
        return now < self.end and wall_now < self.wall_end


class Batch:
    """What is left of one reply."""

    __slots__ = ("count", "life", "runs")

    def __init__(self, runs: Iterable[range], life: Life) -> None:
        self.runs = deque(runs)
        self.count = sum(map(len, self.runs))
        self.life = life

    def take(self, most: int) -> range:
        # The run is out before its rest goes back, so a KeyboardInterrupt can lose IDs but not repeat them.
        run = self.runs.popleft()
        if len(run) > most:
            self.runs.appendleft(run[most:])
            run = run[:most]
        self.count -= len(run)
        return run

    def put_back(self, run: range) -> None:
        self.runs.appendleft(run)
        self.count += len(run)


class Stock:
    """Batches, of which the oldest is used first."""

    def __init__(self) -> None:
        self.batches: list[Batch] = []

    @property
    def count(self) -> int:
        count = 0
        for batch in self.batches:
            count += batch.count
        return count

    def take(self, most: int) -> list[range]:
        runs = []
        for batch in self.batches:
            while most and batch.runs:
                runs.append(batch.take(most))
                most -= len(runs[-1])
        return runs

    def put_back(self, runs: list[range]) -> None:
        """Undo the last take. The IDs then end with the oldest batch, so none lives longer for it."""
        for run in reversed(runs):
            self.batches[0].put_back(run)

    def drop_spent(self) -> None:
        while self.batches and not self.batches[0].runs:
            del self.batches[0]

    def drop_stale(self, now: float, wall_now: float) -> None:
        self.batches = [batch for batch in self.batches if batch.life.lasts(now, wall_now)]

    def add(self, batch: Batch, now: float) -> None:
        self.batches = [*(older for older in self.batches if now < older.life.half), batch]


class Pace:
    """Sizes requests by the rate of use, so that waste stays in proportion to it."""

    def __init__(self, horizon: float, first_count: int) -> None:
        self.used = 0  # since the last request that was answered
        self.low_water = 0  # fetch ahead when no more than this many IDs are held
        self._horizon, self._first_count = horizon, first_count
        self._asked_at: float | None = None

    def count(self, now: float, least: int) -> int:
        if self._asked_at is None:
            return self._first_count
        return max(least, min(int(self._rate(self.used, now) * self._horizon), _MOST_GROWTH * self.used))

    def answered(self, *, sent: float, now: float, used_by_then: int, asked: int, got: int) -> None:
        # A server may give far less than was asked. Then half of it may not last for another round trip.
        two_round_trips = int(self._rate(used_by_then, sent) * 2 * (now - sent))
        self.low_water = max(got // 2, min(two_round_trips, asked // 2))
        self.used -= used_by_then
        self._asked_at = sent

    def _rate(self, used: int, now: float) -> float:
        return 0 if self._asked_at is None else used / max(now - self._asked_at, 1e-6)
