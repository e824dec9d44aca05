"""A column default for SQLAlchemy's ORM and Core, with or without asyncio."""

from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

from sqlalchemy.engine import ExecutionContext
from sqlalchemy.util import await_only

from firn._api import Stream
from firn._errors import InvalidError

__all__ = ["id_default"]


def id_default(source: Stream | Callable[[], Stream]) -> Callable[[ExecutionContext], int]:
    """Return a default for a BigInteger column, which gives each row an ID of the stream.

    The source may be a function that returns the stream, so that a program can connect after its models
    are defined, and a test can swap in the fake. All the rows of an executemany share one call for IDs.
    On an async engine, that call does not block the event loop.
    """
    if not (isinstance(source, Stream) or callable(source)):
        raise InvalidError(f"id_default takes a stream such as ids.snowflake, or a function that returns one, not {source!r}")
    taken: WeakKeyDictionary[ExecutionContext, Iterator[int]] = WeakKeyDictionary()

    def default(context: ExecutionContext) -> int:
        for id in taken.get(context, ()):
            return id
        stream = source if isinstance(source, Stream) else source()
        if not isinstance(stream, Stream):
            raise InvalidError(f"the function given to id_default must return a stream such as ids.snowflake, not {stream!r}")
        rows = len(getattr(context, "compiled_parameters", ()))
        if rows <= 1:
            return await_only(stream.anext()) if context.dialect.is_async else stream.next()
        taken[context] = iter(await_only(stream.atake(rows)) if context.dialect.is_async else stream.take(rows))
        return next(taken[context])

    return default
