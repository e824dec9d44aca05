import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from stub import PATIENCE, Stub

import firn
from firn import _buffer, _keys, _snowflake


@pytest.fixture
def new_stub():
    stubs = []
    yield lambda: stubs.append(Stub()) or stubs[-1]
    for stub in stubs:
        stub.gate.set()
        stub.shutdown()
        stub.server_close()


@pytest.fixture
def stub(new_stub):
    return new_stub()


@pytest.fixture
def connect(monkeypatch):
    """Make clients that a busy machine does not cause to repeat a request."""
    monkeypatch.setattr("firn._servers._FIRST_ATTEMPT_SECONDS", PATIENCE)
    clients = []

    def connect(servers, **settings):
        clients.append(firn.connect(servers, **{"timeout": 2 * PATIENCE, **settings}))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


@pytest.fixture
def ids(connect, stub):
    return connect(stub.url)


@pytest.fixture
def pool(stub):
    with ThreadPoolExecutor(16) as pool:
        yield pool
        stub.gate.set()


class Clock:
    now = 1000.0
    wall = 2000.0


@pytest.fixture
def clock(monkeypatch):
    """Stop the clocks by which IDs age. Timeouts still run."""
    clock = Clock()
    for module in (_buffer, _keys, _snowflake):
        monkeypatch.setattr(module, "monotonic", lambda: clock.now)
    for module in (_buffer, _keys):
        monkeypatch.setattr(module, "time", lambda: clock.wall)
    return clock


@pytest.fixture(scope="session")
def vectors():
    return json.loads((Path(__file__).parents[2] / "vectors.json").read_text(encoding="utf-8"))


def variable(name):
    return os.environ.get(name) or pytest.skip(f"{name} is not set; TestPython in internal/testing/e2e sets it")


@pytest.fixture(scope="session")
def servers():
    """Real servers, with the keys order (plain), invoice (ordered) and ticket (dated, with a format)."""
    return variable("FIRN_SERVERS")


@pytest.fixture(scope="session")
def postgres():
    return variable("FIRNTEST_POSTGRES")


@pytest.fixture
def real(connect, servers):
    return connect(servers)
