"""Data frames and Parquet files, of which only the columns that may be used are read whole."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Mask
from nearlink.core.errors import InputError
from nearlink.parties.tables import limits
from nearlink.parties.tables.formats.typed_text import NotTextError, as_text
from nearlink.parties.tables.memory import Budget
from nearlink.parties.tables.raw_table import IsKnown, Table

SAMPLE_ROWS = 2000
_MAY_BE_ID = re.compile(r"(?i)id$")


class TypedColumn(Protocol):
    """Both methods may raise NotTextError, and `text` an InputError."""

    @property
    def header(self) -> str: ...

    def text(self, rows: int) -> pl.Series:
        """The first `rows` cells."""

    def beginnings(self, rows_at_once: int) -> Iterator[pl.Series]:
        """Every cell, cut short, in pieces of up to so many rows."""


@dataclass(frozen=True)
class _FrameColumn:
    header: str
    values: pl.Series

    def text(self, rows: int) -> pl.Series:
        return as_text(self.values.head(rows))

    def beginnings(self, rows_at_once: int) -> Iterator[pl.Series]:
        for start in range(0, len(self.values), rows_at_once):
            piece = as_text(self.values.slice(start, rows_at_once))
            yield piece.str.head(limits.UNUSED_CELL_CHARACTERS)


def frame_columns(frame: pl.DataFrame) -> list[TypedColumn]:
    return [_FrameColumn(column.name, column) for column in frame]


def typed_table(
    name: str,
    columns: Sequence[TypedColumn],
    height: int,
    wanted: IsKnown,
    chosen: Collection[str],
    most_rows: int | None,
) -> Table:
    """A column that cannot be read is left out with a note, unless it was `chosen` by name."""
    limits.require_at_most(limits.MAX_ROWS, height, "rows", name)
    limits.require_at_most(limits.MAX_COLUMNS, len(columns), "columns", name)
    known = [wanted(column.header.strip()) for column in columns]
    Budget(name).require(height, sum(known))
    height = min(height, most_rows or height)
    headers: list[str] = []
    whole, samples, unread, notes, faults = [], {}, [], [], {}
    for column, is_wanted in zip(columns, known, strict=True):
        sample = None if is_wanted else _sample(column)
        try:
            if sample is None or _may_be_id(column, sample):
                whole.append(column.text(height).alias(str(len(headers))))
            else:
                samples[len(headers)] = sample
                unread.append(column)
            headers.append(column.header)
        except InputError as error:
            samples[len(headers)], faults[len(headers)] = pl.Series(dtype=pl.String), str(error)
            headers.append(column.header)
        except NotTextError as holds:
            cause = f"column {column.header!r} holds {holds}"
            if column.header.strip().casefold() in {header.casefold() for header in chosen}:
                raise InputError(f"{name}: the {cause}. Export it as text.") from None
            notes.append(f"The {cause}, so it is left out. To use it, export it as text.")
    if faults and not whole:
        raise InputError(next(iter(faults.values())))
    if not headers:
        raise InputError(f"{name} has no columns of text, numbers or dates. Export it again.")
    cells = pl.DataFrame(whole)
    rows = np.arange(len(cells)) + 1
    elsewhere = _filled_only_in(unread, cells) if unread and whole else None
    return Table(
        name,
        headers,
        cells,
        rows,
        notes,
        samples=samples,
        filled_elsewhere=elsewhere,
        faults=faults,
    )


def _sample(column: TypedColumn) -> pl.Series:
    with suppress(NotTextError):
        for piece in column.beginnings(SAMPLE_ROWS):
            return piece
    return pl.Series(dtype=pl.String)


def _may_be_id(column: TypedColumn, sample: pl.Series) -> bool:
    is_short = (sample.str.len_chars() < limits.UNUSED_CELL_CHARACTERS).all()
    is_unique = 0 < len(sample) == sample.n_unique()
    return bool(_MAY_BE_ID.search(column.header.strip())) and is_short and is_unique


def _filled_only_in(unread: list[TypedColumn], cells: pl.DataFrame) -> Mask:
    """Such a row is still a record, and so counts when records are numbered."""
    blank = cells.select(pl.all_horizontal(pl.all().str.contains(r"^\s*$"))).to_series().to_numpy()
    in_doubt = blank.copy()
    for column in unread:
        start = 0
        with suppress(NotTextError):
            pieces = column.beginnings(len(cells))
            while in_doubt[start:].any() and (piece := next(pieces, None)) is not None:
                empty = (piece.head(len(cells) - start).str.strip_chars() == "").to_numpy()
                in_doubt[start : start + len(empty)] &= empty
                start += len(empty)
    filled: Mask = blank & ~in_doubt
    return filled
