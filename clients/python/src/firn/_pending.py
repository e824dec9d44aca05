"""One caller's wait for a server, in a thread or in a task of any event loop."""

import asyncio
import copy
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from time import monotonic
from typing import Generic, TypeVar

from firn._errors import Error

T = TypeVar("T")


class Pending(Generic[T]):
    """A result that another thread will give. The caller may leave at any time."""

    def __init__(self, timeout: float, overdue: Callable[[], Error]) -> None:
        self._future: Future[T] = Future()
        self._deadline = monotonic() + timeout
        self._overdue = overdue

    @property
    def wanted(self) -> bool:
        return not self._future.done() and monotonic() < self._deadline

    def give(self, result: T) -> bool:
        """Report whether the caller was still there to get the result."""
        try:
            self._future.set_result(result)
        except InvalidStateError:
            return False
        return True

    def fail(self, error: Exception) -> None:
        with suppress(InvalidStateError):
            self._future.set_exception(copy.copy(error))  # each caller adds a traceback to its own

    def result(self) -> T:
        try:
            with suppress(TimeoutError):
                self._future.exception(self._deadline - monotonic())
        finally:
            self._future.cancel()
        return self._outcome()

    async def aresult(self) -> T:
        loop, done = asyncio.get_running_loop(), asyncio.Event()

        def wake(_: Future[T]) -> None:
            with suppress(RuntimeError):  # the loop was closed meanwhile
                loop.call_soon_threadsafe(done.set)

        try:
            self._future.add_done_callback(wake)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._deadline - monotonic()):
                    await done.wait()
        finally:
            self._future.cancel()
        return self._outcome()

    def _outcome(self) -> T:
        if self._future.cancelled():
            raise self._overdue()
        return self._future.result()
