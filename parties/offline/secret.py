"""The secret that custodians share when they encode files by hand."""

import codecs
import hashlib
from pathlib import Path

from nearlink.core.errors import InputError
from nearlink.parties.tables.limits import read_file
from nearlink.protocol.keys.schedule import KeySchedule

_MAX_SECRET_BYTES = 2**16
_LONG_ENOUGH = 24
_VARIED_ENOUGH = 10
_HOW_TO_MAKE_ONE = 'Make one with: python -c "import secrets; print(secrets.token_hex())"'


def read_secret(path: Path) -> bytes:
    """The file's bytes, without the byte-order mark and last line end that editors add."""
    content = read_file(path, _MAX_SECRET_BYTES).removeprefix(codecs.BOM_UTF8)
    return content.removesuffix(b"\n").removesuffix(b"\r")


def secret_warnings(secret: bytes) -> list[str]:
    if not secret.strip():
        raise InputError(f"The secret is empty. {_HOW_TO_MAKE_ONE}")
    if len(secret) >= _LONG_ENOUGH and len(set(secret)) >= _VARIED_ENOUGH:
        return []
    return [
        "The secret is short or repetitive, so it is guessable, and whoever guesses it can "
        f"test names against the CLKs. {_HOW_TO_MAKE_ONE}"
    ]


def keys_from(secret: bytes) -> KeySchedule:
    """A person may have chosen the secret, so scrypt makes each guess at it cost something."""
    return KeySchedule(
        hashlib.scrypt(secret, salt=b"nearlink/1/secret", n=2**14, r=8, p=1, dklen=32)
    )
