"""Forks, copies and the end of a program."""

import copy
import gc
import json
import multiprocessing
import os
import pickle
import signal
import socket
import subprocess
import sys
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection

import pytest
from stub import PATIENCE, eventually, settle

import firn


def start_child(work):
    """Return a function that waits for the work's result."""
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            signal.alarm(PATIENCE)
            with open(writer, "w") as pipe:
                json.dump(work(), pipe)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writer)

    def result():
        with open(reader) as pipe:
            text = pipe.read()
        os.waitpid(pid, 0)
        return json.loads(text)

    return result


def run(program, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def distinct(ids):
    return len(set(ids)) == len(ids) > 0


def test_a_saved_method_repeats_nothing_in_children_and_grandchildren(connect, stub):
    ids = connect(stub.url, max_age=3600)
    calls = [ids.snowflake.next, ids.key("a").next]

    def take():
        return [call() for call in calls for _ in range(3)]

    taken = take()
    children = [start_child(lambda: take() + start_child(take)() + take()) for _ in range(3)]
    assert distinct(taken + take() + [id for child in children for id in child()])


def test_a_child_shares_no_connection(ids, stub):
    ids.check()
    start_child(ids.check)()
    ids.check()
    before, child, after = (request["port"] for request in stub.requests)
    assert before == after != child


def test_a_fork_in_the_middle_of_a_fetch(ids, stub, pool):
    stub.gate.clear()
    waiting = pool.submit(ids.key("a").next)
    stub.await_requests(1)
    child = start_child(ids.key("a").next)
    stub.await_requests(2)
    stub.gate.set()
    assert (waiting.result(), child()) == (1, 1001)


def test_a_fork_while_every_lock_is_held(ids):
    key = ids.key("a")
    key.next()
    settle(key)
    with ExitStack() as stack:
        for owner in (key, ids.snowflake, ids._keys, ids._servers, ids._servers.workers, ids._servers.key_workers):
            stack.enter_context(owner._lock)
        child = start_child(lambda: [key.next(), ids.key("b").next(), ids.snowflake.next()])
    assert child() == [1001, 2001, 3001]
    assert key.next() == 2


# This forks as uWSGI does. That is safe only in a process with one thread, which pytest with a stub is not.
FORK_FROM_C = """
import asyncio, ctypes, mmap, os, sys, time
if sys.argv[2] == "cannot wipe":
    class Page(mmap.mmap):
        def madvise(self, *_):
            raise OSError
    mmap.mmap = Page
import firn
assert isinstance(firn._fork.unforked, ctypes.c_bool) == (sys.argv[2] == "wipes")
ids = firn.connect(sys.argv[1], max_age=3600, timeout=60)
calls = [ids.snowflake.next, ids.key("a").next]
calls += [lambda stream=stream: asyncio.run(stream.anext()) for stream in (ids.snowflake, ids.key("a"))]
calls += [lambda: ids.key("a").take(1)[0]]
def take(call):
    os.write(1, b"%d " % call())
for call in calls:
    take(call)
    while len(os.listdir("/proc/self/task")) > 1:
        time.sleep(0.001)
    pid = ctypes.PyDLL(None).fork()
    take(call)
    if pid == 0:
        os._exit(0)
    os.waitpid(pid, 0)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("kernel", ["wipes", "cannot wipe"])
def test_a_fork_that_runs_no_hooks(stub, kernel):
    taken = run(FORK_FROM_C, stub.url, kernel)
    assert len(taken) == 15
    assert distinct(taken)


def test_forks_while_threads_take_ids_from_real_servers(real):
    def take(count=300):
        return [stream.next() for stream in (real.snowflake, real.key("order")) for _ in range(count)]

    def keep_taking():
        lists = []
        while len(children) < 10 or not lists:
            lists.append(take())
        return lists

    children = []
    with ThreadPoolExecutor(2) as threads:
        busy = [threads.submit(keep_taking) for _ in range(2)]
        for _ in range(10):
            children.append(start_child(take))
    lists = [child() for child in children] + [some for thread in busy for some in thread.result()]
    assert distinct([id for some in lists for id in some if id > 2**40])
    assert distinct([id for some in lists for id in some if id <= 2**40])


def test_multiprocessing(ids):
    context = multiprocessing.get_context("fork")
    queue, taken = context.SimpleQueue(), [ids.key("a").next()]
    for _ in range(3):
        process = context.Process(target=lambda: queue.put(ids.key("a").next()))
        process.start()
        process.join()
        assert process.exitcode == 0
        taken.append(queue.get())
    queue.close()
    assert distinct([*taken, ids.key("a").next()])


PRELOADED = """
import os, firn
next_id = firn.connect(os.environ["FIRN_SERVERS"], timeout=60).key("order").next
next_id()
def application(environ, start_response):
    start_response("200 OK", [])
    return [b"%d %d" % (os.getpid(), next_id())]
"""


def test_gunicorn_with_preload(servers, tmp_path):
    (tmp_path / "app.py").write_text(PRELOADED)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = ["--preload", "--workers=2", "--max-requests=2", f"--bind=fd://{listener.fileno()}", "app"]
        server = subprocess.Popen([sys.executable, "-m", "gunicorn", *options], cwd=tmp_path, pass_fds=[listener.fileno()])
        try:
            replies = []
            for _ in range(6):
                connection = HTTPConnection(*listener.getsockname(), timeout=PATIENCE)
                connection.request("GET", "/")
                replies.append(connection.getresponse().read().split())
                connection.close()
        finally:
            server.terminate()
            server.wait()
    assert len({pid for pid, _ in replies}) >= 3
    assert distinct([id for _, id in replies])


def test_a_copy_is_the_same_holder_and_a_pickle_is_refused(ids):
    for client in (ids, firn.Fake()):
        key = client.key("a")
        assert [key.next(), copy.copy(key.next)(), copy.deepcopy({"f": key.next})["f"](), key.next()] == [1, 2, 3, 4]
        for holder in (client, key, client.snowflake):
            assert copy.copy(holder) is copy.deepcopy(holder) is holder
        for holder in (client, key, client.snowflake, key.next):
            with pytest.raises(TypeError, match="repeat its IDs"):
                pickle.dumps(holder)


def test_errors_cross_between_processes():
    for name in firn.__all__:
        if name.endswith("Error"):
            assert repr(pickle.loads(pickle.dumps(getattr(firn, name)("why")))) == f"{name}('why')"


LATE_CALLS = """
import atexit, sys, threading, firn
ids = firn.connect(sys.argv[1], max_age=0, timeout=60)
atexit.register(lambda: print(ids.snowflake.next(), ids.check()))
def after_main():
    threading.main_thread().join()
    print(ids.snowflake.next())
threading.Thread(target=after_main).start()
"""


def test_calls_work_while_the_program_ends(stub):
    assert run(LATE_CALLS, stub.url) == ["1", "2", "ours"]


def test_calls_work_when_no_thread_can_start(ids, monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("firn._workers._thread", type("NoThreads", (), {"start_new_thread": refuse}))
    assert [ids.key("a").next() for _ in range(1500)] == list(range(1, 1501))


def test_a_fetch_in_flight_keeps_no_program_alive(stub):
    stub.gate.clear()
    program = """
import asyncio, sys, firn
async def main():
    asyncio.create_task(firn.connect(sys.argv[1], timeout=3600).snowflake.anext())
    await asyncio.sleep(0.05)
asyncio.run(main())
print("over")
"""
    assert run(program, stub.url) == ["over"]


def test_a_client_that_nobody_holds_is_freed(stub):
    ids = firn.connect(stub.url, timeout=PATIENCE)
    ids.key("a").next()
    servers = weakref.ref(ids._servers)
    del ids
    eventually(lambda: gc.collect() >= 0 and servers() is None)
