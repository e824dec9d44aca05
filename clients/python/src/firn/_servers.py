"""Puts a question to the servers in turn, until one of the client's space answers it."""

import threading
import weakref
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException
from time import monotonic, sleep
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from firn import _fork
from firn._config import Config
from firn._errors import (
    ClosedError,
    Error,
    ExhaustedError,
    HaltedError,
    InvalidError,
    MismatchError,
    UnauthorizedError,
    UnavailableError,
    UnknownKeyError,
)
from firn._http import Endpoint, Response
from firn._pending import Pending
from firn._replies import BadReplyError, Document, Problem, member, read_document, read_problem
from firn._workers import Job, Workers, run_here

T = TypeVar("T")

_FIRST_ATTEMPT_SECONDS = 2.0
_FIRST_PAUSE_SECONDS = 0.025
_LONGEST_PAUSE_SECONDS = 0.25
_FINAL = {"invalid": InvalidError, "unknown_key": UnknownKeyError, "halted": HaltedError, "exhausted": ExhaustedError}


@dataclass(frozen=True)
class Question(Generic[T]):
    method: str
    path: str
    query: dict[str, str | int]
    read: Callable[[Document], T]
    divisible: bool = False  # whether a 403 should end the round, so that less can be asked for


class _ForbiddenError(UnauthorizedError):
    """A 403, which may be only for the size of the request."""


class RefusalError(Exception):
    """An answer that no other server would change."""

    def __init__(self, error: Error, problem: Problem | None = None, *, forbidden: bool = False) -> None:
        self.error, self.forbidden = error, forbidden
        self.ids_left = problem.ids_left if problem and isinstance(error, ExhaustedError) else 0
        self.stops_key = isinstance(error, HaltedError) or bool(problem and problem.retired)


