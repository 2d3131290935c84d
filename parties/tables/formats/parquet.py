"""Parquet files, a column at a time, so that no column can spoil another."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from nearlink.core.errors import InputError
from nearlink.parties.tables import limits
from nearlink.parties.tables.formats.typed_table import TypedColumn, frame_columns
from nearlink.parties.tables.formats.typed_text import (
    NotTextError,
    as_text,
    decimal_text,
    uuid_text,
)
from nearlink.parties.tables.memory import Budget

_PIECE_BYTES = 64 * 2**20
_PIECE_ROWS = 2**20
# In this encoding a few bytes can repeat a long value, so the stated size says nothing.
_PREFIX_ENCODING, _PREFIX_PIECE_ROWS = "DELTA_BYTE_ARRAY", 512
_OFFSET = re.compile(r"([+-])(\d\d):?(\d\d)")
_DAMAGE = (pa.ArrowException, OSError, UnicodeDecodeError)


def parquet_columns(content: bytes, name: str) -> tuple[list[TypedColumn], int]:
    """And the number of rows."""
    try:
        file = _File(content, name)
        firsts = accumulate((_leaves(field.type) for field in file.schema), initial=0)
        placed = zip(file.schema, firsts, strict=False)
        return [_Column(field.name, file, field, leaf) for field, leaf in placed], file.height
    except pa.ArrowNotImplementedError:
        return _written_by_polars(content, name)
    except _DAMAGE:
        raise _damaged(name) from None


def _written_by_polars(content: bytes, name: str) -> tuple[list[TypedColumn], int]:
    """Arrow will not open a file that has Polars' own 128-bit integers."""
    try:
        scan = pl.scan_parquet(io.BytesIO(content))
        height = scan.select(pl.len()).collect().item()
        Budget(name).require(height, unused=len(scan.collect_schema()))
        return frame_columns(scan.collect()), height
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise _damaged(name) from None


def _damaged(name: str) -> InputError:
    return InputError(f"{name} is a damaged Parquet file. Export it again.")


def _leaves(kind: Any) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaves(kind.field(n).type) for n in range(kind.num_fields)) or 1


class _File:
    def __init__(self, content: bytes, name: str) -> None:
        self.name, self.budget = name, Budget(name)
        self.columns_held = self.text_held = 0
        self._content = content
        self._plain = self._reader()
        self.schema, self.metadata = self._plain.schema_arrow, self._plain.metadata
        self._coded = self._reader(read_dictionary=range(self.metadata.num_columns))
        self._groups = [self.metadata.row_group(n) for n in range(self.metadata.num_row_groups)]
        self.height: int = sum(group.num_rows for group in self._groups)

    def _reader(self, **options: object) -> Any:
        reader = pq.ParquetReader()
        # In nanoseconds, the INT96 dates of Spark and Hive wrap round before 1677.
        reader.open(pa.BufferReader(self._content), coerce_int96_timestamp_unit="us", **options)
        return reader

    def pieces(self, leaf: int, most_rows: int) -> Iterator[Any]:
        """Text that is stored once and repeated comes as a dictionary, and is not copied."""
        for number, group in enumerate(self._groups):
            chunk = group.column(leaf)
            fit = _PIECE_BYTES * group.num_rows // max(1, chunk.total_uncompressed_size)
            if _PREFIX_ENCODING in chunk.encodings:
                fit = min(fit, _PREFIX_PIECE_ROWS)
            is_coded = chunk.has_dictionary_page and "DELTA" not in "".join(chunk.encodings)
            reader = self._coded if is_coded else self._plain
            rows = max(1, min(fit, most_rows, _PIECE_ROWS))
            for batch in reader.iter_batches(rows, [number], [leaf], use_threads=False):
                yield batch.column(0)


