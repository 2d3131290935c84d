"""Links against the truth. Nothing that a party runs may import this."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.errors import InputError

IdColumns = Mapping[str, Sequence[str]]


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


def evaluate_ids(found: IdColumns, truth: IdColumns) -> Quality:
    """Pairwise: a group of three records is three pairs."""
    names, true_names = _id_names(found, "The pairs file"), _id_names(truth, "The truth file")
    if missing := [name for name in names if name not in true_names]:
        raise InputError(f"The truth file has no column {missing[0]}. Is it for these files?")
    return _compare(_id_pairs(found, names), _id_pairs(truth, names))


def _id_names(columns: IdColumns, what: str) -> list[str]:
    names = sorted(name for name in columns if re.fullmatch("[a-z]_id", name))
    if len(names) < 2:
        raise InputError(f"{what} needs the columns a_id and b_id.")
    return names


def _id_pairs(columns: IdColumns, names: list[str]) -> set[Hashable]:
    return {
        (sides, ids)
        for sides in combinations(names, 2)
        for ids in zip(columns[sides[0]], columns[sides[1]], strict=True)
        if all(ids)
    }


def _compare(found: set[Hashable], truth: set[Hashable]) -> Quality:
    correct = len(found & truth)
    return Quality(correct, len(found) - correct, len(truth) - correct)


def are_true(pairs: Ints, truth: Ints) -> Mask:
    """For each pair of row numbers, whether it is among the true pairs."""
    return np.isin((pairs[:, 0] << 32) + pairs[:, 1], (truth[:, 0] << 32) + truth[:, 1])


def evaluate_rows(pairs: ArrayLike, truth: Ints) -> Quality:
    """For two data sets: `Linkage.groups`, or what `match` returns, against `Population.truth`."""
    rows = np.nan_to_num(np.asarray(pairs)[:, :2], nan=-1).astype(np.int64)
    rows = rows[(rows >= 0).all(axis=1)]
    correct = int(are_true(rows, truth).sum())
    return Quality(correct, len(rows) - correct, len(truth) - correct)


def best_threshold(pairs: Ints, scores: Floats, truth: Ints) -> tuple[float, Quality]:
    """The threshold that the truth would pick: the yardstick for baselines and for our own.

    Give greedy links, best first, from a low threshold. A higher one just cuts that list short.
    """
    if not len(pairs):
        return 1.0, Quality(0, 0, len(truth))
    correct = np.cumsum(are_true(pairs, truth))
    f1 = 2 * correct / (np.arange(1, len(pairs) + 1) + len(truth))
    last = int(np.argmax(np.where(np.append(np.diff(scores) < 0, True), f1, -1)))
    return float(scores[last]), evaluate_rows(pairs[: last + 1], truth)
