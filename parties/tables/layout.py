"""Leaving out the rows that are not records."""

from dataclasses import replace

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints, Mask
from nearlink.parties.tables.raw_table import Table, name_rows

_TOTAL = r"(?i)^((grand|sub)[ -]?)?(totals?|sum|count|average)\b[\s\d:.,()]*(rows|records)?$"
_UNIT = (
    r"(?i)^([(\[].*[)\]]|[-=_+: ]+|years?|[dmy]{2,4}[-/.][dmy]{2,3}[-/.][dmy]{2,4}|deg(rees)?|°|)$"
)


def tidy(table: Table) -> Table:
    headers, notes = [header.strip() for header in table.headers], list(table.notes)
    if not table.cells.width:
        return replace(table, headers=headers)
    cells = table.cells.select(pl.all().str.strip_chars())
    keep = cells.select(pl.any_horizontal(pl.all() != "")).to_series().to_numpy().copy()
    held = [headers[index] for index in table.held]
    for what, found in _other_rows(cells, held, keep, table.rows).items():
        if (found := found & keep).any():
            notes.append(f"Left out {name_rows(table.rows[found])}: {what}.")
            keep &= ~found
    if table.filled_elsewhere is not None:
        keep |= table.filled_elsewhere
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
