"""What the verdicts on an identifier and a suffix do to the score of a single CLK."""

import numpy as np

from nearlink.core.base.arrays import Floats, Mask
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.compare.verdicts import DIFFERENT, EQUAL, NEAR, Verdicts
from nearlink.core.model.single_score.candidates import Scale

# These are shares of the way from a stranger's score to 1.
_ALL_BUT_EQUAL = 0.95
_DESPITE_IDENTIFIER = 0.8
# What an equal or nearly equal identifier leaves of the way still to go, as a power of it.
_POWERS = {EQUAL: 3.0, NEAR: 1.25}
_ONE_SUFFIX = 0.85


def all_but_equal(scores: Floats, scale: Scale) -> Mask:
    return scores >= scale.stranger + _ALL_BUT_EQUAL * (1 - scale.stranger)


def judged(pairs: Pairs, verdicts: Verdicts, scale: Scale) -> Pairs:
    """The pairs that are not ruled out, rescored and ranked.

    A lower score would not do for ruling out: a namesake would still stand clear of strangers,
    and the automatic threshold would come down to take them.
    """
    way = np.clip((pairs.scores - scale.stranger) / (1 - scale.stranger), 0, 1)
    gained = np.zeros(len(way))
    for verdict, power in _POWERS.items():
        gained += (verdicts.identifier == verdict) * ((1 - way) - (1 - way) ** power)
    different, equal = verdicts.identifier == DIFFERENT, verdicts.identifier == EQUAL
    clear = all_but_equal(pairs.scores, scale)
    gained -= different * (way - _DESPITE_IDENTIFIER)
    gained -= (
        ((verdicts.suffix == NEAR) & ~equal & (pairs.scores < scale.sure)) * way * (1 - _ONE_SUFFIX)
    )
    kept = equal | ((verdicts.suffix != DIFFERENT) & (clear | ~different))
    return pairs._replace(scores=pairs.scores + gained * (1 - scale.stranger)).take(kept).ranked()
