"""The settings of a client, read from the forms in which people type them."""

import os
import re
import ssl
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from urllib.parse import urlsplit

from firn._checks import trimmed
from firn._errors import InvalidError

_MAX_SERVERS = 64
_MAX_SECONDS = 3600
_DEFAULT_PORT = 6707
_TOKEN = re.compile(r"[ -~]{1,4096}")
_HOST = re.compile(r"[\w.:%-]+", re.ASCII)
_PATH = re.compile(r"[!-~]*")


@dataclass(frozen=True)
class Address:
    tls: bool
    host: str
    port: int
    path: str  # where a proxy has put the server, or ""

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self.tls else 'http'}://{host}:{self.port}{self.path}"


@dataclass(frozen=True)
class Config:
    addresses: tuple[Address, ...]
    token: str | None = field(repr=False)
    space: str | None
    tls: ssl.SSLContext | None
    timeout: float


def read_addresses(servers: str | Iterable[str], *, tls_by_default: bool) -> tuple[Address, ...]:
    texts = list(servers) if isinstance(servers, Iterable) and not isinstance(servers, str) else [servers]
    if not all(isinstance(text, str) for text in texts):
        raise InvalidError('servers must be a str or a list of them, such as "http://ids-1:6707"')
    urls = [url for text in texts for url in re.findall(r"[^,\s]+", trimmed(text))]
    if not 1 <= len(urls) <= _MAX_SERVERS:
        raise InvalidError(f"give 1 to {_MAX_SERVERS} servers, not {len(urls)}")
    # All are checked first, since a comma in a password would make its start look like a server.
    if any(mark in url for url in urls for mark in "@?#"):
        raise InvalidError("a server's URL must have no user, password, query or fragment; give the token as token=")
    return tuple(dict.fromkeys(_read_address(url, tls_by_default) for url in urls))


def _read_address(url: str, tls_by_default: bool) -> Address:
    refusal = InvalidError(f"server {url[:200]!r} must look like http://HOST:PORT, https://HOST:PORT or HOST:PORT")
    try:
        parts = urlsplit(url if "://" in url else "//" + url)
        # This also imports the codec, which a fetching thread could otherwise be doing during a fork.
        host = (parts.hostname or "").encode("idna").decode()
        port = parts.port
    except ValueError:
        raise refusal from None
    usual_port = {"": _DEFAULT_PORT, "http": 80, "https": 443}.get(parts.scheme)
    if usual_port is None or port == 0 or not _HOST.fullmatch(host) or not _PATH.fullmatch(parts.path):
        raise refusal
    tls = parts.scheme == "https" if parts.scheme else tls_by_default
    return Address(tls, host, port or usual_port, parts.path.rstrip("/"))


def read_text(what: str, text: str | None) -> str | None:
    """Return None for an empty text, which is what an unset variable often gives."""
    if text is not None and not isinstance(text, str):
        raise InvalidError(f"{what} must be a str, not {type(text).__name__}")
    return trimmed(text or "") or None


def read_token(token: str | None) -> str | None:
    token = read_text("token", token)
    if token and not _TOKEN.fullmatch(token):
        raise InvalidError("the token must be one line of at most 4,096 printable ASCII characters")
    return token


def read_seconds(what: str, value: float | timedelta, lowest: float) -> float:
    seconds = value.total_seconds() if isinstance(value, timedelta) else value
    if not isinstance(seconds, int | float) or not lowest <= seconds <= _MAX_SECONDS:
        raise InvalidError(f"{what} must be a timedelta or a number of seconds from {lowest} to {_MAX_SECONDS}, not {value!r}")
    return seconds


def read_trust(ca: str | os.PathLike[str] | None) -> ssl.SSLContext:
    if isinstance(ca, str) and "-----BEGIN" in ca:
        raise InvalidError("ca must be the path of a PEM file, not its content")
    try:
        return ssl.create_default_context(cafile=ca or None)
    except (OSError, TypeError, ValueError) as cause:
        raise InvalidError(f"cannot read PEM certificates from ca={ca!r}: {cause}") from None
