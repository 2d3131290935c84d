"""What the levels of an identifier and a suffix do to the score of a single CLK."""

import numpy as np

from nearlink.core.base.arrays import Floats, Mask
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.compare.tags import DIFFERENT, EQUAL, NEAR, TagLevels
from nearlink.core.model.single_score.candidates import Scale

# These are shares of the way from a non-match's score to 1.
_ALL_BUT_EQUAL = 0.95
_DESPITE_IDENTIFIER = 0.8
# What an equal or nearly equal identifier leaves of the way still to go, as a power of it.
_POWERS = {EQUAL: 3.0, NEAR: 1.25}
_ONE_SUFFIX = 0.85


def all_but_equal(scores: Floats, scale: Scale) -> Mask:
    return scores >= scale.non_match + _ALL_BUT_EQUAL * (1 - scale.non_match)


def judged(pairs: Pairs, levels: TagLevels, scale: Scale) -> Pairs:
    """The pairs that are not ruled out, rescored and ranked.

    A lower score would not do for ruling out: a namesake would still stand clear of non-matches,
    and the automatic threshold would come down to take them.
    """
    way = np.clip((pairs.scores - scale.non_match) / (1 - scale.non_match), 0, 1)
    gained = np.zeros(len(way))
    for level, power in _POWERS.items():
        gained += (levels.identifier == level) * ((1 - way) - (1 - way) ** power)
    different, equal = levels.identifier == DIFFERENT, levels.identifier == EQUAL
    clear = all_but_equal(pairs.scores, scale)
    gained -= different * (way - _DESPITE_IDENTIFIER)
    gained -= (
        ((levels.suffix == NEAR) & ~equal & (pairs.scores < scale.sure)) * way * (1 - _ONE_SUFFIX)
    )
    kept = equal | ((levels.suffix != DIFFERENT) & (clear | ~different))
    return pairs._replace(scores=pairs.scores + gained * (1 - scale.non_match)).take(kept).ranked()
