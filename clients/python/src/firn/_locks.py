"""Locks that a signal handler cannot deadlock on, though it may run in the middle of any call."""

from __future__ import annotations

import threading

from firn._errors import InvalidError


def held(lock: threading.RLock) -> bool:
    """Report whether this thread holds the lock, as threading.Condition finds out."""
    return lock._is_owned()  # type: ignore[attr-defined,no-any-return]


def unheld(lock: threading.RLock) -> threading.RLock:
    """Return the lock for a with statement. To enter it twice could repeat IDs, so that is refused."""
    if held(lock):
        raise InvalidError("a signal handler or finalizer called Firn in the middle of another call; only close is safe there")
    return lock
