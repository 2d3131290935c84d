"""Levels of agreement between two values of a field."""

import numpy as np

from nearlink.core.base.arrays import Ints, Mask

# Level 0 is a missing value. For a location, the levels are bands of distance.
LEVEL_EDGES = np.array([-np.inf, 0.15, 0.3, 0.45, 0.6, 0.8, 0.999])
LEVELS = len(LEVEL_EDGES) + 1
RELATED, ALIKE, CLOSE, EXACT = range(4, LEVELS)


def both_in_use(holders: Ints, other_holders: Ints) -> Mask:
    """A typo makes a rare name. Stefan and Stefanie, each held by many, are two names."""
    fewer, more = np.minimum(holders, other_holders), np.maximum(holders, other_holders)
    found: Mask = (fewer >= 4) & (20 * fewer > more)
    return found
