"""Choosing the threshold from the scores alone.

When greedy matching has taken a record, its scores against the records that are still free are
runners-up: almost surely other people. Their rate at each score tells how many of the links at
that score are chance too. Two records of one file are also other people, and they stand in for
the runners-up while there are few links, as when the files share nobody.
"""

from collections.abc import Sequence

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.linkage.candidates import Scale, Within

_STEPS = 400
_SMOOTHING_STEPS = 4
_NEARBY_STEPS = 61
# Pairs within the files count as much as this share of the pairs between two large files.
_WITHIN_WEIGHT = 0.02
# F1 peaks a little below the score at which half the links are false.
_COST_OF_FALSE_LINK = 0.9
# Small files have too few strangers to show how high chance can reach, so we assume this many
# more at the lowest score, thinning out by a factor of e every so many steps.
_ASSUMED_STRANGERS, _ASSUMED_STEPS = 250, 47


class ErrorCurve:
    """How many links there are at each threshold, and how many of them are likely false."""

    def __init__(
        self, ranked: Pairs, taken: Mask, within: tuple[Within, Within], scale: Scale
    ) -> None:
        self._thresholds = np.linspace(scale.sure, scale.stranger, _STEPS)
        self._links = self._at_or_above(ranked.scores[taken])
        row_gone, column_gone = (_taken_earlier(ends, taken) for ends in ranked[:2])
        runners_up = (row_gone & ~column_gone, column_gone & ~row_gone)
        sizes = [own.records for own in within]
        free = [size - self._links for size in sizes]
        seen, chances = [], []
        for own, passed_over, others in zip(within, runners_up, reversed(free), strict=True):
            weight = min(own.looked_at, _WITHIN_WEIGHT * max(sizes) ** 2 / 2)
            inside = self._density(own.pairs.scores) * weight / max(1, own.looked_at)
            seen.append(self._density(ranked.scores[passed_over]) + inside)
            chances.append(self._links * others + weight)
        assumed = _ASSUMED_STRANGERS * np.exp((np.arange(_STEPS) - _STEPS) / _ASSUMED_STEPS)
        rate = _stranger_rate(seen, chances)
        rate += np.diff(assumed, prepend=assumed[0]) / max(1, sizes[0] * sizes[1])
        self._false = np.cumsum(rate * free[0] * free[1])

    def _at_or_above(self, scores: Floats) -> Floats:
        return (len(scores) - np.searchsorted(np.sort(scores), self._thresholds)).astype(float)

    def _density(self, scores: Floats) -> Floats:
        counts = self._at_or_above(scores)
        spread = np.exp(-np.abs(np.arange(1 - _STEPS, _STEPS)) / _SMOOTHING_STEPS)
        return np.convolve(np.diff(counts, prepend=counts[0]), spread / spread.sum(), "valid")

    def best_threshold(self) -> float:
        """The fewest expected errors, where a lower threshold must win by more than noise."""
        gain = self._links - (1 + _COST_OF_FALSE_LINK) * self._false
        best = 0
        for step in range(1, _STEPS):
            if gain[step] - gain[best] > np.sqrt(self._false[step] - self._false[best]) / 2:
                best = step
        return float(self._thresholds[best])

    def precision_and_recall(self, threshold: float) -> tuple[float | None, float | None]:
        """Recall is on the high side: a match that scores like a stranger cannot be counted."""
        step = max(0, int(np.count_nonzero(self._thresholds >= threshold)) - 1)
        if not self._links[step]:
            return None, None
        true = np.maximum(0, self._links - self._false)
        # Far down, a small bias in the false links would swamp the few true ones left.
        plausible = self._false <= self._false[step] + self._links[step] / 10
        findable = max(1, true[plausible].max())
        return float(true[step] / self._links[step]), float(true[step] / findable)


def _taken_earlier(records: Ints, taken: Mask) -> Mask:
    rank = np.arange(len(taken), dtype=np.int32)
    taken_at = np.full(int(records.max(initial=0)) + 1, len(taken), np.int32)
    taken_at[records[taken]] = rank[taken]
    return taken_at[records] < rank


def _stranger_rate(seen: Sequence[Floats], chances: Sequence[Floats]) -> Floats:
    """Both files pooled, but no higher than either file alone allows.

    A record with few fields resembles many others, yet can make only one false link. So the
    runners-up of a patchy file overstate the risk, and the fuller file is the better witness.
    """
    pooled: Floats = (seen[0] + seen[1]) / np.maximum(1, chances[0] + chances[1])
    window = np.ones(_NEARBY_STEPS)
    factor = np.ones(_STEPS)
    for count, exposure in zip(seen, chances, strict=True):
        nearby = np.convolve(count, window, "same")
        expected = np.convolve(pooled * exposure, window, "same")
        factor = np.minimum(factor, (nearby + np.sqrt(1 + nearby) / 2) / (expected + 1e-9))
    return pooled * factor
