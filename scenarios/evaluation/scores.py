"""Links against the truth, overall and for each group. Nothing that a party runs may import this.

Any result and any truth are first read as who is one person with whom. Pairs are then counted.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.errors import InputError
from nearlink.scenarios.evaluation.clusterings import IdColumns, has_people, side_by_side
from nearlink.scenarios.reports.notebook import notebook_html

MAX_GROUPS = 200


@dataclass(frozen=True)
class Quality:
    correct: int
    false: int
    missed: int

    @property
    def precision(self) -> float:
        return _share(self.correct, self.correct + self.false, self.missed)

    @property
    def recall(self) -> float:
        return _share(self.correct, self.correct + self.missed, self.false)

    @property
    def f1(self) -> float:
        return _share(2 * self.correct, 2 * self.correct + self.errors, 0)

    @property
    def errors(self) -> int:
        return self.false + self.missed

    def as_dict(self) -> dict[str, float]:
        names = ("precision", "recall", "f1", "correct", "false", "missed")
        return {name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        return (
            f"precision {self.precision:.4f}  recall {self.recall:.4f}  f1 {self.f1:.4f}  "
            f"({self.correct:,} correct, {self.false:,} false, {self.missed:,} missed)"
        )


def _share(part: int, whole: int, other_errors: int) -> float:
    """Nothing out of nothing is perfect only if nothing else went wrong."""
    return part / whole if whole else float(not other_errors)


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
    rows, notes = side_by_side(found, truth, group)
    files = rows.partition_by("file", as_dict=True)
    overall, people, sure = _pairs(rows), None, None
    within = {}
    if len(files) > 1 and (has_people(found) or has_people(truth)):
        if has_people(truth):
            within = {str(name): _pairs(part) for (name,), part in files.items()}
            within = {name: part for name, part in within.items() if part.correct or part.errors}
        people = _people(rows, pl.lit(True))
        sure = _people(rows, pl.col("sure")) if "grade" in found else None
    groups = _by_group(rows) if group else {}
    notes += _if_none_correct(overall)
    return Evaluation(
        **vars(overall), people=people, sure=sure, within=within, by=groups, notes=notes
    )


def evaluate_rows(groups: ArrayLike, truth: Ints) -> Evaluation:
    """The same for row numbers, with -1 for none: `Linkage.groups` against `Population.truth`."""

    def as_ids(rows: ArrayLike) -> IdColumns:
        return {
            f"{side}_id": pl.Series(column).cast(pl.String).replace("-1", "").to_list()
            for side, column in zip(ascii_lowercase, np.asarray(rows, np.int64).T, strict=False)
        }

    return evaluate_columns(as_ids(groups), as_ids(truth))


def _if_none_correct(quality: Quality) -> tuple[str, ...]:
    if quality.false and quality.missed and not quality.correct:
        return ("No pair is correct. Check that the truth is for these files, in this order.",)
    return ()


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


def are_true(pairs: Ints, truth: Ints) -> Mask:
    """For each pair of row numbers, whether it is among the true pairs."""
    return np.isin((pairs[:, 0] << 32) + pairs[:, 1], (truth[:, 0] << 32) + truth[:, 1])


def best_threshold(pairs: Ints, scores: Floats, truth: Ints) -> tuple[float, Quality]:
    """The threshold that the truth would pick: the yardstick for baselines and for our own.

    Give greedy links, best first, from a low threshold. A higher one just cuts that list short.
    """
    if not len(pairs):
        return 1.0, Quality(0, 0, len(truth))
    correct = np.cumsum(are_true(pairs, truth))
    f1 = 2 * correct / (np.arange(1, len(pairs) + 1) + len(truth))
    last = int(np.argmax(np.where(np.append(np.diff(scores) < 0, True), f1, -1)))
    return float(scores[last]), _quality(int(correct[last]), last + 1, len(truth))
