import asyncio
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from stub import PATIENCE, eventually, problem, settle

import firn

ORDERED = {"fresh_for_ms": 0, "settings": {"ordered": True}}


def line_up(pool, stream, counts):
    """Start calls one after another, each once the last is waiting."""
    calls = []
    for count in counts:
        before = stream._waits
        calls.append(pool.submit(stream.take, count))
        eventually(lambda before=before: stream._waits > before)
    return calls


def test_nothing_is_sent_until_a_call_needs_it(ids, stub):
    assert ids.key("a") is ids.key("a")
    assert ids.snowflake.take(0) == ids.key("a").take(0) == []
    assert stub.requests == []


def test_fetches_ahead_when_half_is_used(ids, stub, clock):
    assert [ids.snowflake.next() for _ in range(31)] == list(range(1, 32))
    settle(ids.snowflake)
    assert stub.counts() == [(1, 64)]
    assert [ids.snowflake.next(), ids.snowflake.next()] == [32, 33]
    settle(ids.snowflake)
    assert len(stub.requests) == 2
    assert 4 * 32 <= stub.counts()[1][1] <= 4 * 33
    assert ids.snowflake.take(50) == list(range(34, 84))
    assert ids.snowflake._waits == 1


def test_fetches_ahead_at_half_the_age_and_then_drops_the_older_batch(ids, stub, clock):
    ids.snowflake.next()
    settle(ids.snowflake)
    clock.now += 0.6
    assert ids.snowflake.next() == 2
    settle(ids.snowflake)
    assert stub.counts() == [(1, 64), (1, 16)]
    assert ids.snowflake.next() == 65


@pytest.mark.parametrize("call", [lambda s: s.next(), lambda s: s.take(2)[0], lambda s: asyncio.run(s.anext())])
def test_no_id_is_older_than_max_age(ids, clock, call):
    ids.snowflake.next()
    clock.now += 1
    assert call(ids.snowflake) == 65


@pytest.fixture
def timer(monkeypatch):
    """An event that the timer of a rush waits for."""
    due = threading.Event()
    monkeypatch.setattr("firn._snowflake.sleep", lambda _: due.wait(PATIENCE))
    yield due
    due.set()


def take_at_rate(stream, stub, clock, rate):
    """Return the lowest ID that has not been fetched by the end."""
    stream.take(100_000)
    stream.take(1)
    settle(stream)
    for _ in range(10_000):
        stream.next()
        clock.now += 1 / rate
    settle(stream)
    return stub.next


def test_below_a_million_a_second_the_age_needs_no_timer(ids, stub, clock, timer):
    unfetched = take_at_rate(ids.snowflake, stub, clock, 900_000)
    clock.now += 1
    assert ids.snowflake.next() == unfetched


def test_in_a_rush_a_timer_guards_the_age(ids, stub, clock, timer):
    unfetched = take_at_rate(ids.snowflake, stub, clock, 5_000_000)
    assert ids.snowflake._unclocked
    timer.set()
    eventually(lambda: not ids.snowflake._timer_runs)
    clock.now += 1
    assert ids.snowflake.next() == unfetched


def test_a_late_timer_lets_out_at_most_one_window(ids, stub, clock, timer):
    unfetched = take_at_rate(ids.snowflake, stub, clock, 5_000_000)
    clock.now += 1
    assert 0 < sum(ids.snowflake.next() < unfetched for _ in range(5000)) <= 2048


def test_a_short_max_age_never_relies_on_the_timer(connect, stub, clock, timer):
    stream = connect(stub.url, max_age=0.25).snowflake
    unfetched = take_at_rate(stream, stub, clock, 5_000_000)
    clock.now += 0.25
    assert stream.next() == unfetched


def test_a_late_reply_serves_only_those_who_waited_when_it_was_sent(ids, stub, clock, pool):
    stub.gate.clear()
    [early] = line_up(pool, ids.snowflake, [1])
    stub.await_requests(1)
    [late] = line_up(pool, ids.snowflake, [1])
    clock.now += 5
    stub.gate.set()
    assert (early.result(), late.result()) == ([1], [65])


@pytest.mark.parametrize("rate", [20, 1000])
def test_a_steady_caller_waits_once_and_wastes_in_proportion(ids, clock, rate):
    for stream in (ids.snowflake, ids.key("a")):
        for _ in range(rate * 10):
            stream.next()
            clock.now += 1 / rate
            settle(stream)
        assert stream._waits == 1
        assert stream._requests <= 25
    assert ids.snowflake._fetched <= 2.3 * rate * 10
    assert ids.key("a")._fetched <= 1000 + 4 * rate * 10


