"""Unique 64-bit IDs from Firn's servers, at the speed of memory.

ids = firn.connect("http://ids-1:6707, http://ids-2:6707")
ids.snowflake.next()
await ids.key("order").anext()
"""

from firn._api import Client, Key, Snowflake, Stream
from firn._client import connect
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
from firn._fake import Fake
from firn._layout import Parts
from firn._public import PublicIDs

__all__ = [
    "Client",
    "ClosedError",
    "Error",
    "ExhaustedError",
    "Fake",
    "HaltedError",
    "InvalidError",
    "Key",
    "MismatchError",
    "Parts",
    "PublicIDs",
    "Snowflake",
    "Stream",
    "UnauthorizedError",
    "UnavailableError",
    "UnknownKeyError",
    "connect",
]
