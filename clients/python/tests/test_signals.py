"""Signal handlers, which may run at any step of a call."""

import gc
import itertools
import os
import sys
import threading
from contextlib import suppress

import pytest
from stub import PATIENCE, eventually, settle

import firn

ORDERED = {"fresh_for_ms": 0, "settings": {"ordered": True}}
PACKAGE = os.path.dirname(firn.__file__)


def interrupted(call, step, handler):
    """Make the call with the handler run at one of its steps, and report whether it had that many.

    The steps are where Python runs handlers: at the start of a function, and after one that is written in C.
    """
    steps, reached, faults = itertools.count(), [], []

    def profile(frame, event, _):
        ours = frame.f_code.co_filename.startswith(PACKAGE) or frame.f_code.co_filename == threading.__file__
        if ours and event in ("call", "c_return") and next(steps) == step:
            reached.append(True)
            handler()

    def run():
        sys.setprofile(profile)
        try:
            call()
        except KeyboardInterrupt:
            pass
        except Exception as fault:
            faults.append(fault)
        finally:
            sys.setprofile(None)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(PATIENCE)
    assert not thread.is_alive(), f"deadlock at step {step}"
    assert faults == []
    return bool(reached)


def press_ctrl_c():
    raise KeyboardInterrupt


# A request that is interrupted in the caller's own thread may leave its socket to the collector.
LEAVES_GARBAGE = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.mark.parametrize("threads", [True, pytest.param(False, marks=LEAVES_GARBAGE)])
def test_a_stream_outlives_an_exception_at_any_step(ids, stub, monkeypatch, threads):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    if not threads:
        monkeypatch.setattr("firn._workers._thread", type("NoThreads", (), {"start_new_thread": refuse}))
    stub.members, stub.most = ORDERED, 1
    key, taken = ids.key("a"), []
    for step in itertools.count():
        reached = interrupted(lambda: taken.append(key.next()), step, press_ctrl_c)
        taken.append(key.next())
        settle(key)
        if not reached:
            break
    gc.collect()
    assert step > 20
    assert taken == sorted(set(taken))


def test_an_exception_just_after_a_thread_starts_leaves_one_fetch(ids, stub, pool, monkeypatch):
    spawn, key, ended = firn._workers.spawn, ids.key("a"), threading.Event()

    def spawn_and_raise(task):
        spawn(lambda: (task(), ended.set()))
        raise KeyboardInterrupt

    stub.gate.clear()
    with monkeypatch.context() as patch:
        patch.setattr("firn._workers.spawn", spawn_and_raise)
        with pytest.raises(KeyboardInterrupt):
            key.next()
    call = pool.submit(key.next)
    eventually(lambda: (ended.is_set() and stub.requests) or len(stub.requests) > 1)
    stub.gate.set()
    assert call.result() <= 2
    assert len(stub.requests) == 1


@pytest.mark.parametrize("call", [lambda ids: ids.key("a").take(2), lambda ids: ids.key("new").next(), lambda ids: ids.check()])
def test_a_handler_may_close_at_any_step(connect, stub, call):
    for step in itertools.count():
        ids = connect(stub.url)
        ids.key("a").next()

        def call_until_closed(ids=ids):
            with suppress(firn.ClosedError):
                call(ids)

        if not interrupted(call_until_closed, step, ids.close):
            break
        with pytest.raises(firn.ClosedError):
            ids.key("a").next()
    assert step > 10


@pytest.mark.parametrize("fake", [False, True])
@pytest.mark.parametrize("drops", [False, True])
def test_other_calls_in_a_handler_work_or_are_refused(ids, fake, drops):
    client, taken, refusals = firn.Fake() if fake else ids, [], []

    def handler():
        try:
            if drops:
                client.drop_held()
            taken.extend([client.key("a").next(), *client.key("a").take(2)])
        except firn.InvalidError as refusal:
            refusals.append(str(refusal))

    for step in itertools.count():
        taken.append(client.key("a").next())
        if not interrupted(lambda: taken.extend(client.key("a").take(2)), step, handler):
            break
    assert len(taken) == len(set(taken))
    assert 0 < len(refusals) < step
    assert all("signal handler" in refusal for refusal in refusals)