def test_waiters_share_a_request_and_an_ordered_key_holds_nothing(ids, stub, pool):
    stub.members, stub.most = ORDERED, 1
    stub.gate.clear()
    key = ids.key("a")
    calls = line_up(pool, key, [1])
    stub.await_requests(1)
    calls += line_up(pool, key, [2, 1, 3])
    stub.gate.set()
    assert [call.result() for call in calls] == [[1], [2, 3], [4], [5, 6, 7]]
    assert key.next() == 8
    settle(key)
    assert stub.counts() == [(1, 1000), (6, 6), (1, 1)]
    assert [request.get("previous_end") for request in stub.requests] == [None, "2", "8"]
    assert stub.requests[1]["previous_space"] == "ours"


def test_max_age_0_asks_for_each_call(connect, stub):
    stream = connect(stub.url, max_age=0).snowflake
    assert [stream.next(), *stream.take(3), stream.next()] == [1, 2, 3, 4, 5]
    settle(stream)
    assert stub.counts() == [(1, 1), (1, 3), (1, 1)]


def test_a_large_call_asks_again_for_the_rest(ids, stub):
    stub.most = 300
    assert ids.snowflake.take(1000) == list(range(1, 1001))
    assert [least for least, _ in stub.counts()] == [1] * 4


@pytest.mark.parametrize("which", ["now", "wall"])
@pytest.mark.parametrize("call", [lambda s: s.next(), lambda s: s.take(2)[0], lambda s: asyncio.run(s.anext())])
def test_a_dated_key_ends_by_either_clock(ids, stub, clock, which, call):
    stub.members = {"fresh_for_ms": 100_000}
    key = ids.key("a")
    key.next()
    setattr(clock, which, getattr(clock, which) + 99.8)
    assert key.next() == 2
    setattr(clock, which, getattr(clock, which) + 0.11)
    assert call(key) == 1001


def test_a_failed_prefetch_is_retried_by_a_later_call(ids, stub, clock):
    key = ids.key("a")
    key.take(500)
    stub.failure = problem(503, "unavailable")
    for id in range(501, 600):
        assert key.next() == id
        settle(key)
    assert len(stub.requests) == 2
    stub.failure = None
    clock.now += 0.11
    assert key.next() == 600
    settle(key)
    assert len(stub.requests) == 3
    assert key.take(600) == list(range(601, 1201))
    assert key._waits == 1


def test_a_failed_call_uses_up_nothing_and_holds_nobody_up(ids, stub, pool):
    key = ids.key("a")
    key.next()
    stub.failure = problem(503, "exhausted")
    stub.gate.clear()
    [large] = line_up(pool, key, [5000])
    assert key.next() == 2
    stub.gate.set()
    with pytest.raises(firn.ExhaustedError):
        large.result()
    assert key.take(998) == list(range(3, 1001))


def test_those_who_fit_get_the_last_ids(ids, stub, pool):
    stub.members, stub.most = ORDERED, 1
    stub.gate.clear()
    calls = line_up(pool, ids.key("a"), [1])
    stub.await_requests(1)
    stub.script = [problem(503, "exhausted", ids_left=3)]
    calls += line_up(pool, ids.key("a"), [2, 5, 1])
    stub.gate.set()
    assert isinstance(calls.pop(2).exception(), firn.ExhaustedError)
    assert [call.result() for call in calls] == [[1], [2, 3], [4]]


@pytest.mark.parametrize(
    ("failure", "error", "next_id"),
    [
        (problem(503, "halted"), firn.HaltedError, 1001),
        (problem(404, "unknown_key", retired=True), firn.UnknownKeyError, 1001),
        (problem(404, "unknown_key"), firn.UnknownKeyError, 2),
    ],
)
def test_a_halted_or_retired_key_drops_what_it_holds(ids, stub, failure, error, next_id):
    ids.key("a").next()
    stub.script = [failure]
    with pytest.raises(error):
        ids.key("a").take(5000)
    assert ids.key("a").next() == next_id


def test_drop_held_forgets_a_reply_in_flight_and_what_a_waiter_has(ids, stub, clock, pool):
    ids.snowflake.next()
    stub.gate.clear()
    [call] = line_up(pool, ids.snowflake, [100])
    stub.await_requests(2)
    first_unsent = stub.next
    ids.drop_held()
    stub.gate.set()
    assert call.result() == list(range(first_unsent, first_unsent + 100))


def test_close_wakes_waiters(ids, stub, pool):
    key = ids.key("a")
    key.next()
    stub.gate.clear()
    calls = [*line_up(pool, ids.snowflake, [1, 2]), pool.submit(ids.check)]
    stub.await_requests(3)
    ids.close()
    assert [type(call.exception(PATIENCE)) for call in calls] == [firn.ClosedError] * 3
    for call in (key.next, ids.key("new").next, ids.check):
        with pytest.raises(firn.ClosedError):
            call()


