"""Messages, and their bytes on the wire."""

import struct
from dataclasses import dataclass, field
from enum import IntEnum

from nearlink.protocol.wire.errors import RefusedError
from nearlink.protocol.wire.hashing import VERSION
from nearlink.protocol.wire.identity import NAME

SEALED_VERSION = 2
"""Of a `hello` under a sealed plan, so that parties on its earlier steps are refused by version."""
MAX_BODY_BYTES = 4 << 20
LENGTH_BYTES = 4
SIGNATURE_BYTES = 64
_HEADER = struct.Struct(">BBIB")
_MAX_LENGTH = _HEADER.size + 255 + SIGNATURE_BYTES + MAX_BODY_BYTES


class Kind(IntEnum):
    HELLO = 1
    WELCOME = 2
    OFFER = 3
    SHARE = 4
    CONFIRM = 5
    MANIFEST = 6
    CLKS = 7
    RELEASE = 8
    IDS = 9
    ACK = 10
    RECEIPT = 11
    BYE = 12
    REFUSAL = 13
    ABORT = 14
    HEARTBEAT = 15
    QUESTION = 16
    ANSWER = 17

    @property
    def label(self) -> str:
        return self.name.lower()


SIGNED = (Kind.OFFER, Kind.SHARE, Kind.CONFIRM, Kind.MANIFEST, Kind.RELEASE, Kind.RECEIPT)
BULK = (Kind.QUESTION, Kind.ANSWER)
"""These run to gigabytes, and hashing them for a transcript would take a sixth of a run."""
_NUMBERED = (Kind.CLKS, Kind.IDS, Kind.ACK, Kind.HEARTBEAT)
_EMPTY = (Kind.ACK, Kind.RECEIPT, Kind.BYE, Kind.HEARTBEAT)


@dataclass(frozen=True)
class Message:
    kind: Kind
    sender: str
    """Who wrote it. The linkage unit relays other parties' messages unchanged."""
    body: bytes = field(default=b"", repr=False)
    index: int = 0
    signature: bytes = field(default=b"", repr=False)
    version: int = VERSION


def to_frame(message: Message) -> bytes:
    return frame_header(message) + message.body


def frame_header(message: Message) -> bytes:
    """All that comes before the body."""
    sender = message.sender.encode()
    header = _HEADER.pack(message.version, message.kind, message.index, len(sender))
    header += sender + message.signature
    return (len(header) + len(message.body)).to_bytes(LENGTH_BYTES, "big") + header


def announced_length(prefix: bytes | memoryview) -> int:
    """How many bytes follow a frame's first four. Call this before reading them."""
    length = int.from_bytes(prefix, "big")
    if length > _MAX_LENGTH:
        raise RefusedError("oversized")
    return length


def from_frame(frame: bytes | memoryview) -> Message:
    length = announced_length(frame[:LENGTH_BYTES])
    if len(frame) < LENGTH_BYTES + length:
        raise RefusedError("truncated")
    is_sealed_hello = frame[LENGTH_BYTES : LENGTH_BYTES + 2] == bytes([SEALED_VERSION, Kind.HELLO])
    if length and frame[LENGTH_BYTES] != VERSION and not is_sealed_hello:
        raise RefusedError("version")
    try:
        version, code, index, name_bytes = _HEADER.unpack_from(frame, LENGTH_BYTES)
        kind = Kind(code)
        layout = struct.Struct(f"{name_bytes}s{SIGNATURE_BYTES if kind in SIGNED else 0}s")
        name, signature = layout.unpack_from(frame, LENGTH_BYTES + _HEADER.size)
        sender = name.decode("ascii")
    except (struct.error, ValueError):
        raise RefusedError("malformed") from None
    body = bytes(frame[LENGTH_BYTES + _HEADER.size + layout.size :])
    if (
        len(frame) > LENGTH_BYTES + length
        or not NAME.fullmatch(sender)
        or (index and kind not in _NUMBERED)
        or (body and kind in _EMPTY)
    ):
        raise RefusedError("malformed")
    return Message(kind, sender, body, index, signature, version)
