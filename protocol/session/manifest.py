"""A table of fixed-length rows, cut into chunks that can each be checked on arrival."""

import hashlib
import struct
from dataclasses import dataclass, field

from nearlink.core.base.arrays import Filters
from nearlink.protocol.plan import Plan
from nearlink.protocol.wire.errors import AbortError
from nearlink.protocol.wire.frames import Message
from nearlink.protocol.wire.hashing import DIGEST_BYTES

_SHAPE = struct.Struct(">II")


@dataclass(frozen=True)
class Manifest:
    rows: int
    row_bytes: int
    chunk_rows: int
    digests: bytes = field(repr=False)

    @property
    def chunks(self) -> int:
        return -(-self.rows // self.chunk_rows)

    @property
    def body(self) -> bytes:
        return _SHAPE.pack(self.rows, self.row_bytes) + self.digests

    def describes(self, index: int, chunk: bytes) -> bool:
        rows = min(self.chunk_rows, self.rows - index * self.chunk_rows)
        expected = self.digests[index * DIGEST_BYTES : (index + 1) * DIGEST_BYTES]
        return len(chunk) == rows * self.row_bytes and hashlib.sha256(chunk).digest() == expected


def cut(table: Filters, plan: Plan) -> tuple[Manifest, list[bytes]]:
    rows, row_bytes = table.shape
    step = plan.chunk_rows(row_bytes)
    chunks = [table[start : start + step].tobytes() for start in range(0, rows, step)]
    digests = b"".join(hashlib.sha256(chunk).digest() for chunk in chunks)
    return Manifest(rows, row_bytes, step, digests), chunks


def parse_manifest(message: Message, plan: Plan, row_bytes: int) -> Manifest:
    if len(message.body) >= _SHAPE.size:
        rows, width = _SHAPE.unpack_from(message.body)
        manifest = Manifest(rows, width, plan.chunk_rows(row_bytes), message.body[_SHAPE.size :])
        if (
            plan.terms.FEWEST_RECORDS <= rows <= plan.max_records
            and width == row_bytes
            and len(manifest.digests) == manifest.chunks * DIGEST_BYTES
        ):
            return manifest
    raise AbortError("invalid", message.sender)
