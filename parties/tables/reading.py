"""Any supported file or data frame as a table of text, without the rows that are not records."""

import hashlib
import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.errors import InputError
from nearlink.parties.tables import limits
from nearlink.parties.tables.delimited import read_delimited
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.parties.tables.raw_table import IsKnown, Table, name_rows

Source: TypeAlias = Path | pl.DataFrame

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = {b"\x1f\x8b": "compressed", b"%PDF": "a PDF", b"SQLite format": "a database"}
_TOTAL = r"(?i)^((grand|sub)[ -]?)?(totals?|sum|count|average)\b[\s\d:.,()]*(rows|records)?$"
_UNIT = (
    r"(?i)^([(\[].*[)\]]|[-=_+: ]+|years?|[dmy]{2,4}[-/.][dmy]{2,3}[-/.][dmy]{2,4}|deg(rees)?|°|)$"
)


def read_table(
    source: Source,
    is_known: IsKnown,
    options: ReadOptions = DEFAULT_OPTIONS,
    most_rows: int | None = None,
    headerless: Mapping[int, Sequence[str]] | None = None,
    verbatim: bool = False,
) -> Table:
    """With `most_rows`, a text file is read no further. `verbatim` keeps every row and space."""
    finish = _within_limits if verbatim else _tidy
    if isinstance(source, pl.DataFrame):
        return finish(_from_frame(source, "The data frame"))
    name, content = str(source), read_file(source, limits.MAX_FILE_BYTES)
    for signature, kind in _OTHER_FORMATS.items():
        if content.startswith(signature):
            raise InputError(f"{name} is {kind}. Give a CSV, Excel or Parquet file.")
    if content.startswith(b"PAR1"):
        table = _from_frame(_read_parquet(content, name), name)
    elif content.startswith(_WORKBOOK_SIGNATURES):
        from nearlink.parties.tables.workbook import read_workbook

        table = read_workbook(content, name, is_known, options.sheet)
    else:
        table = read_delimited(
            content, name, is_known, options.encoding, most_rows, headerless, verbatim
        )
    table = replace(table, digest=hashlib.sha256(content).digest())
    del content
    return finish(table)


def read_file(path: Path, most_bytes: int) -> bytes:
    try:
        limits.require_at_most(most_bytes, path.stat().st_size, "bytes", str(path))
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None


def _read_parquet(content: bytes, name: str) -> pl.DataFrame:
    try:
        count = pl.scan_parquet(io.BytesIO(content)).select(pl.len()).collect().item()
        limits.require_at_most(limits.MAX_ROWS, count, "rows", name)
        return pl.read_parquet(io.BytesIO(content))
    except (pl.exceptions.PolarsError, OSError):
        raise InputError(f"{name} is a damaged Parquet file. Export it again.") from None


def _from_frame(frame: pl.DataFrame, name: str) -> Table:
    limits.require_at_most(limits.MAX_ROWS, frame.height, "rows", name)
    limits.require_at_most(limits.MAX_COLUMNS, frame.width, "columns", name)
    columns = [_as_text(column) for column in frame if _is_scalar(column)]
    if not columns:
        raise InputError(f"{name} has no columns of text, numbers or dates. Export it again.")
    cells = pl.DataFrame(columns)
    return Table(name, cells.columns, cells, np.arange(len(cells)) + 1)


def _is_scalar(column: pl.Series) -> bool:
    return not column.dtype.is_nested() and column.dtype not in (pl.Object, pl.Binary, pl.Duration)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        # A column of whole numbers turns into floats when it has a gap.
        column = column.fill_nan(None)
        if ((column == column.round()) & (column.abs() < 2**53)).all():
            column = column.cast(pl.Int64)
    return column.cast(pl.String).fill_null("")


def _within_limits(table: Table) -> Table:
    for column in table.cells:
        for index in (column.str.len_chars() > limits.MAX_CELL_CHARACTERS).arg_true().head(1):
            where = f"{table.name}, row {table.rows[index]},"
            raise limits.past_limit(limits.MAX_CELL_CHARACTERS, "characters a cell", where)
    return table


def _tidy(table: Table) -> Table:
    headers, notes = [header.strip() for header in table.headers], list(table.notes)
    cells = _within_limits(table).cells.select(pl.all().str.strip_chars())
    keep = cells.select(pl.any_horizontal(pl.all() != "")).to_series().to_numpy().copy()
    for what, found in _other_rows(cells, headers, keep, table.rows).items():
        if (found := found & keep).any():
            notes.append(f"Left out {name_rows(table.rows[found])}: {what}.")
            keep &= ~found
    if not keep.all():
        cells = cells.filter(keep)
    return replace(table, headers=headers, cells=cells, rows=table.rows[keep], notes=notes)


def _other_rows(
    cells: pl.DataFrame, headers: list[str], filled: Mask, rows: Ints
) -> dict[str, Mask]:
    """Rows that are part of the layout, by what they are."""
    repeats = [
        pl.nth(index).str.strip_prefix("\ufeff") == header for index, header in enumerate(headers)
    ]
    repeated = cells.select(pl.all_horizontal(repeats)).to_series().to_numpy()
    units, totals = np.zeros((2, len(cells)), bool)
    for first in np.flatnonzero(filled)[:1]:
        units[first] = pl.Series(cells.row(first)).str.contains(_UNIT).all()
    labelled = cells.select(
        pl.any_horizontal(pl.nth(range(min(2, cells.width))).str.contains(_TOTAL))
    )
    candidates = labelled.to_series().arg_true()
    words = pl.sum_horizontal(pl.all().str.contains(r"\p{L}|\d[-/.]\d+[-/.]\d"))
    first_filled = pl.coalesce(pl.all().replace("", None))
    is_total = (words == 1) & first_filled.str.contains(_TOTAL)
    if len(candidates):
        totals[candidates.to_numpy()] = cells[candidates].select(is_total).to_series().to_numpy()
    return {
        "the header again": repeated,
        "units or a rule": units,
        "a total": totals,
        "text below the table": _footer(cells, filled, rows),
    }


def _footer(cells: pl.DataFrame, filled: Mask, rows: Ints) -> Mask:
    """Words after the last empty row, in the first column alone."""
    footer, indexes = np.zeros(len(cells), bool), np.flatnonzero(filled)
    gaps = np.flatnonzero(np.diff(rows[indexes]) > 1)
    if len(gaps) and cells.width > 2:
        start = int(indexes[gaps[-1] + 1])
        is_remark = (pl.nth(0).str.contains(r"^$|\s")) & pl.all_horizontal(
            pl.nth(range(1, cells.width)) == ""
        )
        footer[start:] = cells[start:].select(is_remark.all()).item()
    return footer
