"""The threads that talk to servers. They end as soon as there is no work."""

import _thread
import threading
from collections import deque
from collections.abc import Callable

_MAX_THREADS = 64


def spawn(job: Callable[[], None]) -> bool:
    """Run the job in a thread that keeps no program alive, and report whether one could be started.

    Thread.start would make the caller wait until the new thread runs.
    """
    try:
        _thread.start_new_thread(job, ())
    except RuntimeError:  # the program is in its atexit handlers, or at the system's limit
        return False
    return True


class Workers:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs: deque[Callable[[], None]] = deque()
        self._threads = 0

    def submit(self, job: Callable[[], None]) -> None:
        """Queue a job, which must not raise."""
        with self._lock:
            self._jobs.append(job)
            if self._threads < _MAX_THREADS and spawn(self._work):
                self._threads += 1

    def stand_in(self) -> None:
        """Do the queued jobs in this thread if no other could be started."""
        with self._lock:
            if self._threads or not self._jobs:
                return
            self._threads += 1
        self._work()

    def _work(self) -> None:
        while job := self._next_job():
            job()

    def _next_job(self) -> Callable[[], None] | None:
        with self._lock:
            if self._jobs:
                return self._jobs.popleft()
            self._threads -= 1
            return None
