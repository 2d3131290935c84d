"""The questions that a linkage unit may ask, their bytes, and what passes between custodians."""

import hashlib
import struct
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np

from nearlink.core.base.arrays import Filters
from nearlink.core.sealed.envelopes import envelope_bytes
from nearlink.core.sealed.layout import Layout
from nearlink.core.sealed.opening import ENTRY_BYTES, reply_bytes, request_bytes
from nearlink.core.sealed.sizes import Sizes
from nearlink.protocol.plan import Plan
from nearlink.protocol.session.machine import SCRATCH
from nearlink.protocol.wire.errors import AbortError, RefusedError
from nearlink.protocol.wire.frames import SIGNATURE_BYTES, Kind, Message
from nearlink.protocol.wire.identity import Party
from nearlink.protocol.wire.signatures import verify

Bytes: TypeAlias = bytes | memoryview

SEED_BYTES = 32
NOTE_OVERHEAD = 16 + SIGNATURE_BYTES
"""A note is from one custodian to the other. It is encrypted, and signed so that the linkage
unit, which carries it, is blamed for its own changes and for no others."""
KEPT = f"{SCRATCH}steps 2/"
"""Starts the names of these steps' records, so that those of earlier steps are never read."""

_HEADER = struct.Struct(">BBBxIII")
_WORD_BYTES = 8
_PAYLOAD_START = _WORD_BYTES + _HEADER.size
_LEAST_PART_BYTES = 1 << 16


class Step(IntEnum):
    SEED = 1
    SURVEY = 2
    SHAPES = 3
    ADOPT = 4
    ENVELOPES = 5
    REQUEST = 6
    TICKETS = 7
    TABLE = 8
    LOOK_UP = 9
    ROWS = 10


class Couple(NamedTuple):
    """Two custodians, by their places in the plan. `a` has the larger file, or else is first."""

    a: int
    b: int
    a_rows: int
    b_rows: int

    @classmethod
    def of(cls, rows: dict[int, int]) -> "Couple":
        a, b = sorted(rows, key=lambda place: (-rows[place], place))
        return cls(a, b, rows[a], rows[b])

    @property
    def first(self) -> int:
        """Whose seed the sketches take. It does not change when one file outgrows the other."""
        return min(self.a, self.b)


class Topic(NamedTuple):
    """What a question is about. Its answer repeats it."""

    step: Step
    couple: Couple
    part: int = 0

    def to_bytes(self) -> bytes:
        return _HEADER.pack(self.step, *self.couple, self.part)


class Parts:
    """How the long messages are cut: envelopes, the table's entries, and bytes."""

    def __init__(self, plan: Plan, layout: Layout, sizes: Sizes) -> None:
        most = max(_LEAST_PART_BYTES, plan.chunk_bytes)
        self.envelopes = [
            _cut(sizes.envelopes(side), most // envelope_bytes(layout, side)) for side in (0, 1)
        ]
        self.table = _cut(sizes.table, most // ENTRY_BYTES)
        self.request = _cut(request_bytes(sizes), most)
        self.reply = _cut(reply_bytes(sizes), most)


def _cut(count: int, step: int) -> list[range]:
    return [range(count)[start : start + step] for start in range(0, count, step)]


def pack(topic: Topic, payload: Bytes) -> bytes:
    def copy(room: Filters) -> None:
        room[:] = np.frombuffer(payload, np.uint8)

    return pack_in_place(topic, len(payload), copy)


def pack_in_place(topic: Topic, length: int, write: Callable[[Filters], None]) -> bytes:
    """TLS shows who sent it. The checksum is for accidents, which masks would hide."""
    body = np.empty(_PAYLOAD_START + length, np.uint8)
    body[_WORD_BYTES:_PAYLOAD_START] = np.frombuffer(topic.to_bytes(), np.uint8)
    write(body[_PAYLOAD_START:])
    body[:_WORD_BYTES] = np.frombuffer(_checksum(body.data[_WORD_BYTES:]), np.uint8)
    return body.tobytes()


def unpack(body: bytes) -> tuple[Topic, memoryview]:
    view = memoryview(body)
    try:
        step, a, b, a_rows, b_rows, part = _HEADER.unpack_from(view, _WORD_BYTES)
        if view[:_WORD_BYTES] == _checksum(view[_WORD_BYTES:]):
            return Topic(Step(step), Couple(a, b, a_rows, b_rows), part), view[_PAYLOAD_START:]
    except (struct.error, ValueError):
        pass
    raise RefusedError("malformed")


def _checksum(content: memoryview) -> bytes:
    """The sum of its little-endian words, the last made up with zeros."""
    words = len(content) // _WORD_BYTES
    total = int(np.frombuffer(content, "<u8", words).sum())
    total += int.from_bytes(content[words * _WORD_BYTES :], "little")
    return (total % 2**64).to_bytes(_WORD_BYTES, "little")


def note_digest(topic: Topic, ciphertext: Bytes) -> bytes:
    return topic.to_bytes() + hashlib.sha256(ciphertext).digest()


def check_note(note: Bytes, topic: Topic, author: Party, context: bytes, carrier: str) -> Bytes:
    """Its ciphertext. If the author did not sign that, `carrier`, who sent it here, is blamed."""
    ciphertext, signature = note[:-SIGNATURE_BYTES], bytes(note[-SIGNATURE_BYTES:])
    signed = Message(Kind.ANSWER, author.name, note_digest(topic, ciphertext), signature=signature)
    try:
        verify(author, signed, context)
    except AbortError:
        raise AbortError("signature", carrier) from None
    return ciphertext
