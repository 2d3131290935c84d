"""Each record's best few candidates. Keeping no more bounds memory at any threshold."""

from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.compare.pairs import Pairs

NOBODY = np.iinfo(np.int32).max
PLACES = 8
"""How many candidates a record usually keeps."""


class Shortlists(NamedTuple):
    """One row a record, best first. A free place holds NOBODY at the lowest score wanted."""

    columns: Ints
    scores: Floats

    @classmethod
    def empty(cls, records: int, places: int, floor: float) -> "Shortlists":
        shape = (records, places)
        return cls(np.full(shape, NOBODY, np.int32), np.full(shape, floor, np.float64))

    def pairs(self) -> Pairs:
        """Ranked. The lists are in order already, so one stable sort does it."""
        filled = np.flatnonzero(self.columns.ravel() != NOBODY)
        filled = filled[_best_first(self.scores.ravel()[filled])]
        rows = (filled // self.columns.shape[1]).astype(np.int32)
        return Pairs(rows, self.columns.ravel()[filled], self.scores.ravel()[filled])


def _best_first(scores: Floats) -> Ints:
    """A stable order of similarities. Sorting integers is many times quicker than finding an
    order, so each place is packed below its rounded score, and the exact sort has little left.
    """
    bits = len(scores).bit_length()
    keys = ((1 - scores) * 2.0 ** (60 - bits)).astype(np.int64) << bits | np.arange(len(scores))
    keys.sort()
    order = keys & (1 << bits) - 1
    return order[np.argsort(-scores[order], kind="stable")]


@inlined
def offer(lists: Shortlists, row: int, column: int, score: float) -> None:
    """Put a candidate in its place, unless it is too weak or is there already."""
    columns, scores = lists
    place = places = columns.shape[1]
    while place and (
        score > scores[row, place - 1]
        or (score == scores[row, place - 1] and column < columns[row, place - 1])
    ):
        place -= 1
    if place == places or (place and columns[row, place - 1] == column):
        return
    for later in range(places - 1, place, -1):
        columns[row, later], scores[row, later] = columns[row, later - 1], scores[row, later - 1]
    columns[row, place], scores[row, place] = column, score


@compiled
def merge(lists: Shortlists, others: Shortlists) -> None:
    for row in range(len(others.columns)):
        for place in range(others.columns.shape[1]):
            offer(lists, row, others.columns[row, place], others.scores[row, place])
