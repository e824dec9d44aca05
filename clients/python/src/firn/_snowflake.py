"""The stream of snowflake IDs."""

from functools import partial

from firn._api import Snowflake
from firn._buffer import Buffer, Request
from firn._errors import InvalidError
from firn._layout import Layout
from firn._pending import Pending
from firn._replies import Document, Grant, read_grant, read_layout
from firn._servers import Question, Servers
from firn._stock import Life, Pace

_FIRST_COUNT = 64
_LEAST_COUNT = 16


class HeldSnowflake(Buffer, Snowflake):
    _serves_in_parts = True

    def __init__(self, servers: Servers, max_age: float) -> None:
        self._max_age = max_age
        super().__init__(servers)

    def _new_pace(self) -> Pace:
        return Pace(self._max_age, _FIRST_COUNT)

    def _least_count(self) -> int:
        return _LEAST_COUNT if self._max_age else 0

    def _question(self, request: Request) -> Question[Grant]:
        # With a higher min_count, a slow layout would keep the request past its attempt's time.
        read = partial(read_grant, min_count=1, count=request.count, lowest_id=1)
        return Question("POST", "/v1/runs/snowflake", {"count": request.count, "min_count": 1}, read)

    def _admit(self, request: Request, grant: Grant) -> Life:
        return Life(half=request.sent + self._max_age / 2, end=request.sent + self._max_age)

    def _ask_layout(self) -> Pending[Layout]:
        return self._servers.info(_read_own_layout)


def _read_own_layout(document: Document) -> Layout:
    if "layout" not in document:
        raise InvalidError("it issues no snowflake IDs, so it has no layout")
    return read_layout(document)
