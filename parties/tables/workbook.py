"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile

import fastexcel
import numpy as np
import polars as pl

from nearlink.core.errors import InputError
from nearlink.parties.tables import limits
from nearlink.parties.tables.raw_table import HEADER_SEARCH_ROWS, IsKnown, Table, find_header

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_workbook(content: bytes, name: str, is_known: IsKnown, sheet: str | None) -> Table:
    try:
        if content.startswith(b"PK"):
            _refuse_huge_sheets(content, name)
        book = fastexcel.read_excel(content)
        titles = [t for t in book.sheet_names if sheet is None or t.lower() == sheet.lower()]
        sheets = {title: _read_sheet(book, title, name, is_known) for title in titles}
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise InputError(
            f"{name} is damaged, has a password, or is an archive and not a workbook. "
            "Unpack it, or save it again as .xlsx or CSV."
        ) from None
    if not sheets:
        listed = ", ".join(map(repr, book.sheet_names))
        raise InputError(f"{name} has no sheet {sheet!r}. Give --sheet one of {listed}.")
    filled = {title: found for title, found in sheets.items() if found}
    if not filled:
        raise InputError(f"{name} is empty. Export it again, with a header and the records.")
    most = max(known for known, _ in filled.values())
    likely = [title for title, (known, _) in filled.items() if known >= min(most, 2)]
    if len(likely) > 1:
        listed = ", ".join(map(repr, likely))
        raise InputError(f"{name} has records on several sheets. Give --sheet one of {listed}.")
    return filled[likely[0]][1]


def _refuse_huge_sheets(content: bytes, name: str) -> None:
    """A small file can unpack to a large one, or have a stray cell in its far corner."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.require_at_most(limits.MAX_FILE_BYTES, unpacked, "bytes unpacked", name)
        for member in archive.namelist():
            if not member.startswith("xl/worksheets/"):
                continue
            with archive.open(member) as part:
                corner = _LAST_CELL.search(part.read(4096))
            if corner:
                width = sum((c - 64) * 26**place for place, c in enumerate(reversed(corner[1])))
                cells = width * int(corner[2])
                limits.require_at_most(limits.MAX_SHEET_CELLS, cells, "cells a sheet", name)


def _read_sheet(
    book: fastexcel.ExcelReader, title: str, name: str, is_known: IsKnown
) -> tuple[int, Table] | None:
    """How many of the sheet's headers are known, and its table."""
    sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
    cells: pl.DataFrame = sheet.to_polars().fill_null("")
    (known, filled), index = find_header(cells.head(HEADER_SEARCH_ROWS).rows(), is_known)
    if not filled:
        return None
    rows = np.arange(index + 1, len(cells)) + 1
    return known, Table(name, list(cells.row(index)), cells[index + 1 :], rows)
