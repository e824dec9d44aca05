"""The fields of a snowflake ID."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from firn._checks import whole_number
from firn._errors import ExhaustedError, InvalidError

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


@dataclass(frozen=True, kw_only=True)
class Parts:
    """What a snowflake ID is made of."""

    unix_ms: int
    """The start of the ID's tick."""
    worker: int
    """All the node fields, as one number."""
    sequence: int
    fields: Mapping[str, int] = field(hash=False)
    """Each field but the time, by its name in the layout."""

    @property
    def time(self) -> datetime:
        """The start of the ID's tick, in UTC."""
        try:
            return _UNIX_EPOCH + self.unix_ms * _MILLISECOND
        except OverflowError:
            raise InvalidError("the ID's time is beyond the years of a datetime; use unix_ms") from None


@dataclass(frozen=True)
class Layout:
    epoch_ms: int
    tick_ms: int
    fields: tuple[tuple[str, int], ...]  # names and bits, from the time down

    def decode(self, id: int) -> Parts:
        id = whole_number("an ID", id, 0, 2**64 - 1)
        shift = sum(bits for _, bits in self.fields)
        values, worker = {}, 0
        for name, bits in self.fields:
            shift -= bits
            values[name] = id >> shift & (1 << bits) - 1
            if name not in ("time", "sequence"):
                worker = worker << bits | values[name]
        unix_ms = self.epoch_ms + values.pop("time") * self.tick_ms
        return Parts(unix_ms=unix_ms, worker=worker, sequence=values["sequence"], fields=values)

    def bounds(self, start: datetime, end: datetime) -> tuple[int, int]:
        first, last = self._tick_at(start), self._tick_at(end)
        shift = sum(bits for _, bits in self.fields[1:])
        ticks = 1 << min(self.fields[0][1], 63 - shift)
        if end - _UNIX_EPOCH < start - _UNIX_EPOCH:  # times of one zone compare by their clock faces
            raise InvalidError(f"the span ends ({end}) before it starts ({start})")
        if last < 0:
            raise InvalidError(f"{end} is before the layout's epoch")
        if first >= ticks:
            raise ExhaustedError(f"{start} is past the layout's end")
        return max(first, 0) << shift, (min(last + 1, ticks) << shift) - 1

    def _tick_at(self, time: datetime) -> int:
        if not isinstance(time, datetime) or time.utcoffset() is None:
            raise InvalidError(f"{time!r} must be a datetime with a time zone, such as datetime.now(UTC)")
        return ((time - _UNIX_EPOCH) // _MILLISECOND - self.epoch_ms) // self.tick_ms
