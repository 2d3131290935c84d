"""CSV output that is safe to open in a spreadsheet, and reading its ids back."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nearlink.core.cleaning.v1.values import replace_rare
from nearlink.core.errors import InputError
from nearlink.parties.storage.files import atomic_writer
from nearlink.parties.tables.ids import refuse_rounded_ids
from nearlink.parties.tables.reading import read_table

# Text that already has the guard gets another, so that taking one off is always right.
_FORMULA = r"'*(?:\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])"
_NEGATIVE_NUMBER = r"^-[0-9]+(\.[0-9]+)?$"
_ID_HEADER = re.compile(r"(?:([a-z]|link)[ _-]?)?(id|row)")


def write_csv(path: Path, columns: Mapping[str, Sequence[Any] | np.ndarray | pl.Series]) -> None:
    """For its owner alone. Text that a spreadsheet would run gets an apostrophe in front."""
    frame = pl.DataFrame(
        {"'" * bool(re.match(_FORMULA, name)) + name: pl.Series(v) for name, v in columns.items()}
    )
    guarded = [_guarded(column) for column in frame if column.dtype == pl.String]
    with atomic_writer(path, private=True) as file:
        frame.with_columns(guarded).write_csv(file)


def _guarded(text: pl.Series) -> pl.Series:
    """With null for an empty cell, which Polars would otherwise write in quotes."""
    rows = text.str.contains(f"^{_FORMULA}").arg_true()
    rows = rows.filter(~text.gather(rows).str.contains(_NEGATIVE_NUMBER))
    return text.set(text == "", None).scatter(rows, "'" + text.gather(rows))


def read_id_columns(path: Path) -> dict[str, list[str]]:
    return {name: column.to_list() for name, column in read_id_series(path).items()}


def read_id_series(path: Path) -> dict[str, pl.Series]:
    """Every column as text, with the guards taken off. "A ID" is given as "a_id"."""
    table = read_table(path, _is_id_header, every_column=True)
    columns: dict[str, pl.Series] = {}
    for index, header in enumerate(table.headers):
        name, values = header.lower(), table.column(index)
        if known := _ID_HEADER.fullmatch(name):
            name = "_".join(filter(None, known.groups()))
            refuse_rounded_ids(values, table)
        if name in columns:
            raise InputError(f"{path} has two columns named {header!r}. Remove one.")
        if name:
            columns[name] = unguarded(values)
    return columns


def unguarded(values: pl.Series) -> pl.Series:
    return replace_rare(values, f"^'({_FORMULA})", "$1")


def _is_id_header(cell: str) -> bool:
    return bool(_ID_HEADER.fullmatch(cell.strip().lower()))
