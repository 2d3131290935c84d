"""Random values that depend on a key alone, so they are the same on every host and version."""

import hashlib
import hmac
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from nearlink.core.base.arrays import Floats, Ints

DeriveKey: TypeAlias = Callable[..., bytes]
"""Text labels in, a 32-byte key out: `derive("field", "surname", "hmac")`."""


def framed(*parts: bytes | str) -> bytes:
    """Join values so that no other list of values gives the same bytes."""
    encoded = (part.encode() if isinstance(part, str) else part for part in parts)
    return b"".join(len(part).to_bytes(4, "big") + part for part in encoded)


def uniforms(key: bytes, label: str, *shape: int) -> Floats:
    """Numbers strictly between 0 and 1, from HMAC-SHA256 in counter mode."""
    count = int(np.prod(shape))
    stream = b"".join(
        hmac.digest(key, framed(label) + counter.to_bytes(4, "big"), "sha256")
        for counter in range(-(-count // 4))
    )
    top_bits = np.frombuffer(stream, ">u8", count) >> np.uint64(12)
    values: Floats = (top_bits + 0.5) / 2.0**52
    return values.reshape(shape)


def normals(key: bytes, label: str, *shape: int) -> Floats:
    """Standard normal numbers, by the Box-Muller transform."""
    radius, angle = uniforms(key, label, 2, *shape)
    values: Floats = np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)
    return values


def stream_bytes(key: bytes, label: str, count: int) -> bytes:
    """Bulk random bytes, for which HMAC blocks would be too slow."""
    return hashlib.shake_256(framed(key, label)).digest(count)


def permutation(key: bytes, label: str, count: int) -> Ints:
    return np.argsort(np.frombuffer(stream_bytes(key, label, 8 * count), ">u8"), kind="stable")
