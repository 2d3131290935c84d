"""CSV output that is safe to open in a spreadsheet, and reading its ids back."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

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
    text = pl.col(pl.String)
    runs = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_NEGATIVE_NUMBER)
    guarded = pl.when(runs).then(text.str.replace("^", "'")).when(text != "").then(text)
    with atomic_writer(path, private=True) as file:
        frame.with_columns(guarded).write_csv(file)


def read_id_columns(path: Path) -> dict[str, list[str]]:
    """Every column as text, with the guards taken off. "A ID" is given as "a_id"."""
    table = read_table(path, _is_id_header, every_column=True)
    columns: dict[str, list[str]] = {}
    for index, header in enumerate(table.headers):
        name, values = header.lower(), table.column(index)
        if known := _ID_HEADER.fullmatch(name):
            name = "_".join(filter(None, known.groups()))
            refuse_rounded_ids(values, table)
        if name in columns:
            raise InputError(f"{path} has two columns named {header!r}. Remove one.")
        if name:
            columns[name] = unguarded(values).to_list()
    return columns


def unguarded(values: pl.Series) -> pl.Series:
    return values.str.replace(f"^'({_FORMULA})", "$1")


def _is_id_header(cell: str) -> bool:
    return bool(_ID_HEADER.fullmatch(cell.strip().lower()))
