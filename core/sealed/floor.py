"""How far down to open. Each opened pair that is no match shows who resembles whom."""

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.sealed.survey import SCALE, Survey
from nearlink.core.sealed.tally import bin_of

_LOWEST = int(bin_of(0.05))
_WINDOW = 25
"""Bins, which span 0.05."""
# Strangers to open, for each row of the smaller file.
_FIRST_STRANGERS, _FEW_STRANGERS = 0.005, 0.02
_FEWEST_STRANGERS = 3
# A screen keeps most strangers shut, so it is worth looking further.
_DEEPER_WITH_A_SCREEN = 2
_RISES = (2, 10)


def bins_needed(
    counts: Ints, surveys: tuple[Survey, Survey], rows: int, screened: bool
) -> tuple[int, int]:
    """The lowest bin to open, and the lowest that hardly a stranger reaches.

    From the histogram of all scores, and what the surveys say that strangers score.
    """
    inside = np.add(surveys[0].counts, surveys[1].counts)
    inside[bin_of(SCALE.sure) :] = 0  # Those are one person's, twice.
    strangers = _from_the_top(inside * counts.sum() / max(1, sum(s.looked_at for s in surveys)))

    def with_strangers(share: float) -> int:
        too_many = strangers > max(_FEWEST_STRANGERS, share * rows)
        return max(_LOWEST, int(np.count_nonzero(too_many)))

    clear = with_strangers(_FIRST_STRANGERS)
    depth = _DEEPER_WITH_A_SCREEN if screened else 1
    few = with_strangers(depth * _FEW_STRANGERS)
    return min(few, _past_the_valley(counts, clear, depth)), clear


def _past_the_valley(counts: Ints, start: int, depth: int) -> int:
    """Going down, matches thin out and then strangers pile up. Stop once they clearly outnumber.

    The more matches that still lie in the valley, the more a stop too soon would lose.
    """
    density, above = np.convolve(counts, np.ones(_WINDOW), "same"), _from_the_top(counts)
    # In a small file the first few strangers are already a heap, and the valley is above them.
    if density[start : bin_of(SCALE.sure)].min(initial=np.inf) <= 1:
        return start
    valley = np.inf
    for at in range(start, _LOWEST, -1):
        if density[at] < valley:
            valley = max(1, density[at])
            rise = np.clip(100 * depth * valley / max(1, above[at]), *_RISES)
        elif density[at] >= rise * valley:
            return at
    return _LOWEST


def _from_the_top(counts: Ints | Floats) -> Floats:
    return np.cumsum(counts[::-1], dtype=float)[::-1]