class Servers:
    def __init__(self, config: Config) -> None:
        self.closed = False
        self._timeout = config.timeout
        self._space, self._token = config.space, config.token
        self._endpoints = [Endpoint(address, config) for address in config.addresses]
        self._current = 0
        self._after_fork()
        _fork.watch(self)

    def _after_fork(self) -> None:
        self.workers = Workers()
        self.key_workers = Workers()  # apart, since keys are many, and can hang while all else works
        self._lock = threading.Lock()
        self._failures: dict[Endpoint, Error] = {}
        self._waits: set[weakref.ref[Pending[Any]]] = set()  # a WeakSet cannot be read while other threads add to it
        for endpoint in self._endpoints:
            endpoint.disown()

    def __str__(self) -> str:
        return ", ".join(str(endpoint.address) for endpoint in self._endpoints)

    def hang_up(self) -> None:
        for endpoint in self._endpoints:
            endpoint.hang_up()

    def close(self) -> None:
        """Wake all who wait. It takes no lock, for a signal handler's sake."""
        self.closed = True
        for reference in self._waits.copy():
            if pending := reference():
                pending.fail(ClosedError())
        self.hang_up()

    def new_wait(self) -> Pending[T]:
        pending: Pending[T] = Pending(self._timeout, self._overdue)
        self._waits.add(weakref.ref(pending, self._waits.discard))
        if self.closed:  # only now, so that a close at any moment is seen
            raise ClosedError
        return pending

    def info(self, read: Callable[[Document], T], key: str | None = None) -> Pending[T]:
        """Start to ask for /v1/info. If read raises an Error, the next server is tried."""
        _fork.catch_up()
        pending: Pending[T] = self.new_wait()
        question = Question("GET", "/v1/info", {"key": key} if key else {}, read)

        def inquire() -> Job:
            try:
                answer = yield from self.ask(lambda _: question if pending.wanted else None)
                if answer is not None:
                    pending.give(answer)
            except RefusalError as refusal:
                pending.fail(refusal.error)
            except Exception as fault:
                pending.fail(fault)

        if not (self.key_workers if key else self.workers).submit(inquire()):
            run_here(inquire())
        return pending

    def ask(self, question_in: Callable[[int], Question[T] | None]) -> Generator[None, None, T | None]:
        """Return the first good answer, or raise RefusalError. Yield between attempts, as a Job does.

        Before each attempt question_in gets the number of the round, from 0. The result is None once
        it gives no question, or after the timeout.
        """
        deadline = monotonic() + self._timeout
        total = len(self._endpoints)
        shortest = seconds = min(_FIRST_ATTEMPT_SECONDS, self._timeout / (total + 1))
        round_number, pause = 0, _FIRST_PAUSE_SECONDS
        while True:
            start, failures = self._current, []
            for index in (*range(start, total), *range(start)):
                left = deadline - monotonic()
                if self.closed or left <= 0 or not (question := question_in(round_number)):
                    return None
                endpoint = self._endpoints[index]
                try:
                    return self._attempt(index, question, min(seconds, max(left, shortest)))
                except Error as failure:
                    self._failures[endpoint] = failure.with_traceback(None)
                    failures.append(type(failure))
                if question.divisible and failures[-1] is _ForbiddenError:
                    self._current = index
                    raise RefusalError(UnauthorizedError(self._describe_failures()), forbidden=True)
                if len(failures) < total:
                    yield
            if UnavailableError not in failures:
                if _ForbiddenError in failures:
                    raise RefusalError(UnauthorizedError(self._describe_failures()), forbidden=True)
                kind = next(kind for kind in (UnauthorizedError, MismatchError, InvalidError) if kind in failures)
                raise RefusalError(kind(self._describe_failures()))
            sleep(pause)
            yield
            seconds, pause = min(seconds * 2, self._timeout), min(pause * 2, _LONGEST_PAUSE_SECONDS)
            round_number += 1

    def _attempt(self, index: int, question: Question[T], seconds: float) -> T:
        """Raise an Error if another server should be tried."""
        endpoint = self._endpoints[index]
        target = f"{question.path}?{urlencode(question.query)}" if question.query else question.path
        try:
            response = endpoint.exchange(question.method, target, monotonic() + seconds)
        except TimeoutError:
            raise UnavailableError(f"no answer within {seconds:.3g} s") from None
        except (OSError, HTTPException, ValueError) as cause:
            raise UnavailableError(f"{type(cause).__name__}: {self._quote(str(cause), 200)}") from None
        finally:
            if self.closed:
                endpoint.hang_up()
        if response.space is not None:
            self._check_space(response.space)
        try:
            if response.status != 200:
                raise self._read_failure(index, response)
            document = read_document(response.body)
            space = member(document, "space", str)
            self._check_space(space)
            answer = question.read(document)
        except BadReplyError as flaw:
            raise UnavailableError(f"its reply with status {response.status} is not valid: {flaw}") from None
        with self._lock:
            self._check_space(space)  # another stream's first reply may have come meanwhile
            self._space = space
        self._stay_with(index)
        return answer

    def _read_failure(self, index: int, response: Response) -> Error | RefusalError:
        if 300 <= response.status < 400:
            return UnavailableError(f"it redirects with status {response.status}, and no redirect is followed")
        if response.status == 401:
            return UnauthorizedError("the token is missing or wrong")
        if response.status == 403:
            with suppress(BadReplyError):
                return _ForbiddenError(f"status 403: {self._quote(read_problem(read_document(response.body)).detail)}")
            return _ForbiddenError("status 403")
        problem = read_problem(read_document(response.body))
        detail = self._quote(problem.detail)
        if problem.code == "no_route":
            return UnavailableError("it has no such route: the server is older than this client, or the URL's path is wrong")
        if problem.code == "off":
            return InvalidError(detail)
        if problem.code in _FINAL:
            self._check_space(response.space or "")
            self._stay_with(index)
            return RefusalError(_FINAL[problem.code](detail or problem.code), problem)
        return UnavailableError(f"status {response.status}, {self._quote(problem.code, 40)}: {detail}")

    def _quote(self, text: str, most: int = 500) -> str:
        """Make a server's text fit for an error. A proxy may have echoed the token in it."""
        return (text.replace(self._token, "[token]") if self._token else text)[:most]

    def _check_space(self, space: str) -> None:
        if self._space is not None and space.lower() != self._space.lower():
            raise MismatchError(f"its space is {self._quote(space, 80)!r}, not {self._space!r}")

    def _stay_with(self, index: int) -> None:
        self._current = index
        self._failures.pop(self._endpoints[index], None)

    def _overdue(self) -> Error:
        return UnavailableError(f"no Firn server served the call within {self._timeout:g} s: {self._describe_failures()}")

    def _describe_failures(self) -> str:
        return "; ".join(f"{each.address}: {self._failures.get(each, 'no failure yet')}" for each in self._endpoints)