@dataclass(frozen=True)
class _Column:
    header: str
    file: _File
    field: Any
    leaf: int

    def text(self, rows: int) -> pl.Series:
        file, pieces, count = self.file, [], 0
        columns, text = file.columns_held + 1, file.text_held
        for piece in self._pieces(rows, None):
            if piece.dtype in (pl.String, pl.Binary):
                text += int(piece.cast(pl.Binary).bin.size().cast(pl.Int64).sum())
            file.budget.require(file.height, columns, text_bytes=text)
            pieces.append(piece)
            if (count := count + len(piece)) >= rows:
                break
        if count < rows:
            raise _damaged(file.name)
        file.columns_held, file.text_held = columns, text
        return self._as_text(pl.concat(pieces).head(rows)) if pieces else pl.Series(dtype=pl.String)

    def beginnings(self, rows_at_once: int) -> Iterator[pl.Series]:
        try:
            for piece in self._pieces(rows_at_once, limits.UNUSED_CELL_CHARACTERS):
                yield self._as_text(piece)
        except InputError:
            return

    @property
    def _storage(self) -> Any:
        return getattr(self.field.type, "storage_type", self.field.type)

    @property
    def _extension(self) -> str:
        """A type that this process has not registered is only named in the metadata."""
        named = (self.field.metadata or {}).get(b"ARROW:extension:name", b"")
        return str(getattr(self.field.type, "extension_name", named.decode(errors="replace")))

    def _as_text(self, column: pl.Series) -> pl.Series:
        if self._annotation == "UUID" or self._extension == "arrow.uuid":
            return as_text(uuid_text(column))
        if pa.types.is_decimal(self._storage):
            # Arrow writes a zero of scale 10 as 0E-10.
            return as_text(decimal_text(column.str.replace(r"^0E.*", "0")))
        return as_text(column)

    @property
    def _annotation(self) -> str:
        return str(self.file.metadata.schema.column(self.leaf).logical_type.type)

    def _pieces(self, most_rows: int, most_characters: int | None) -> Iterator[pl.Series]:
        if self._storage.num_fields:
            raise NotTextError("lists or records")
        if self._annotation == "INTERVAL":
            raise NotTextError("lengths of time")
        # The numbers under other such types, as under pandas' periods, mean something else.
        if self._extension not in ("", "arrow.uuid", "arrow.json"):
            raise NotTextError(f"values of the type {self._extension}")
        try:
            for piece in self.file.pieces(self.leaf, most_rows):
                if pa.types.is_dictionary(piece.type):
                    yield _series(piece.dictionary, most_characters).gather(
                        pl.Series(piece.indices)
                    )
                else:
                    yield _series(piece, most_characters)
        except _DAMAGE:
            raise _damaged(self.file.name) from None


def _series(values: Any, most_characters: int | None) -> pl.Series:
    """By way of types that Polars is sure to take."""
    values = getattr(values, "storage", values)
    kind = values.type
    values.validate(full=True)  # Polars trusts Arrow's text to be UTF-8.
    if pa.types.is_timestamp(kind):
        return _timestamps(values)
    if pa.types.is_decimal(kind) or pa.types.is_float16(kind):
        values = values.cast(pa.string() if pa.types.is_decimal(kind) else pa.float32())
    series = pl.Series(values)
    if most_characters and series.dtype == pl.Binary:
        return series.bin.head(most_characters)
    if most_characters and series.dtype == pl.String:
        return series.str.head(most_characters)
    return series


def _timestamps(values: Any) -> pl.Series:
    """A date is the one on the clock of the column's own zone."""
    unit, zone = values.type.unit, values.type.tz
    ticks = pl.Series(values.view(pa.int64()))
    if offset := _OFFSET.fullmatch(zone or ""):  # Polars knows zones only by name.
        seconds = int(offset[1] + "1") * (3600 * int(offset[2]) + 60 * int(offset[3]))
        shift = seconds * {"ms": 10**3, "us": 10**6, "ns": 10**9}[unit]
        room = 2**63 - 1 - abs(shift)  # So that "infinity" does not wrap round.
        ticks, zone = ticks.clip(-room, room) + shift, None
    moments = ticks.cast(pl.Datetime(unit))
    try:
        return moments.dt.convert_time_zone(zone) if zone else moments
    except pl.exceptions.PolarsError:
        raise NotTextError(f"times in the unknown zone {zone[:40]!r}") from None
