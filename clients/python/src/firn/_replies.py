"""Reads the servers' JSON. Whatever is not exactly as expected raises BadReplyError."""

import json
import re
from dataclasses import dataclass
from typing import Any, TypeVar

from firn._checks import MAX_COUNT, MAX_ID
from firn._layout import Layout

T = TypeVar("T")
Document = dict[str, Any]

_DECIMAL = re.compile(r"[0-9]{1,19}")
_MAX_RUNS = 10_000


class BadReplyError(Exception):
    pass


@dataclass(frozen=True)
class KeySettings:
    step: int = 1000
    period: str = ""
    digits: int = 0
    format: str = ""
    ordered: bool = False


@dataclass(frozen=True)
class Problem:
    code: str
    detail: str
    retired: bool = False
    ids_left: int = 0


@dataclass(frozen=True)
class Grant:
    """The IDs of one reply."""

    space: str
    runs: list[range]
    fresh_for_ms: int | None
    settings: KeySettings


def read_document(body: bytes) -> Document:
    try:
        document = json.loads(body.decode())
    except (ValueError, RecursionError):
        raise BadReplyError("it is not JSON") from None
    if not isinstance(document, dict):
        raise BadReplyError("it is not a JSON object")
    return document


def member(document: object, name: str, kind: type[T], default: T | None = None) -> T:
    value = document.get(name, default) if isinstance(document, dict) else None
    if type(value) is not kind:  # isinstance would take true for a number
        raise BadReplyError(f'"{name}" is missing or of the wrong type')
    return value


def _number(document: object, name: str, lowest: int, highest: int = MAX_ID, default: int | None = None) -> int:
    value = member(document, name, int, default)
    if not lowest <= value <= highest:
        raise BadReplyError(f'"{name}" is out of range')
    return value


def _positive_decimal(document: object, name: str) -> int:
    text = member(document, name, str)
    if not _DECIMAL.fullmatch(text) or not 1 <= int(text) <= MAX_ID:
        raise BadReplyError(f'"{name}" is not a decimal from 1 to 2^63 - 1')
    return int(text)


def read_problem(document: Document) -> Problem:
    return Problem(
        member(document, "code", str),
        member(document, "detail", str, ""),
        member(document, "retired", bool, False),
        _number(document, "ids_left", 0, default=0),
    )


def read_grant(document: Document, min_count: int, count: int, lowest_id: int) -> Grant:
    items = member(document, "runs", list)
    if len(items) > _MAX_RUNS:
        raise BadReplyError("it has too many runs")
    runs = []
    for item in items:
        first, stride = _positive_decimal(item, "first"), _positive_decimal(item, "stride")
        last = first + (_number(item, "count", 1, MAX_COUNT) - 1) * stride
        if first < lowest_id:
            raise BadReplyError("its IDs do not rise above the earlier ones")
        if last > MAX_ID:
            raise BadReplyError("its IDs reach 2^63")
        runs.append(range(first, last + 1, stride))
        lowest_id = last + 1
    total = sum(map(len, runs))
    if not min_count <= total <= count:
        raise BadReplyError(f"it has {total} IDs, not {min_count} to {count}")
    fresh_for_ms = _number(document, "fresh_for_ms", 0) if "fresh_for_ms" in document else None
    return Grant(member(document, "space", str), runs, fresh_for_ms, read_settings(document))


def read_settings(document: Document) -> KeySettings:
    settings = member(document, "settings", dict, {})
    return KeySettings(
        _number(settings, "step", 0, default=0) or KeySettings.step,  # an ordered key has none
        member(settings, "period", str, ""),
        _number(settings, "digits", 0, 19, default=0),
        member(settings, "format", str, ""),
        member(settings, "ordered", bool, False),
    )


def read_layout(document: Document) -> Layout:
    layout = member(document, "layout", dict)
    fields = tuple((member(item, "name", str), _number(item, "bits", 1, 64)) for item in member(layout, "fields", list))
    names = [name for name, _ in fields]
    if names[:1] != ["time"] or "sequence" not in names or sum(bits for _, bits in fields) > 64:
        raise BadReplyError("its layout's fields do not make an ID")
    return Layout(_number(layout, "epoch_ms", -MAX_ID), _number(layout, "tick_ms", 1), fields)
