"""HTTP exchanges with one server, on connections that are kept alive."""

import io
import os
import socket
import weakref
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from time import monotonic
from typing import Any, NamedTuple

from firn._config import Address, Config
from firn._workers import spawn

_MAX_REPLY_BYTES = 1 << 20


class Response(NamedTuple):
    status: int
    space: str | None
    body: bytes


def _time_left(deadline: float) -> float:
    left = deadline - monotonic()
    if left <= 0:
        raise TimeoutError("timed out")
    return left


def _close_all(connections: deque[HTTPConnection]) -> None:
    with suppress(IndexError):
        while True:
            connections.pop().close()


class _DeadlineReader(io.RawIOBase):
    """Bounds a whole reply. A socket's timeout starts again with each byte that arrives."""

    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._sock, self._deadline = sock, deadline
        self._raw = sock.makefile("rb", buffering=0)

    def makefile(self, _mode: str) -> io.BufferedReader:
        """Stand in for the socket, of which HTTPResponse uses nothing else."""
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._sock.settimeout(_time_left(self._deadline))
        return self._raw.readinto(buffer)

    def close(self) -> None:
        self._raw.close()
        super().close()


class Endpoint:
    """One server. Any number of threads may use it."""

    def __init__(self, address: Address, config: Config) -> None:
        self.address = address
        self._tls = config.tls if address.tls else None
        self._headers = {"Authorization": f"Bearer {config.token}"} if config.token else {}
        self._idle: deque[HTTPConnection] = deque()
        self._busy: set[HTTPConnection] = set()
        weakref.finalize(self, _close_all, self._idle)

    def exchange(self, method: str, target: str, deadline: float) -> Response:
        """Raise OSError, HTTPException or ValueError unless a whole reply came by the deadline."""
        try:
            return self._exchange_on(self._idle.pop(), method, target, deadline)
        except TimeoutError:
            self.hang_up()
            raise
        except (IndexError, OSError):  # none was idle, or the server had closed it
            self.hang_up()
        return self._exchange_on(self._connect(deadline), method, target, deadline)

    def hang_up(self) -> None:
        """Close the idle connections."""
        _close_all(self._idle)

    def disown(self) -> None:
        """Close a forked child's copies of the sockets, without a byte to the server."""
        for connection in (*self._idle, *self._busy):
            if connection.sock:
                with suppress(OSError):
                    os.close(connection.sock.detach())
        self._idle.clear()
        self._busy.clear()

    def _connect(self, deadline: float) -> HTTPConnection:
        host, port, timeout = self.address.host, self.address.port, _time_left(deadline)
        if self._tls:
            connection: HTTPConnection = HTTPSConnection(host, port, timeout=timeout, context=self._tls)
        else:
            connection = HTTPConnection(host, port, timeout=timeout)
        connected: Future[None] = Future()

        def connect() -> None:
            try:
                connection.connect()
                connected.set_result(None)
            except OSError as cause:
                connected.set_exception(cause)

        if not spawn(connect):  # only another thread can give up on a name lookup
            connection.connect()
            return connection
        try:
            connected.result(timeout)
        except OSError:
            connected.add_done_callback(lambda _: connection.close())
            raise
        return connection

    def _exchange_on(self, connection: HTTPConnection, method: str, target: str, deadline: float) -> Response:
        try:
            self._busy.add(connection)
            connection.response_class = lambda sock, method: HTTPResponse(_DeadlineReader(sock, deadline), method=method)  # type: ignore[assignment,arg-type]
            connection.sock.settimeout(_time_left(deadline))
            connection.request(method, self.address.path + target, headers=self._headers)
            with connection.getresponse() as response:
                body = response.read(_MAX_REPLY_BYTES + 1)
                if len(body) > _MAX_REPLY_BYTES:
                    raise HTTPException("the reply is longer than 1 MiB")
                if response.length:
                    raise HTTPException("the reply was cut short")
        except BaseException:
            connection.close()
            raise
        finally:
            self._busy.discard(connection)
        if connection.sock:  # outside the try, or a KeyboardInterrupt could close one that is listed as idle
            self._idle.append(connection)
        return Response(response.status, response.getheader("Firn-Space"), body)
