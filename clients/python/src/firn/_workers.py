"""The threads that talk to servers. They end as soon as there is no work."""

import _thread
import threading
from collections import deque
from collections.abc import Callable, Iterator

Job = Iterator[None]
"""Work that yields between requests, so that other jobs get a turn. It must not raise."""

_MAX_THREADS = 64


def spawn(task: Callable[[], None]) -> bool:
    """Run the task in a thread that keeps no program alive, and report whether one could be started.

    Thread.start would make the caller wait until the new thread runs.
    """
    try:
        _thread.start_new_thread(task, ())
    except RuntimeError:  # the program is in its atexit handlers, or at the system's limit
        return False
    return True


def run_here(job: Job) -> None:
    """Do a job in the caller's thread, for want of another."""
    for _ in job:
        pass


class Workers:
    """Only its own threads touch its state, since no signal can interrupt them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs: deque[Job] = deque()
        self._threads = 0

    def submit(self, job: Job) -> bool:
        """Report whether a thread could be started to take the job."""
        return spawn(lambda: self._work(job))

    def _work(self, first: Job) -> None:
        with self._lock:
            self._jobs.append(first)
            if self._threads == _MAX_THREADS:
                return
            self._threads += 1
        while job := self._next_job():
            for _ in job:
                if self._jobs:
                    self._jobs.append(job)
                    break

    def _next_job(self) -> Job | None:
        with self._lock:
            if self._jobs:
                return self._jobs.popleft()
            self._threads -= 1
            return None
