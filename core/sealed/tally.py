"""What the linkage unit keeps of a tile's shuffled scores."""

from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Shorts
from nearlink.core.base.compiled import compiled
from nearlink.core.sealed.sizes import BIN_BITS, BINS, BLANK, ONE

EDGES: Floats = ((np.arange(BINS) << BIN_BITS) + BLANK) / ONE
"""The lowest similarity in each bin."""


def bin_of(similarity: Floats | float) -> Ints:
    return np.clip(np.searchsorted(EDGES, similarity, "right") - 1, 0, BINS - 1)


@dataclass(frozen=True, repr=False)
class Tally:
    counts: Ints
    best_places: Ints
    best_scores: Ints
    blank_places: Ints

    @classmethod
    def of(cls, scores: Shorts, openings: int) -> "Tally":
        counts, blanks = _histogram(scores), np.flatnonzero(scores == BLANK)
        counts[0] -= len(blanks)
        last_bin = BINS - 1 - min(BINS - 1, int(np.searchsorted(np.cumsum(counts[::-1]), openings)))
        high = np.flatnonzero(scores >= max(BLANK + 1, (last_bin << BIN_BITS) + BLANK))
        best = high[np.argsort(-scores[high], kind="stable")[:openings]]
        return cls(counts, best, scores[best], blanks)

    @classmethod
    def from_bytes(cls, record: bytes) -> "Tally":
        numbers = np.frombuffer(record, ">i4").astype(np.int64)
        best = int(numbers[0])
        return cls(*np.split(numbers[1:], [BINS, BINS + best, BINS + 2 * best]))

    def to_bytes(self) -> bytes:
        parts = (self.counts, self.best_places, self.best_scores, self.blank_places)
        return np.concatenate([[len(self.best_places)], *parts]).astype(">i4").tobytes()


@compiled
def _histogram(scores: Shorts) -> Ints:
    # Most scores fall in a few bins, and four tables spare each count the wait for the last.
    counts = np.zeros((4, BINS), np.int64)
    for at in range(len(scores)):
        counts[np.uint64(at & 3), np.uint64((scores[at] - BLANK) >> BIN_BITS)] += 1
    total: Ints = counts[0] + counts[1] + counts[2] + counts[3]
    return total
