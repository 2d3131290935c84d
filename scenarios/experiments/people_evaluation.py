"""Linked pairs or person keys against either kind of truth, overall and for each group."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from nearlink.core.errors import InputError
from nearlink.scenarios.experiments.evaluation import IdColumns, Quality, evaluate_ids
from nearlink.scenarios.reports.notebook import notebook_html

MAX_GROUPS = 200
_ROW = ["file", "id"]
_NO_GROUP = "(none)"


@dataclass(frozen=True, repr=False)
class Evaluation(Quality):
    """Its own counts are pairs of rows in different files or, with one file, in that file."""

    people: Quality | None = None
    """Each link counts once, however many rows its person has."""
    sure: Quality | None = None
    """The same, for the links that are graded sure."""
    within: Mapping[str, Quality] = field(default_factory=dict)
    """For each file that repeats people, the pairs of its own rows."""
    by: Mapping[str, Quality] = field(default_factory=dict)
    """For each group, the pairs that have a row in it."""
    notes: tuple[str, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        single = {"people": self.people, "sure": self.sure}
        several = {"within": self.within, "by": self.by}
        return (
            super().as_dict()
            | {name: part.as_dict() for name, part in single.items() if part}
            | {
                n: {k: v.as_dict() for k, v in parts.items()}
                for n, parts in several.items()
                if parts
            }
        )

    def _parts(self) -> dict[str, Quality]:
        parts = {"People linked": self.people, "Graded sure": self.sure}
        parts |= {f"Pairs within {file}": part for file, part in self.within.items()}
        parts |= {f"Group {group!r}": part for group, part in self.by.items()}
        return {name: part for name, part in parts.items() if part}

    def __str__(self) -> str:
        own = Quality(self.correct, self.false, self.missed)
        if not (parts := self._parts()):
            return str(own)
        parts = {"Pairs of rows": own} | parts
        width = max(map(len, parts))
        return "\n".join(f"{name:<{width}}  {part}" for name, part in parts.items())

    def __repr__(self) -> str:
        return f"<Evaluation: {Quality(self.correct, self.false, self.missed)}>"

    def _repr_html_(self) -> str:
        parts = {"Pairs of rows": self} | self._parts()
        table = pl.DataFrame([{"": name} | Quality.as_dict(part) for name, part in parts.items()])
        return notebook_html(self.notes, table, len(table))


def evaluate_columns(found: IdColumns, truth: IdColumns, by: str | None = None) -> Evaluation:
    """Each is pairs (a_id, b_id, ...) or people (id, person, and perhaps file)."""
    if by is not None and by.lower() not in truth:
        raise InputError(f"The truth has no column {by!r} for --by. It has {', '.join(truth)}.")
    group = by and by.lower()
    if not _has_people(found) and not _has_people(truth):
        overall = evaluate_ids(found, truth)
        groups = _by_group(_rows(found, truth, group)[0]) if group else {}
        return Evaluation(**vars(overall), by=groups, notes=_if_none_correct(overall))
    rows, notes = _rows(found, truth, group)
    files = rows.partition_by("file", as_dict=True)
    overall, people, sure = _pairs(rows), None, None
    within = {}
    if len(files) > 1:
        if _has_people(truth):
            within = {str(name): _pairs(part) for (name,), part in files.items()}
            within = {name: part for name, part in within.items() if part.correct or part.errors}
        people = _people(rows, pl.lit(True))
        sure = _people(rows, pl.col("sure")) if "grade" in found else None
    groups = _by_group(rows) if group else {}
    notes += _if_none_correct(overall)
    return Evaluation(
        **vars(overall), people=people, sure=sure, within=within, by=groups, notes=notes
    )


def _if_none_correct(quality: Quality) -> tuple[str, ...]:
    if quality.false and quality.missed and not quality.correct:
        return ("No pair is correct. Check that the truth is for these files, in this order.",)
    return ()


def _has_people(columns: IdColumns) -> bool:
    return "id" in columns and "person" in columns


def _rows(
    found: IdColumns, truth: IdColumns, group: str | None
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """A line for each record: its `file`, `found` and `true` person, `sure` and `group`."""
    ours = _as_people(found, "The result", "grade" if "grade" in found else None)
    ours = ours.rename({"person": "found"}).with_columns(sure=pl.col("value") == "sure")
    theirs = _as_people(truth, "The truth file", group).rename({"person": "true", "value": "group"})
    if "file" not in ours.columns:
        ours = ours.with_columns(file=pl.lit("a"))
    if _has_people(found) and ours.is_empty():
        raise InputError("The result has a header and no rows. Link the files again.")
    notes: tuple[str, ...] = ()
    in_truth = len(theirs)
    if "file" not in theirs.columns:
        if not _has_people(found):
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
    rows = ours.join(theirs, on=_ROW, how="left" if _has_people(found) else "full", coalesce=True)
    if _has_people(found) and (unseen := in_truth - rows["true"].count()):
        notes += (
            f"The result lacks {unseen:,} of the truth's {in_truth:,} rows. They don't count.",
        )
    if _has_people(truth) and (unknown := rows["true"].null_count()):
        if unknown == len(rows):
            raise InputError("The truth has none of the result's ids. Is it for these files?")
        notes += (
            f"The truth lacks {unknown:,} of the result's {len(rows):,} rows. They don't count.",
        )
        rows = rows.drop_nulls("true")
    elif not _has_people(truth):
        if absent := sorted(set(rows["file"]) - set(_sides(truth))):
            raise InputError(f"The truth has no column {absent[0]}_id. Is it for these files?")
        if rows["file"].n_unique() == 1 and _has_people(found):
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
    return rows["file"].unique().to_list() if _has_people(found) else _sides(found)


def _as_people(columns: IdColumns, what: str, value: str | None) -> pl.DataFrame:
    """`file` if it is known, `id`, `person` as a number or null, and the column `value`."""
    text = pl.DataFrame(dict(columns), dict.fromkeys(columns, pl.String))
    kept = pl.col(value) if value else pl.lit("")
    if not _has_people(columns):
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


def _partners(rows: pl.DataFrame, *same: str) -> pl.DataFrame:
    """For each row, how many rows it is paired with: rightly, by us, and in truth."""
    several_files = rows["file"].n_unique() > 1

    def count(*person: str) -> pl.Expr:
        own = pl.len().over(*person, *same, "file") if several_files else 1
        return (pl.len().over(*person, *same) - own).cast(pl.Int64)

    return rows.select(right=count("found", "true"), found=count("found"), true=count("true"))


def _quality(right: int, found: int, true: int) -> Quality:
    return Quality(right, found - right, true - right)


def _pairs(rows: pl.DataFrame) -> Quality:
    return _quality(*(ends // 2 for ends in _partners(rows).sum().row(0)))


def _by_group(rows: pl.DataFrame) -> dict[str, Quality]:
    if (count := rows["group"].n_unique()) > MAX_GROUPS:
        raise InputError(f"--by has {count:,} groups. Choose a column with {MAX_GROUPS} or fewer.")
    # A pair with both of its rows in one group is met twice, and counts once.
    doubled = _partners(rows) * 2 - _partners(rows, "group")
    totals = doubled.with_columns(rows["group"]).group_by("group").sum().sort("group")
    return {name: _quality(*(n // 2 for n in sums)) for name, *sums in totals.rows() if any(sums)}


def _people(rows: pl.DataFrame, counted: pl.Expr) -> Quality:
    """A key in two files is a link. It is right if it mostly holds the same person in both."""

    def across(table: pl.DataFrame, key: str) -> pl.DataFrame:
        return table.join(table, on=key).filter(pl.col("file") < pl.col("file_right"))

    main = pl.col("true").mode().min()
    links = across(rows.filter(counted).group_by("found", "file").agg(main), "found")
    right = links.filter(pl.col("true") == pl.col("true_right"))
    found = right.n_unique(["true", "file", "file_right"]) if len(right) else 0
    shared = len(across(rows.select("true", "file").unique(), "true"))
    return Quality(found, len(links) - len(right), shared - found)
