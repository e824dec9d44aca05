"""Turns a key's IDs into labels."""

import re

from firn._checks import MAX_ID, whole_number
from firn._errors import InvalidError
from firn._replies import KeySettings

DATE_DIGITS = {"": 0, "year": 4, "month": 6, "day": 8}
_DATE_FIELDS = {"{yyyy}": slice(0, 4), "{mm}": slice(4, 6), "{dd}": slice(6, 8)}
_PART = re.compile(r"\{\{|\}\}|\{[^{}]*\}|[{}]")
_NUMBER = re.compile(r"\{n(?::0?([1-9]|1[0-9]))?\}")


def make_label(settings: KeySettings, id: int) -> str:
    if not settings.format:
        raise InvalidError("the key has no format, so its IDs have no labels")
    if settings.period not in DATE_DIGITS:
        raise InvalidError(f"this client does not know the period {settings.period!r}")
    digits = str(whole_number("an ID", id, 1, MAX_ID))
    date_digits = DATE_DIGITS[settings.period]
    date, number = digits[:date_digits], digits[date_digits:].lstrip("0")
    if not number or (date and len(digits) != date_digits + settings.digits):
        raise InvalidError(f"{id} is not an ID of this key")

    def fill(part: re.Match[str]) -> str:
        name = part[0].lower()
        if name in ("{{", "}}"):
            return name[0]
        if width := _NUMBER.fullmatch(name):
            return number.zfill(int(width[1] or settings.digits))
        if name in _DATE_FIELDS and date[_DATE_FIELDS[name]]:
            return date[_DATE_FIELDS[name]]
        raise InvalidError(f"format {settings.format!r} has {part[0]}, which this key's IDs cannot fill")

    return _PART.sub(fill, settings.format)


def period_of(format: str) -> str:
    """Return the period whose date a format shows, or "" if it shows none."""
    parts = _PART.findall(format.lower())
    return next((period for part, period in (("{dd}", "day"), ("{mm}", "month"), ("{yyyy}", "year")) if part in parts), "")
