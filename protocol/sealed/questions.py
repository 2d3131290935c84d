"""The questions that a linkage unit may ask, and their bytes."""

import struct
import zlib
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Ints, Mask, Shorts
from nearlink.core.sealed.sizes import even_parts
from nearlink.protocol.wire.errors import RefusedError

SEED_BYTES = 32
_NUMBERS_PER_MESSAGE = 1 << 20
_HEADER = struct.Struct(">BBBIII")
_CHECKSUM_BYTES = 4


class Step(IntEnum):
    SURVEY = 1
    VECTORS = 2
    CORRECTION = 3
    SHUFFLE_TWICE = 4
    SHUFFLE_AGAIN = 5
    OPEN = 6
    FIELD_VECTORS = 7
    PARTNERS = 8
    FIELD_PRODUCTS = 9
    FIELD_CORRECTION = 10
    SCREEN_TWICE = 11
    SCREEN_AGAIN = 12
    OPEN_SCREENED = 13


class Couple(NamedTuple):
    """Two custodians, by their places in the plan. `a` has the smaller file."""

    a: int
    b: int
    a_rows: int
    b_rows: int

    @classmethod
    def of(cls, rows: dict[int, int]) -> "Couple":
        a, b = sorted(rows, key=lambda side: (rows[side], side))
        return cls(a, b, rows[a], rows[b])


class Topic(NamedTuple):
    """What a question is about. Its answer repeats it."""

    step: Step
    couple: Couple
    part: int = 0


def row_parts(rows: int, length: int) -> list[range]:
    """A matrix cut into messages."""
    return even_parts(rows, _NUMBERS_PER_MESSAGE // length)


def pack(topic: Topic, payload: bytes) -> bytes:
    """TLS shows who sent it. The checksum is for accidents, which masks would turn into scores."""
    header = _HEADER.pack(topic.step, *topic.couple, topic.part)
    return _checksum(header, payload) + header + payload


def unpack(body: bytes) -> tuple[Topic, bytes]:
    checksum, header = (
        body[:_CHECKSUM_BYTES],
        body[_CHECKSUM_BYTES : _CHECKSUM_BYTES + _HEADER.size],
    )
    payload = body[_CHECKSUM_BYTES + _HEADER.size :]
    try:
        step, a, b, a_rows, b_rows, part = _HEADER.unpack(header)
        if checksum == _checksum(header, payload):
            return Topic(Step(step), Couple(a, b, a_rows, b_rows), part), payload
    except (struct.error, ValueError):
        pass
    raise RefusedError("malformed")


def _checksum(header: bytes, payload: bytes) -> bytes:
    return zlib.crc32(payload, zlib.crc32(header)).to_bytes(_CHECKSUM_BYTES, "big")


def numbers_in(payload: bytes) -> Shorts:
    return np.frombuffer(payload, "<i2")


def flags_in(payload: bytes, count: int) -> Mask:
    return np.unpackbits(np.frombuffer(payload, np.uint8), count=count).view(bool)


def flags_bytes(flags: Mask) -> bytes:
    return np.packbits(flags).tobytes()


def places_in(payload: bytes) -> Ints:
    return np.frombuffer(payload, "<u4").astype(np.int64)


def places_bytes(places: Ints) -> bytes:
    return places.astype("<u4").tobytes()
