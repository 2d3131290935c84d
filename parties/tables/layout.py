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
_SIGN_OFF = (
    r"(?i)^\W*(?:(?:report|extract|data|file|query|date)\s+)?(?:"
    r"(?:run|prepared|generated|created|printed|produced|exported|extracted|signed(?: off)?"
    r"|approved|checked|reviewed|requested|compiled|authori[sz]ed)(?:\s+(?:by|on|at|date|time)\b|:)"
    r"|(?:source|notes?|author|user|filters?|signature|date):|end of (?:report|file|data|list)\b"
    r"|page \d+(?: of \d+)?$|\d[\d,]* (?:rows?|records?)\b|(?:row|record) count\b|confidential\b)"
)
_FILLED = pl.sum_horizontal(pl.all() != "")
_ROWS_JUDGED, _LONGEST_FOOTER = 200, 20


def tidy(table: Table) -> Table:
    headers, notes = [header.strip() for header in table.headers], list(table.notes)
    if not table.cells.width:
        return replace(table, headers=headers)
    cells = table.cells if table.trimmed else table.cells.select(pl.all().str.strip_chars())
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
    repeated, units, totals = np.zeros((3, len(cells)), bool)
    alike = np.flatnonzero(cells.to_series().str.ends_with(headers[0]))
    repeated[alike] = cells[alike].select(pl.all_horizontal(repeats)).to_series().to_numpy()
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
    """The last rows, from one that signs a report off, or from an empty row that notes follow."""
    footer, indexes = np.zeros(len(cells), bool), np.flatnonzero(filled)
    if cells.width <= 2 or len(indexes) < 2:
        return footer
    body = cells[indexes[:_ROWS_JUDGED]]
    usual = float(np.median(body.select(_FILLED).to_series().to_numpy()))
    has_ids = 2 * body.to_series().str.contains(r"\d").sum() >= len(body)
    label = pl.coalesce(pl.all().replace("", None))
    signs_off = label.str.contains(_SIGN_OFF) & ((usual > _FILLED) | has_ids)
    # With no digit, words in the column of ids are nobody's id.
    no_id = pl.nth(0).str.contains(r"^\p{L}\D*$") & has_ids & (usual + 1 >= 2 * _FILLED)
    alone = pl.nth(0).str.contains(r"\s") & (_FILLED == 1)
    is_note = signs_off | no_id | alone
    gaps = indexes[1:][np.diff(rows[indexes]) > 1]
    last = indexes[1:][-_LONGEST_FOOTER:]
    signed = last[cells[last].select(signs_off).to_series().to_numpy()]
    for start in sorted({*gaps[-1:], *gaps[gaps >= last[0]], *signed}):
        if cells[indexes[indexes >= start]].select(is_note.all()).item():
            footer[start:] = True
            break
    return footer
