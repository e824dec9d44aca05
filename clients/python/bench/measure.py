"""Measures the client beside its peers, and prints the lines that bench/clients.go reads.

Usage: measure.py SERVER KEY ROUNDS [STEADY_SECONDS]
"""

import asyncio
import json
import sys
import time
import uuid
from collections.abc import Callable, Sequence

from snowflake import SnowflakeGenerator

import firn

ROUND_SECONDS = 0.5
CHUNK = range(1000)
STEADY_RATE = 1000

Contender = Callable[[], Sequence[object]]


def nanoseconds_per_id(chunk: Contender) -> float:
    """Time one round without a pause, in which the client could fetch for nothing."""
    start, real = time.perf_counter(), 0
    while (seconds := time.perf_counter() - start) < ROUND_SECONDS:
        taken = chunk()
        real += len(taken) if all(taken) else sum(map(bool, taken))  # snowflake-id gives None when its tick is full
    return seconds / real * 1e9


def compare(ids: firn.Client, clocked: firn.Client, key: str, rounds: int) -> None:
    generator, orders = SnowflakeGenerator(1), ids.key(key)

    async def in_task() -> list[int]:
        return [await ids.snowflake.anext() for _ in range(20_000)]

    with asyncio.Runner() as runner:
        contenders: dict[str, Contender] = {
            "snowflake": lambda: [ids.snowflake.next() for _ in CHUNK],
            "snowflake-id": lambda: [next(generator) for _ in CHUNK],
            "key": lambda: [orders.next() for _ in CHUNK],
            "uuid.uuid4": lambda: [uuid.uuid4() for _ in CHUNK],
            "key by name": lambda: [ids.key(key).next() for _ in CHUNK],
            "snowflake, reading the clock each time": lambda: [clocked.snowflake.next() for _ in CHUNK],
            "snowflake, asyncio": lambda: runner.run(in_task()),
            "snowflake, 1,000 a call": lambda: ids.snowflake.take(1000),
        }
        figures: dict[str, list[float]] = {name: [] for name in contenders}
        for _ in range(1 + rounds):  # the first warms up
            for name, chunk in contenders.items():
                figures[name].append(nanoseconds_per_id(chunk))

    rows = [("snowflake", "uuid.uuid4", 10), ("snowflake", "snowflake-id", 3)]
    rows += [(name, "snowflake-id", 0) for name in contenders if name.startswith(("key", "snowflake,"))]
    for name, peer, at_least in rows:
        row = {"path": f"Python, {name}", "peer": peer, "at_least": at_least}
        print(json.dumps(row | {"firn_ns": figures[name][1:], "peer_ns": figures[peer][1:]}))


def steady(ids: firn.Client, key: str, seconds: int) -> None:
    streams = {"snowflake": ids.snowflake, "key": ids.key(key)}
    start, first_second = time.monotonic(), {}
    for call in range((1 + seconds) * STEADY_RATE):
        if call == STEADY_RATE:
            first_second = {name: stream._waits for name, stream in streams.items()}
        time.sleep(max(start + call / STEADY_RATE - time.monotonic(), 0))
        for stream in streams.values():
            stream.next()
    for name, stream in streams.items():
        value = (
            f"{stream._waits - first_second[name]} of {seconds * STEADY_RATE:,} calls waited, after {first_second[name]} in the"
            f" first second; {stream._fetched:,} IDs fetched in {stream._requests} requests"
        )
        print(json.dumps({"what": f"Python, {name} at 1,000 a second", "value": value, "target": "under 1 in 10,000 waits"}))


def main(server: str, key: str, rounds: str, steady_seconds: str = "30") -> None:
    with firn.connect(server) as ids, firn.connect(server, max_age=0.25) as clocked:
        compare(ids, clocked, key, int(rounds))
    with firn.connect(server) as ids:
        steady(ids, key, int(steady_seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
