"""What is known about some people before any of their details are compared."""

from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.compare.pairs import Pairs


@dataclass(frozen=True, repr=False)
class Known:
    same: Ints
    """Decisions, as rows of a set, a person, a set and a person. They beat any score."""
    different: Ints
    earlier: list[Ints]
    """For each set, each person's earlier key, or -1. Empty in a first run."""
    settled: list[Mask]
    """Those whose details are as they were. Two of them are linked exactly if they were."""

    @classmethod
    def nothing(cls) -> "Known":
        return cls(np.zeros((0, 4), np.int64), np.zeros((0, 4), np.int64), [], [])

    def __bool__(self) -> bool:
        return bool(len(self.same) or len(self.different) or self.earlier)

    def decided(self, sides: tuple[int, int]) -> tuple[Pairs, Pairs]:
        """The pairs that are the same, and those that are different."""
        return _between(self.same, sides), _between(self.different, sides)

    def standing(self, sides: tuple[int, int]) -> Pairs:
        """The earlier links between settled people. Within one set, a chain of them."""
        if not self.earlier:
            return Pairs.none()
        a, b = (np.flatnonzero(self.settled[side] & (self.earlier[side] >= 0)) for side in sides)
        keys, other_keys = self.earlier[sides[0]][a], self.earlier[sides[1]][b]
        if sides[0] == sides[1]:
            order = np.argsort(keys, kind="stable")
            again = np.flatnonzero(np.diff(keys[order]) == 0)
            rows, columns = order[again], order[again + 1]
        else:
            _, rows, columns = np.intersect1d(keys, other_keys, return_indices=True)
        return Pairs(a[rows].astype(np.int32), b[columns].astype(np.int32), np.zeros(len(rows)))

    def leaning(
        self, pairs: Pairs, sides: tuple[int, int], threshold: float, margin: float
    ) -> Pairs:
        """The pairs in the same order, with scores that favour the earlier keys by `margin`."""
        if not self.earlier:
            return pairs
        one, other = self.earlier[sides[0]][pairs.rows], self.earlier[sides[1]][pairs.columns]
        both, same = (one >= 0) & (other >= 0), one == other
        settled = both & self.settled[sides[0]][pairs.rows] & self.settled[sides[1]][pairs.columns]
        scores = np.where(settled & same, np.maximum(pairs.scores, threshold), pairs.scores)
        scores = np.where(settled & ~same, -np.inf, scores + both * np.where(same, margin, -margin))
        return pairs._replace(scores=scores)


def _between(decisions: Ints, sides: tuple[int, int]) -> Pairs:
    either_way = np.vstack([decisions, decisions[:, [2, 3, 0, 1]]])
    own = either_way[(either_way[:, [0, 2]] == sides).all(axis=1)].astype(np.int32)
    own = own[own[:, 1] < own[:, 3]] if sides[0] == sides[1] else own
    return Pairs(own[:, 1], own[:, 3], np.zeros(len(own))).distinct()
