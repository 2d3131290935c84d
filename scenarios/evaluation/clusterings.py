"""A result and the truth, each given as pairs or as people, read as two groupings of the rows."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import polars as pl

from nearlink.core.errors import InputError

IdColumns: TypeAlias = Mapping[str, Sequence[str]]

_ROW = ["file", "id"]
_NO_GROUP = "(none)"


def has_people(columns: IdColumns) -> bool:
    return "id" in columns and "person" in columns


def side_by_side(
    found: IdColumns, truth: IdColumns, group: str | None
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """A line for each record: its `file`, `found` and `true` person, `sure` and `group`."""
    ours = _as_people(found, "The result", "grade" if "grade" in found else None)
    ours = ours.rename({"person": "found"}).with_columns(sure=pl.col("value") == "sure")
    theirs = _as_people(truth, "The truth file", group).rename({"person": "true", "value": "group"})
    if "file" not in ours.columns:
        ours = ours.with_columns(file=pl.lit("a"))
    if has_people(found) and ours.is_empty():
        raise InputError("The result has a header and no rows. Link the files again.")
    notes: tuple[str, ...] = ()
    in_truth = len(theirs)
    if "file" not in theirs.columns:
        if not has_people(found):
            raise InputError(
                "The truth doesn't say which file each id is in, so missed pairs cannot be "
                "counted from pairs alone. Evaluate the run's people.csv."
            )
        if ours["id"].is_duplicated().any():
            raise InputError(
                "Two files use the same ids. Give the truth a column `file`, with a, b and so on."
            )
        theirs = theirs.join(ours.select(_ROW), on="id")
    theirs = theirs.filter(pl.col("file").is_in(_files(found, ours)))
    rows = ours.join(theirs, on=_ROW, how="left" if has_people(found) else "full", coalesce=True)
    if has_people(found) and (unseen := in_truth - rows["true"].count()):
        notes += (
            f"The result lacks {unseen:,} of the truth's {in_truth:,} rows. They don't count.",
        )
    if has_people(truth) and (unknown := rows["true"].null_count()):
        if unknown == len(rows):
            raise InputError("The truth has none of the result's ids. Is it for these files?")
        if absent := sorted(set(rows["file"]) - set(rows.drop_nulls("true")["file"])):
            raise InputError(
                f"The truth has none of the ids of file {absent[0]}, so no link to it can be "
                "judged. Add them, or check that the truth is for these files."
            )
        notes += (
            f"The truth lacks {unknown:,} of the result's {len(rows):,} rows. They don't count.",
        )
        rows = rows.drop_nulls("true")
    elif not has_people(truth):
        if absent := sorted(set(_files(found, ours)) - set(_sides(truth))):
            raise InputError(f"The truth has no column {absent[0]}_id. Is it for these files?")
        if rows["file"].n_unique() == 1 and has_people(found):
            raise InputError("One file's people need a truth with the columns id and person.")
    alone = -1 - pl.int_range(pl.len())
    return rows.select(
        "file",
        pl.col("found", "true").fill_null(alone),
        pl.col("sure").fill_null(False),
        pl.col("group").replace("", None).fill_null(_NO_GROUP),
    ).sort("file", maintain_order=True), notes


def _sides(columns: IdColumns) -> list[str]:
    return sorted(name[0] for name in columns if re.fullmatch("[a-z]_id", name))


def _files(found: IdColumns, rows: pl.DataFrame) -> list[str]:
    return rows["file"].unique().to_list() if has_people(found) else _sides(found)


def _as_people(columns: IdColumns, what: str, value: str | None) -> pl.DataFrame:
    """`file` if it is known, `id`, `person` as a number or null, and the column `value`."""
    text = pl.DataFrame(dict(columns), dict.fromkeys(columns, pl.String))
    kept = pl.col(value) if value else pl.lit("")
    if not has_people(columns):
        if len(sides := _sides(columns)) < 2:
            raise InputError(f"{what} needs the columns a_id and b_id, or id and person.")
        lines = text.with_row_index("#")
        return _joined_up(
            pl.concat(
                lines.select(file=pl.lit(side), id=f"{side}_id", line="#", value=kept)
                for side in sides
            ).filter(pl.col("id") != "")
        )
    key = [name for name in _ROW if name in columns]
    person = pl.col("person").replace("", None).rank("dense").cast(pl.Int64)
    rows = text.select(*key, person=person, value=kept).unique(
        [*key, "person"], maintain_order=True
    )
    if len(twice := rows.filter(pl.struct(key).is_duplicated())):
        raise InputError(
            f"{what} gives the id {twice['id'][0][:60]!r} to two people. If they are in "
            "different files, add a column `file`, with a, b and so on."
        )
    return rows


def _joined_up(cells: pl.DataFrame) -> pl.DataFrame:
    """Records are one person if a chain of lines joins them."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = cells.unique(_ROW, keep="first", maintain_order=True).with_row_index("node")
    ends = cells.join(rows.select(*_ROW, "node"), on=_ROW).select(
        "node", first=pl.col("node").first().over("line")
    )
    graph = coo_array((np.ones(len(ends)), tuple(ends.to_numpy().T)), shape=(len(rows),) * 2)
    labels = connected_components(graph, directed=False)[1]
    return rows.select(*_ROW, "value", person=pl.Series(labels, dtype=pl.Int64))
