"""Any supported file or data frame as a table of text, without the rows that are not records."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import polars as pl

from nearlink.core.errors import InputError
from nearlink.parties.tables import limits
from nearlink.parties.tables.formats.delimited import WINDOWS, read_delimited
from nearlink.parties.tables.formats.statistics import kind_of_statistics, statistics_columns
from nearlink.parties.tables.formats.typed_table import frame_columns, typed_table
from nearlink.parties.tables.layout import tidy
from nearlink.parties.tables.memory import spare_address_space
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.parties.tables.raw_table import IsKnown, Table

Source: TypeAlias = Path | pl.DataFrame

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = {b"\x1f\x8b": "compressed", b"%PDF": "a PDF", b"SQLite format": "a database"}
_ACCENTS_ALONE = "[\u00c0-\u00ff]{4}|[\u00a1-\u00ff]{6}"


def read_table(
    source: Source,
    is_known: IsKnown,
    options: ReadOptions = DEFAULT_OPTIONS,
    most_rows: int | None = None,
    headerless: Mapping[int, Sequence[str]] | None = None,
    verbatim: bool = False,
    every_column: bool = False,
) -> Table:
    """`verbatim` keeps every row and space.

    Rows past `most_rows` may go unread. So may columns that are not known, but for `every_column`.
    """
    wanted = (lambda _: True) if every_column else is_known
    typed = partial(
        typed_table, wanted=wanted, chosen=options.columns.values(), most_rows=most_rows
    )
    if isinstance(source, pl.DataFrame):
        table = typed("The data frame", frame_columns(source), len(source))
    else:
        name, content = str(source), limits.read_file(source, limits.MAX_FILE_BYTES)
        for signature, kind in _OTHER_FORMATS.items():
            if content.startswith(signature):
                raise InputError(
                    f"{name} is {kind}. Give a CSV, Excel, Parquet, SAS, Stata or SPSS file."
                )
        if content.startswith(b"PAR1"):
            spare_address_space()
            from nearlink.parties.tables.formats.parquet import parquet_columns

            table = typed(name, *parquet_columns(content, name))
        elif kind_of_statistics(content):
            with statistics_columns(
                content, source, wanted, options.encoding, most_rows
            ) as columns:
                table = typed(name, *columns)
        elif content.startswith(_WORKBOOK_SIGNATURES):
            from nearlink.parties.tables.formats.workbook import read_workbook

            table = read_workbook(content, name, is_known, options.sheet)
        else:
            table = read_delimited(
                content, name, is_known, options.encoding, most_rows, headerless, verbatim
            )
        if most_rows is None:
            table = replace(table, digest=hashlib.sha256(content).digest())
        del content
    table = _with_faults(table, wanted, options)
    return table if verbatim else tidy(table)


def _with_faults(table: Table, is_known: IsKnown, options: ReadOptions) -> Table:
    """Cells that cannot be right. They stop a run only if it uses their column."""
    faults = dict(table.faults)
    for index, column in zip(table.held, table.cells, strict=True):
        if not is_known(table.headers[index].strip()):
            continue
        # Bytes are quicker to count than characters, and never fewer.
        if (column.str.len_bytes() > limits.MAX_CELL_CHARACTERS).any():
            for at in (column.str.len_chars() > limits.MAX_CELL_CHARACTERS).arg_true().head(1):
                where = f"{table.name}, row {table.rows[at]},"
                error = limits.past_limit(limits.MAX_CELL_CHARACTERS, "characters a cell", where)
                faults[index] = str(error)
        if table.encoding == WINDOWS and not options.encoding:
            for at in column.str.contains(_ACCENTS_ALONE).arg_true().head(1):
                faults[index] = (
                    f"{table.name}, row {table.rows[at]}, is no word in {WINDOWS}. Save the file "
                    "as UTF-8 CSV, or give its encoding, as in --encoding cp1251."
                )
    return replace(table, faults=faults)