def test_the_longest_idle_keys_let_go_and_handles_go_on_working(ids, monkeypatch):
    monkeypatch.setattr("firn._keys._MAX_HOLDERS", 3)
    idle, busy = ids.key("idle"), ids.key("busy")
    assert (idle.next(), busy.next()) == (1, 1001)
    for n in range(20):
        ids.key(f"other{n}").next()
        settle(ids.key(f"other{n}"))
        assert busy.next() == 1002 + n
    assert len(ids._keys.holders) == 3
    assert ids.key("idle") is idle
    assert idle.next() > 20_000


@pytest.mark.parametrize("count", [-1, 10_000_001, 1.0, "3", None])
def test_bad_counts(ids, count):
    for stream in (ids.snowflake, ids.key("a"), firn.Fake().snowflake):
        with pytest.raises(firn.InvalidError, match="count"):
            stream.take(count)


@pytest.mark.parametrize("name", ["", "x" * 256, "订" * 86, "a\nb", "\ud800", b"a", None, []])
def test_bad_key_names(ids, name):
    for client in (ids, firn.Fake()):
        with pytest.raises(firn.InvalidError, match="key"):
            client.key(name)


@pytest.fixture
def restless_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("key", [None, "a"])
def test_threads_never_repeat_and_each_sees_ids_rise(ids, restless_threads, key):
    stream = ids.key(key) if key else ids.snowflake

    def work(seed):
        chance, taken = random.Random(seed), []
        for _ in range(400):
            taken += [stream.next() for _ in range(chance.randrange(200))]
            taken += stream.take(chance.randrange(5))
            if chance.random() < 0.01:
                ids.drop_held()
        return taken

    with ThreadPoolExecutor(6) as threads:
        lists = list(threads.map(work, range(6)))
    assert all(taken == sorted(taken) for taken in lists)
    assert len(set().union(*lists)) == sum(map(len, lists))


def test_a_key_loses_no_id_between_threads(ids, restless_threads):
    key = ids.key("a")

    def work(size):
        return [id for _ in range(500) for id in (*key.take(size), *(key.next() for _ in range(20)))]

    with ThreadPoolExecutor(4) as threads:
        taken = sorted(id for some in threads.map(work, range(4)) for id in some)
    assert taken == list(range(1, len(taken) + 1))


def test_an_exception_from_a_signal_at_any_line_repeats_no_id(ids):
    key, taken, chance = ids.key("a"), [], random.Random(1)

    def interrupt(frame, event, _):
        # The exit from a with statement is traced as a line too, but no signal is handled there.
        if event == "line" and frame.f_code.co_name != "_begin" and chance.random() < 0.01:
            raise KeyboardInterrupt
        return interrupt if frame.f_code.co_filename.endswith(("_buffer.py", "_stock.py")) else None

    interruptions = 0
    for _ in range(3000):
        sys.settrace(interrupt)
        try:
            taken += key.take(3) if chance.random() < 0.3 else [key.next()]
        except KeyboardInterrupt:
            interruptions += 1
        finally:
            sys.settrace(None)
    assert interruptions > 100
    assert taken == sorted(set(taken))


def test_the_loop_runs_while_tasks_wait(ids, stub):
    stub.members = {"settings": {"format": "A{n}"}}

    async def main():
        stub.gate.clear()
        calls = [ids.snowflake.anext(), ids.key("a").atake(2), ids.acheck(), ids.key("b").alabel(7), ids.snowflake.adecode(5)]
        waiting = asyncio.gather(*calls)
        await asyncio.to_thread(stub.await_requests, 5)
        assert not waiting.done()
        stub.gate.set()
        return await waiting

    one, two, space, label, parts = asyncio.run(main())
    assert len({one, *two}) == 3
    assert (space, label, parts.sequence) == ("ours", "A7", 5)


def test_a_cancelled_task_takes_no_id_and_harms_no_other(ids, stub):
    async def main():
        stub.gate.clear()
        tasks = [asyncio.create_task(ids.key("a").anext()) for _ in range(3)]
        await asyncio.to_thread(stub.await_requests, 1)
        tasks[0].cancel()
        await asyncio.wait(tasks[:1])
        stub.gate.set()
        return [await task for task in tasks[1:]]

    assert asyncio.run(main()) == [1, 2]
    assert len(stub.requests) == 1


def test_a_loop_that_closed_while_it_waited_harms_no_other(ids, stub, caplog):
    stub.gate.clear()
    loop = asyncio.new_event_loop()
    task = loop.create_task(ids.key("a").anext())
    loop.run_until_complete(asyncio.sleep(0))
    loop.close()
    stub.gate.set()
    assert asyncio.run(ids.key("a").anext()) == 2
    assert not task.done()
    assert caplog.records == []


def test_several_loops_share_a_stream(connect, stub, pool):
    stream, start = connect(stub.url, max_age=0).snowflake, threading.Barrier(4)

    async def main():
        return await asyncio.gather(*(stream.anext() for _ in range(200)))

    def work(_):
        start.wait()
        return asyncio.run(main())

    assert sorted(id for some in pool.map(work, range(4)) for id in some) == list(range(1, 801))
