"""CLK files: nearlink's own, and clkhash's JSON.

Our own is a line with the format's name and version, a line of JSON, and the packed filters.
"""

import base64
import codecs
import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from nearlink.core.base.arrays import Filters, whole_rows
from nearlink.core.errors import InputError
from nearlink.core.schema.model import MAX_FILTER_BITS, Schema, schema_from, schema_table
from nearlink.parties.storage.files import atomic_writer, write_whole
from nearlink.parties.tables import limits

_NAME = b"nearlink-clks "
_VERSION = b"1"


@dataclass(frozen=True, eq=False)
class Clks:
    """Encoded records, in the order of their file. clkhash's JSON gives the filters alone."""

    filters: Filters = field(repr=False)
    schema: Schema | None = field(default=None, repr=False)
    """None for a clkhash schema."""
    schema_digest: str | None = None
    key_check: str | None = None
    """The same for two files only if they have the same secret."""

    def __len__(self) -> int:
        return len(self.filters)


class _Header(msgspec.Struct, frozen=True, kw_only=True):
    count: Annotated[int, msgspec.Meta(ge=1, le=limits.MAX_ROWS)]
    row_bytes: Annotated[int, msgspec.Meta(ge=1, le=MAX_FILTER_BITS // 8)]
    sha256: str
    schema_digest: str | None
    key_check: str | None
    schema: dict[str, Any] | None


class _ClkhashFile(msgspec.Struct):
    clks: list[bytes] = []
    clknblocks: list[tuple[Any, ...]] = []


def is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def write_clks(path: Path, clks: Clks) -> None:
    """A name that ends in .json gets clkhash's format, which has no room for the checks."""
    filters = np.ascontiguousarray(clks.filters)
    if is_json(path):
        rows = whole_rows(filters).tolist()
        write_whole(path, msgspec.json.encode({"clks": rows}))
        return
    header = _Header(
        count=len(filters),
        row_bytes=filters.shape[1],
        sha256=hashlib.sha256(filters.data).hexdigest(),
        schema_digest=clks.schema_digest,
        key_check=clks.key_check,
        schema=schema_table(clks.schema) if clks.schema else None,
    )
    with atomic_writer(path) as file:
        file.write(b"\n".join([_NAME + _VERSION, msgspec.json.encode(header), b""]))
        file.write(filters.data)


def read_clks(path: Path) -> Clks:
    content = limits.read_file(path, limits.MAX_FILE_BYTES).removeprefix(codecs.BOM_UTF8)
    if content.startswith(_NAME):
        return _read_own(content, path)
    if content[:100].lstrip().startswith(b"{"):
        return Clks(_read_json(content, path))
    raise InputError(f"{path} is not a CLK file. Make one with `nearlink encode`.")


def _read_own(content: bytes, path: Path) -> Clks:
    damaged = InputError(f"{path} is truncated or damaged. Ask for it again.")
    if len(parts := content.split(b"\n", 2)) < 3:
        raise damaged
    first_line, header_line, body = parts
    if first_line != _NAME + _VERSION:
        raise InputError(f"{path} is damaged, or from a later version of nearlink. Upgrade.")
    try:
        header = msgspec.json.decode(header_line, type=_Header)
    except (ValueError, RecursionError):
        raise damaged from None
    if len(body) < header.count * header.row_bytes:
        raise InputError(
            f"{path} is truncated: it has {len(body) // header.row_bytes:,} of its "
            f"{header.count:,} records. Ask for it again."
        )
    schema = None if header.schema is None else schema_from(header.schema, f"{path}'s schema")
    if (
        len(body) != header.count * header.row_bytes
        or hashlib.sha256(body).hexdigest() != header.sha256
        or (schema and schema.row_bytes != header.row_bytes)
    ):
        raise damaged
    filters = np.frombuffer(body, np.uint8).reshape(header.count, -1).copy()
    return Clks(filters, schema, header.schema_digest, header.key_check)


def _read_json(content: bytes, path: Path) -> Filters:
    try:
        found = msgspec.json.decode(content, type=_ClkhashFile)
        rows = found.clks or [base64.b64decode(row[0], validate=True) for row in found.clknblocks]
    except (ValueError, TypeError, IndexError, RecursionError) as error:
        raise InputError(
            f'{path} is truncated, or is not {{"clks": [base64, ...]}}: {error}. Ask for it again.'
        ) from None
    sizes = set(map(len, rows))
    if not any(sizes):
        raise InputError(f'{path} has no CLKs. It should hold {{"clks": [base64, ...]}}.')
    if len(sizes) > 1:
        raise InputError(f"{path} has CLKs of different lengths. Encode the file again.")
    limits.require_at_most(MAX_FILTER_BITS, 8 * len(rows[0]), "bits a filter", str(path))
    return np.frombuffer(bytearray().join(rows), np.uint8).reshape(len(rows), -1)
