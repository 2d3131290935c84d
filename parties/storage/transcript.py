"""A party's log of a run, in JSON Lines. No field can hold a key, a record or a CLK."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypeAlias

import msgspec

from nearlink.core.errors import InputError
from nearlink.protocol.wire.frames import BULK, Message, frame_header

TRANSCRIPT_VERSION = 1
Direction: TypeAlias = Literal["sent", "received", "local"]


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    version: int
    step: int
    time: datetime
    direction: Direction
    peer: str | None
    type: str
    """A kind of message; or, if local: started, entered, connected, disconnected or refused."""
    sender: str | None
    """Who wrote the message, which differs from who passed it on when it is relayed."""
    size: int
    digest: str | None
    """SHA-256 of the frame, but for the kinds in `BULK`."""
    state: str


class Transcript:
    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch(0o600)
        with path.open("r+b") as file:
            text = file.read()
            file.truncate(text.rfind(b"\n") + 1)  # A crash may have torn the last line.
        self._steps = text.count(b"\n")

    def add_message(
        self, direction: Direction, peer: str, message: Message, state: str, label: str = ""
    ) -> None:
        header, body = frame_header(message), message.body
        digest = None if message.kind in BULK else hashlib.sha256(header + body).hexdigest()
        size = len(header) + len(body)
        self._add(direction, peer, label or message.kind.label, state, message.sender, size, digest)

    def add_event(self, event: str, state: str, peer: str | None = None) -> None:
        self._add("local", peer, event, state, None, 0, None)

    def _add(
        self,
        direction: Direction,
        peer: str | None,
        kind: str,
        state: str,
        sender: str | None,
        size: int,
        digest: str | None,
    ) -> None:
        self._steps += 1
        entry = Entry(
            version=TRANSCRIPT_VERSION,
            step=self._steps,
            time=datetime.now(UTC),
            direction=direction,
            peer=peer,
            type=kind,
            sender=sender,
            size=size,
            digest=digest,
            state=state,
        )
        with self._path.open("ab") as file:
            file.write(msgspec.json.encode(entry) + b"\n")


def read_transcript(path: Path) -> list[Entry]:
    """The whole lines so far, even while the party is writing."""
    *lines, _ = path.read_bytes().split(b"\n")
    try:
        entries = [msgspec.json.decode(line, type=Entry) for line in lines]
    except (msgspec.DecodeError, ValueError):
        raise InputError(f"{path} is not a nearlink transcript. Check the path.") from None
    if any(entry.version != TRANSCRIPT_VERSION for entry in entries):
        raise InputError(f"{path} was written by a later nearlink. Upgrade this one.")
    return entries
