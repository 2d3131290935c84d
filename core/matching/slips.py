"""How many of a pair's fields disagree at once.

Field weights take errors to be independent. In some files a record seldom has two, and in others
one that has an error has several. EM learns which, within a limit, since strangers who look alike
could otherwise pass for a kind of badly kept record.
"""

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.matching.levels import EXACT

_MOST_COUNTED = 3
_PRIOR_PAIRS = 30
_LEAST_WEIGHT, _MOST_WEIGHT = -1.5, 0.7


def slip_counts(levels: Ints) -> Ints:
    counts: Ints = np.minimum(((levels > 0) & (levels < EXACT)).sum(axis=0), _MOST_COUNTED)
    return counts


def slip_weights(levels: Ints, chance: Floats, exact_shares: Floats) -> Floats:
    """For each count, the log of how much commoner it is among matches than independence says."""
    expected = np.zeros((_MOST_COUNTED + 1, len(chance)))
    expected[0] = chance
    for field, exact in zip(levels, exact_shares, strict=True):
        slipped = expected[:-1] * ((field > 0) * (1 - exact))
        expected[:-1] -= slipped
        expected[1:] += slipped
    seen = np.bincount(slip_counts(levels), chance, _MOST_COUNTED + 1)
    ratio = (seen + _PRIOR_PAIRS) / (expected.sum(axis=1) + _PRIOR_PAIRS)
    weights: Floats = np.log(ratio).clip(_LEAST_WEIGHT, _MOST_WEIGHT)
    return weights
