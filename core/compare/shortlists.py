"""Each record's best few candidates. Keeping no more bounds memory at any threshold."""

from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.base.randomness import stream_bytes

NOBODY = np.iinfo(np.int32).max
_RANDOM_PAIRS_A_ROW, _FEWEST_RANDOM_PAIRS, _MOST_RANDOM_PAIRS = 50, 50_000, 400_000


class Pairs(NamedTuple):
    rows: Ints
    columns: Ints
    scores: Floats

    @classmethod
    def none(cls) -> "Pairs":
        return cls(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0))

    def take(self, which: Ints | Mask | slice) -> "Pairs":
        return Pairs(self.rows[which], self.columns[which], self.scores[which])

    def joined(self, others: "Pairs") -> "Pairs":
        rows, columns, scores = (np.append(*parts) for parts in zip(self, others, strict=True))
        return Pairs(rows, columns, scores)

    def codes(self) -> Ints:
        """One number for each pair of row and column."""
        return self.rows.astype(np.int64) << 32 | self.columns

    def distinct(self) -> "Pairs":
        """The first of each pair that repeats, in the same order."""
        return self.take(np.sort(np.unique(self.codes(), return_index=True)[1]))

    def best_of_each(self, scores: Floats) -> Ints:
        """Where the best by `scores` is, of each pair that repeats."""
        order = np.argsort(-scores, kind="stable")
        return order[np.unique(self.codes()[order], return_index=True)[1]]

    def best_beside(self, others: "Pairs", sizes: tuple[int, int]) -> Floats:
        """For each of `others`, the best score here of a pair with its row or its column."""
        best = np.full(len(others.rows), -np.inf)
        for size, own, theirs in zip(sizes, self[:2], others[:2], strict=True):
            of_record = np.full(size, -np.inf)
            np.maximum.at(of_record, own, self.scores)
            best = np.maximum(best, of_record[theirs])
        return best

    def ranked(self) -> "Pairs":
        """The total order: score descending, then row, then column."""
        return self.take(np.lexsort((self.columns, self.rows, -self.scores)))


def random_pairs(rows: Ints, columns: Ints) -> Pairs:
    """Always the same sample of the pairs of these, or all of them if they are few."""
    count = len(rows) * len(columns)
    wanted = _RANDOM_PAIRS_A_ROW * (len(rows) + len(columns))
    wanted = min(max(wanted, _FEWEST_RANDOM_PAIRS), _MOST_RANDOM_PAIRS)
    drawn: Ints = np.arange(min(count, wanted))
    if count > wanted:
        drawn = np.frombuffer(stream_bytes(b"", "random pairs", 8 * wanted), "<i8") % count
    left, right = np.divmod(drawn, max(1, len(columns)))
    return Pairs(rows[left], columns[right], np.zeros(len(drawn)))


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
        filled = filled[np.argsort(-self.scores.ravel()[filled], kind="stable")]
        rows = (filled // self.columns.shape[1]).astype(np.int32)
        return Pairs(rows, self.columns.ravel()[filled], self.scores.ravel()[filled])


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
