"""Puts the client under the control of the shared scenarios: one JSON object a line, in and out."""

import asyncio
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import firn

KINDS = {
    firn.InvalidError: "invalid",
    firn.UnauthorizedError: "unauthorized",
    firn.UnavailableError: "unavailable",
    firn.UnknownKeyError: "unknown_key",
    firn.HaltedError: "halted",
    firn.ExhaustedError: "exhausted",
    firn.MismatchError: "mismatch",
    firn.ClosedError: "closed",
}


def at(unix_ms):
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=unix_ms)


def in_threads(stream, threads, calls, batch):
    def work(_):
        if batch is None:
            return [stream.next() for _ in range(calls)]
        return [id for _ in range(calls) for id in stream.take(batch)]

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, range(threads)))


async def in_tasks(stream, tasks, calls, batch):
    async def work():
        if batch is None:
            return [await stream.anext() for _ in range(calls)]
        return [id for _ in range(calls) for id in await stream.atake(batch)]

    return await asyncio.gather(*(work() for _ in range(tasks)))


class Driver:
    client = None

    def connect(self, order):
        if self.client:
            self.client.close()
        settings = {name: order[name] for name in ("token", "space", "ca") if name in order}
        settings |= {name: order[name + "_ms"] / 1000 for name in ("timeout", "max_age") if name + "_ms" in order}
        self.client = firn.connect(order["servers"], **settings)

    def check(self, _):
        return {"space": self.client.check()}

    def take(self, order):
        stream = self.client.key(order["key"]) if "key" in order else self.client.snowflake
        job = stream, order.get("threads", 1), order.get("calls", 1), order.get("batch")
        taken = asyncio.run(in_tasks(*job)) if order.get("async") else in_threads(*job)
        reply = {"ids": [list(map(str, ids)) for ids in taken]}
        if order.get("labels"):
            reply["labels"] = [list(map(stream.label, ids)) for ids in taken]
        return reply

    def label(self, order):
        return {"label": self.client.key(order["key"]).label(int(order["id"]))}

    def decode(self, order):
        parts = self.client.snowflake.decode(int(order["id"]))
        return {"unix_ms": parts.unix_ms, "worker": parts.worker, "sequence": parts.sequence}

    def bounds(self, order):
        lowest, highest = self.client.snowflake.bounds(at(order["from_ms"]), at(order["to_ms"]))
        return {"lowest": str(lowest), "highest": str(highest)}

    def drop(self, _):
        self.client.drop_held()

    def close(self, _):
        self.client.close()


def main():
    driver = Driver()
    for line in sys.stdin.buffer:
        try:
            order = json.loads(line)
            reply = getattr(driver, order["op"])(order) or {}
        except Exception as error:
            reply = {"error": KINDS.get(type(error), "other"), "message": str(error)}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
