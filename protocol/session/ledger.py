"""A machine's durable state: write-once named records, and the messages and tables in them."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nearlink.core.base.arrays import Filters
from nearlink.protocol.plan import LINK_ID_BYTES, Plan
from nearlink.protocol.session.manifest import Manifest, parse_manifest
from nearlink.protocol.wire.errors import Complaint, RefusedError
from nearlink.protocol.wire.frames import Kind, Message, from_frame, to_frame
from nearlink.protocol.wire.hashing import digest


@dataclass(frozen=True, repr=False)
class Task:
    """Arithmetic that may run in any thread, beside other tasks. `Machine.completed` ends it."""

    work: Callable[[], Any]
    then: Callable[[Any], None]


@dataclass(repr=False)
class Effects:
    saves: dict[str, bytes] = field(default_factory=dict)
    forgets: set[str] = field(default_factory=set)
    sends: list[tuple[str, Message]] = field(default_factory=list)
    hang_ups: list[tuple[str, Complaint]] = field(default_factory=list)
    entered: list[str] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    moved_data: bool = False
    """The run got further, although nothing may have been saved."""


def record_name(kind: Kind, custodian: str, index: int | None = None) -> str:
    return f"{kind.label}/{custodian}" + ("" if index is None else f"/{index}")


def table_records(
    heading: Message, kind: Kind, custodian: str, chunks: list[bytes]
) -> dict[str, bytes]:
    """The records of a table that is ready to send: its signed manifest and its chunks."""
    records = {record_name(kind, custodian, index): chunk for index, chunk in enumerate(chunks)}
    return {record_name(heading.kind, custodian): to_frame(heading), **records}


class Ledger:
    """What is committed, overlaid with what the current step has saved."""

    def __init__(self, plan: Plan, records: Mapping[str, bytes]) -> None:
        self.plan = plan
        self._committed = records
        self._effects = Effects()
        self._parsed: dict[tuple[Kind, str], Message] = {}

    @contextmanager
    def _step(self) -> Iterator[Effects]:
        try:
            yield self._effects
        finally:
            self._effects = Effects()

    def _has(self, name: str) -> bool:
        return name in self._effects.saves or name in self._committed

    def _read(self, name: str) -> bytes:
        saves = self._effects.saves
        return saves[name] if name in saves else self._committed[name]

    def _save(self, name: str, value: bytes = b"") -> None:
        if not self._has(name):
            self._effects.saves[name] = value

    def _forget(self, *prefixes: str) -> None:
        names = [*self._committed, *self._effects.saves]
        self._effects.forgets.update(name for name in names if name.startswith(prefixes))

    # Signed messages. Each is filed under its kind and the custodian that it concerns.

    def _filed(self, kind: Kind, custodian: str) -> Message:
        if (kind, custodian) not in self._parsed:
            self._parsed[kind, custodian] = from_frame(self._read(record_name(kind, custodian)))
        return self._parsed[kind, custodian]

    def _missing(self, kind: Kind) -> list[str]:
        return [name for name in self.plan.custodians if not self._has(record_name(kind, name))]

    def _bodies(self, kind: Kind) -> dict[str, bytes]:
        return {name: self._filed(kind, name).body for name in self.plan.custodians}

    def _context(self, kind: Kind, custodian: str) -> bytes:
        """What a signature on this kind of message is bound to."""
        match kind:
            case Kind.OFFER:
                return self.plan.digest
            case Kind.SHARE:
                return digest("t1", self.plan.digest, *self._bodies(Kind.OFFER).values())
            case Kind.CONFIRM | Kind.MANIFEST:
                t1 = self._context(Kind.SHARE, custodian)
                return digest("t2", t1, *self._bodies(Kind.SHARE).values())
        earlier = Kind.MANIFEST if kind == Kind.RELEASE else Kind.RELEASE
        context = self._context(earlier, custodian)
        return digest(earlier.label, context, custodian, self._filed(earlier, custodian).body)

    # Tables: a custodian's rows on their way up, and its link ids on their way down.

    def _manifest(self, kind: Kind, custodian: str) -> Manifest:
        heading, row_bytes = Kind.MANIFEST, self.plan.upload_row_bytes
        if kind == Kind.IDS:
            heading, row_bytes = Kind.RELEASE, LINK_ID_BYTES
        if not self._has(record_name(heading, custodian)):
            raise RefusedError("order")
        return parse_manifest(self._filed(heading, custodian), self.plan, row_bytes)

    def _chunks_held(self, kind: Kind, custodian: str) -> int:
        indices = range(self._manifest(kind, custodian).chunks)
        return bisect_left(
            indices, True, key=lambda i: not self._has(record_name(kind, custodian, i))
        )

    def _holds_table(self, kind: Kind, custodian: str) -> bool:
        chunks = self._manifest(kind, custodian).chunks
        return not chunks or self._has(record_name(kind, custodian, chunks - 1))

    def _table(self, kind: Kind, custodian: str, columns: slice = slice(None)) -> Filters:
        manifest = self._manifest(kind, custodian)
        table = np.empty((manifest.rows, len(range(manifest.row_bytes)[columns])), np.uint8)
        for index in range(manifest.chunks):
            chunk = np.frombuffer(self._read(record_name(kind, custodian, index)), np.uint8)
            start = index * manifest.chunk_rows
            table[start : start + manifest.chunk_rows] = chunk.reshape(-1, manifest.row_bytes)[
                :, columns
            ]
        return table
