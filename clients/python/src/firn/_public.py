"""Public IDs: a prefix and one AES block in base 62."""

import hashlib
import re
import string
from collections.abc import Iterable

from firn._checks import MAX_ID, trimmed, whole_number
from firn._errors import InvalidError

_DIGITS = string.digits + string.ascii_uppercase + string.ascii_lowercase
_LENGTH = 22
_MAX_KEYS = 16
_PREFIX = re.compile(r"(?!_)[0-9A-Za-z_]{1,32}(?<!_)")
_HEX_KEY = re.compile(r"[0-9A-Fa-f]{64}")


class PublicIDs:
    """Turns IDs into texts such as ``ord_2nM7gB17Q5NY0dqdokK91w``, which hide time and volume, and back.

    A key is 32 bytes or 64 hex digits, and a str may list several. The first encodes, and all are tried
    in decoding. Public IDs are no access control.
    """

    def __init__(self, prefix: str, keys: str | bytes | Iterable[str | bytes]) -> None:
        try:
            from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes  # noqa: PLC0415
        except ImportError as cause:
            raise ImportError("public IDs need the package cryptography, which the extra [public-ids] installs") from cause
        if not isinstance(prefix, str) or not _PREFIX.fullmatch(prefix):
            # It is not quoted, since it is the key if the arguments were swapped.
            raise InvalidError('a prefix must be 1 to 32 ASCII letters, digits and inner underscores, such as "ord"')
        self._prefix = prefix
        self._check = hashlib.sha256(prefix.encode()).digest()[:8]
        self._shape = re.compile(rf"{prefix}_([0-9A-Za-z]{{{_LENGTH}}})")
        self._ciphers = [Cipher(algorithms.AES(key), modes.ECB()) for key in _read_keys(keys)]  # noqa: S305 - one block

    def __repr__(self) -> str:
        return f"<firn.PublicIDs {self._prefix}_>"

    def encode(self, id: int) -> str:
        """Return the public form of an ID from 0 to 2^63 - 1."""
        block = whole_number("an ID", id, 0, MAX_ID).to_bytes(8) + self._check
        number = int.from_bytes(self._ciphers[0].encryptor().update(block))
        digits = ""
        for _ in range(_LENGTH):
            number, digit = divmod(number, 62)
            digits = _DIGITS[digit] + digits
        return f"{self._prefix}_{digits}"

    def decode(self, text: str) -> int:
        """Return the ID. Raise InvalidError for any text that one of the keys did not make with this prefix."""
        if isinstance(text, str) and (shape := self._shape.fullmatch(text)):
            number = 0
            for digit in shape[1]:
                number = number * 62 + _DIGITS.index(digit)
            for cipher in self._ciphers if number < 2**128 else ():
                block = cipher.decryptor().update(number.to_bytes(16))
                id = int.from_bytes(block[:8])
                if block[8:] == self._check and id <= MAX_ID:
                    return id
        raise InvalidError(f"{text!r:.80} is not a public ID with the prefix {self._prefix}_")


def _read_keys(keys: str | bytes | Iterable[str | bytes]) -> list[bytes]:
    if isinstance(keys, str):
        keys = re.findall(r"[^,\s]+", trimmed(keys))
    given = list(keys) if isinstance(keys, Iterable) and not isinstance(keys, bytes) else [keys]
    if not 1 <= len(given) <= _MAX_KEYS:
        raise InvalidError(f"give 1 to {_MAX_KEYS} public-ID keys, not {len(given)}")
    return [_read_key(key) for key in given]


def _read_key(key: str | bytes) -> bytes:
    if isinstance(key, bytes) and len(key) == 32:
        return key
    if isinstance(key, str) and _HEX_KEY.fullmatch(trimmed(key)):
        return bytes.fromhex(trimmed(key))
    raise InvalidError('a public-ID key must be 32 bytes, or a str of 64 hex digits such as "openssl rand -hex 32" prints')
