"""Makes a forked child forget its parent's IDs, sockets and locks, however it was forked."""

import ctypes
import mmap
import os
import sys
import threading
import weakref
from contextlib import suppress
from typing import Protocol

from firn._locks import unheld

_MADV_WIPEONFORK = 18


class _Resettable(Protocol):
    def _after_fork(self) -> None:
        """Start afresh. Take no inherited lock: the thread that holds it is gone."""


class _SamePid:
    """The flag for systems that cannot wipe a page. It is slower to read."""

    def __init__(self) -> None:
        self._pid: int | None = None

    def __bool__(self) -> bool:
        return self._pid == os.getpid()

    @property
    def value(self) -> bool:
        return bool(self)

    @value.setter
    def value(self, value: bool) -> None:
        self._pid = os.getpid() if value else None


def _new_flag() -> ctypes.c_bool | _SamePid:
    """Return a flag that turns false in a forked child.

    uWSGI forks from C and runs none of Python's hooks, and asking for the process ID would double the
    cost of an ID. So the flag lies in a page that the kernel gives to a child as zeros.
    """
    if sys.platform == "linux":
        with suppress(OSError):
            page = mmap.mmap(-1, mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
            page.madvise(_MADV_WIPEONFORK)
            return ctypes.c_bool.from_buffer(page)
    return _SamePid()


unforked = _new_flag()
unforked.value = True

_watched: weakref.WeakSet[_Resettable] = weakref.WeakSet()
_reset_locks: "dict[int, threading.RLock]" = {}  # by process ID, so that a child never uses its parent's


def watch(owner: _Resettable) -> None:
    """Have the owner reset in each child."""
    catch_up()
    _watched.add(owner)


def catch_up() -> None:
    """Reset everything if this is a new child. Call it before taking a lock or touching what is held."""
    if unforked:
        return
    with unheld(_reset_locks.setdefault(os.getpid(), threading.RLock())):
        if not unforked:
            for owner in list(_watched):
                owner._after_fork()
            unforked.value = True


def _in_child() -> None:
    unforked.value = False
    _reset_locks.clear()
    catch_up()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_in_child)
