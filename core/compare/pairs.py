"""Scored pairs of rows, as plain arrays."""

from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.base.randomness import stream_bytes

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

    def among(self, links: "Pairs") -> Mask:
        """Which of these are in `links`, where no row has two."""
        last = max(self.rows.max(initial=0), links.rows.max(initial=0))
        partners = np.full(last + 1, -1, np.int32)
        partners[links.rows] = links.columns
        found: Mask = partners[self.rows] == self.columns
        return found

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
