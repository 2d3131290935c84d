"""The protocol's version, and the hashes that are bound to it."""

import hashlib
import hmac

from nearlink.core.base.randomness import framed

VERSION = 1
TAG = f"nearlink/{VERSION}"
DIGEST_BYTES = 32


def digest(label: str, *parts: bytes | str) -> bytes:
    return hashlib.sha256(framed(TAG, label, *parts)).digest()


def private_key(seed: bytes, label: str) -> bytes:
    """One of a party's own secrets. No other party can derive it."""
    return hmac.digest(seed, framed(TAG, "private", label), "sha256")
