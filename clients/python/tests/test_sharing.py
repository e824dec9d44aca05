"""Callers who share a token's burst, and streams that share the threads."""

import asyncio
import threading

import pytest
from stub import PATIENCE, eventually, problem

import firn

ORDERED = {"fresh_for_ms": 0, "settings": {"ordered": True}}


def set_burst(stub, burst):
    answer = stub.answer
    stub.answer = lambda request: problem(403, "forbidden") if int(request["min_count"]) > burst else answer(request)
    stub.most = 1


def together(stream, stub, counts):
    """Return the outcomes of calls that all wait before the first reply comes."""

    async def main():
        stub.gate.clear()
        sent = len(stub.requests)
        tasks = [asyncio.create_task(stream.atake(counts[0]))]
        await asyncio.to_thread(stub.await_requests, sent + 1)
        tasks += [asyncio.create_task(stream.atake(count)) for count in counts[1:]]
        await asyncio.sleep(0)
        stub.gate.set()
        return await asyncio.gather(*tasks, return_exceptions=True)

    return asyncio.run(main())


@pytest.mark.parametrize("members", [{}, ORDERED])
def test_waiters_above_the_burst_are_served_in_parts_for_a_minute(ids, stub, clock, members):
    stub.members = members
    set_burst(stub, 60)
    for passed, asked in ((0, [200, 100, 50]), (59, [50]), (1, [200, 100, 50])):
        clock.now += passed
        stub.requests.clear()
        first = stub.next
        assert together(ids.key("a"), stub, [1] * 201) == [[id] for id in range(first, first + 201)]
        assert [least for least, _ in stub.counts()] == [1, *asked, 50, 50, 50]


def test_only_the_call_above_the_burst_fails(ids, stub):
    set_burst(stub, 10)
    outcomes = together(ids.key("a"), stub, [11, 2, 11, 10])
    assert [type(outcome) for outcome in outcomes] == [firn.UnauthorizedError, list] * 2


def test_the_burst_is_found_while_another_server_is_down(connect, stub, new_stub):
    down = new_stub()
    down.failure = problem(503, "unavailable")
    set_burst(stub, 10)
    assert together(connect([down.url, stub.url]).key("a"), stub, [1] * 30) == [[id] for id in range(1, 31)]


@pytest.mark.parametrize("key", [None, "a"])
def test_a_403_for_one_id_fails_all(ids, stub, key):
    set_burst(stub, 0)
    outcomes = together(ids.key(key) if key else ids.snowflake, stub, [1] * 20)
    assert {type(outcome) for outcome in outcomes} == {firn.UnauthorizedError}
    assert len(stub.requests) == 1


def while_64_keys_wait(ids, stub, call):
    async def main():
        tasks = [asyncio.create_task(ids.key(f"bad{n}").anext()) for n in range(64)]
        await asyncio.to_thread(eventually, lambda: len({request["key"] for request in stub.requests}) == 64)
        result = await asyncio.wait_for(call(), PATIENCE / 2)
        assert not any(task.done() for task in tasks)
        return result

    return asyncio.run(main())


def test_failing_keys_take_turns_with_a_sound_one(ids, stub):
    answer = stub.answer
    stub.answer = lambda request: answer(request) if request["key"] == "good" else problem(503, "unavailable")
    assert while_64_keys_wait(ids, stub, ids.key("good").anext) == 1


def test_hanging_keys_hold_up_neither_snowflake_ids_nor_a_check(ids, stub):
    async def call():
        stub.gate = threading.Event()  # the keys' requests stay at the old one
        stub.gate.set()
        return await ids.snowflake.anext() > 0, await ids.acheck()

    gate = stub.gate
    gate.clear()
    try:
        assert while_64_keys_wait(ids, stub, call) == (True, "ours")
    finally:
        gate.set()


def test_keys_that_are_always_busy_take_turns(ids, stub, monkeypatch):
    monkeypatch.setattr("firn._workers._MAX_THREADS", 1)
    stub.members, stub.most = ORDERED, 1

    async def main():
        stub.gate.clear()
        busy = [asyncio.create_task(ids.key("busy").anext())]
        await asyncio.to_thread(stub.await_requests, 1)
        other = asyncio.create_task(ids.key("other").anext())
        busy.append(asyncio.create_task(ids.key("busy").anext()))
        await asyncio.to_thread(eventually, lambda: ids._servers.key_workers._jobs)
        stub.gate.set()
        return await asyncio.gather(busy[0], other, busy[1])

    assert asyncio.run(main()) == [1, 2, 3]
