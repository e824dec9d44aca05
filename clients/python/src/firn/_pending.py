"""One caller's wait for a server, in a thread or in a task of any event loop."""

import asyncio
import copy
import threading
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Generic, TypeVar

from firn._errors import Error

T = TypeVar("T")


class Pending(Generic[T]):
    """A result that another thread will give. The caller may leave at any time.

    A Future would not do: a signal handler can deadlock on its Condition, or break it by raising.
    """

    def __init__(self, timeout: float, overdue: Callable[[], Error]) -> None:
        self._outcomes: list[tuple[T] | Exception | None] = []  # the first counts; None says that the caller left
        self._gate = threading.Lock()
        self._gate.acquire()
        self._wake: Callable[[], object] = self._gate.release
        self._deadline = monotonic() + timeout
        self._overdue = overdue

    @property
    def wanted(self) -> bool:
        return not self._outcomes and monotonic() < self._deadline

    def give(self, result: T) -> bool:
        """Report whether the caller was still there to get the result."""
        return self._offer((result,))

    def fail(self, error: Exception) -> None:
        self._offer(copy.copy(error))  # each caller adds a traceback to its own

    def result(self) -> T:
        try:
            self._gate.acquire(timeout=max(self._deadline - monotonic(), 0))
        finally:
            self._outcomes.append(None)
        return self._outcome()

    async def aresult(self) -> T:
        loop, done = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with suppress(RuntimeError):  # the loop was closed meanwhile
                loop.call_soon_threadsafe(done.set)

        try:
            self._wake = wake
            if not self._outcomes:
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._deadline - monotonic()):
                        await done.wait()
        finally:
            self._outcomes.append(None)
        return self._outcome()

    def _offer(self, outcome: tuple[T] | Exception) -> bool:
        self._outcomes.append(outcome)
        first = self._outcomes[0] is outcome
        if first:
            self._wake()
        return first

    def _outcome(self) -> T:
        outcome = self._outcomes[0]
        if isinstance(outcome, tuple):
            return outcome[0]
        raise outcome or self._overdue()
