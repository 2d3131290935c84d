"""Excel and OpenDocument workbooks."""

import json
import os
import subprocess
import sys
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np
import polars as pl

from nearlink.core.errors import InputError
from nearlink.parties.tables import limits
from nearlink.parties.tables.formats import sheet_reader
from nearlink.parties.tables.memory import Budget
from nearlink.parties.tables.raw_table import (
    HEADER_SEARCH_ROWS,
    IsKnown,
    Table,
    find_header,
    name_rows,
)

_READER = (sys.executable, "-P", "-m", sheet_reader.__name__)
_LEAN = {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system", "RUST_BACKTRACE": "0"}


def read_workbook(content: bytes, name: str, is_known: IsKnown, sheet: str | None) -> Table:
    known: dict[str, int] = {}
    best, budget = None, Budget(name)
    with closing(_sheets(content, name, sheet, budget)) as sheets:
        for title, cells in sheets:
            (count, filled), index = find_header(cells.head(HEADER_SEARCH_ROWS).rows(), is_known)
            if filled:
                if count > max(known.values(), default=-1):
                    best = cells, index
                known[title] = count
    if best is None:
        raise InputError(f"{name} is empty. Export it again, with a header and the records.")
    most = max(known.values())
    likely = [title for title, count in known.items() if count >= min(most, 2)]
    if len(likely) > 1:
        listed = ", ".join(map(repr, likely))
        raise InputError(f"{name} has records on several sheets. Give --sheet one of {listed}.")
    cells, index = best
    rows = np.arange(index + 1, len(cells)) + 1
    table = _without_strays(Table(name, list(cells.row(index)), cells[index + 1 :], rows))
    text_bytes = int(table.cells.estimated_size())
    budget.require(len(table.cells), most, table.cells.width - most, text_bytes)
    return table


def _without_strays(table: Table) -> Table:
    """A row with cells only to the right of every header is no record."""
    width = max(index for index, header in enumerate(table.headers, 1) if header.strip())
    within = pl.any_horizontal(pl.nth(range(width)) != "")
    marks = table.cells.select(within=within, stray=pl.any_horizontal(pl.all() != "") & ~within)
    stray = marks["stray"].to_numpy()
    if not stray.any():
        return table
    note = f"Left out {name_rows(table.rows[stray])}: cells beside the table."
    keep = marks["within"].to_numpy()
    return replace(table, cells=table.cells.filter(keep), rows=table.rows[keep], notes=[note])


def _sheets(
    content: bytes, name: str, sheet: str | None, budget: Budget
) -> Generator[tuple[str, pl.DataFrame], None, None]:
    allowed = limits.WORKBOOK_BASE_BYTES + limits.WORKBOOK_GROWTH * len(content)
    allowed = int(min(allowed, max(budget.free, limits.WORKBOOK_BASE_BYTES)))
    pipe, env = subprocess.PIPE, os.environ | _LEAN
    with subprocess.Popen(
        _READER, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env
    ) as reader:
        assert reader.stdin and reader.stdout
        try:
            with suppress(BrokenPipeError), reader.stdin:
                reader.stdin.writelines([json.dumps([allowed, sheet]).encode(), b"\n", content])
            if not (line := reader.stdout.readline()):
                raise _failure(reader.wait(), name, None)
            titles = json.loads(line)
            if not (wanted := sheet_reader.wanted_titles(titles, sheet)):
                listed = ", ".join(map(repr, titles))
                raise InputError(f"{name} has no sheet {sheet!r}. Give --sheet one of {listed}.")
            for title in wanted:
                size = int(reader.stdout.readline() or 0)
                budget.require(text_bytes=size)
                if not size or len(stream := reader.stdout.read(size)) < size:
                    raise _failure(reader.wait(), name, title, several=len(wanted) > 1)
                yield title, pl.read_ipc_stream(stream).fill_null("")
        finally:
            reader.kill()


def _failure(status: int, name: str, title: str | None, *, several: bool = False) -> InputError:
    if status == sheet_reader.DAMAGED:
        return InputError(
            f"{name} is damaged, has a password, or is an archive and not a workbook. "
            "Unpack it, or save it again as .xlsx or CSV."
        )
    return InputError(
        f"{name}{f', sheet {title!r},' if title else ''} is past the limit of memory for a "
        "workbook of its size. Look for a stray cell far from the table (Ctrl+End goes to it), "
        "or a long text in many cells. Copy only what is to be linked into a new file"
        f"{', or choose another sheet with --sheet' * several}."
    )
