"""A record has one partner at most, unless the other file repeats people, so its pairs compete."""

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.compare.pairs import Pairs
from nearlink.core.model.priors import PRIOR_PAIRS, REPEATED

_ROUNDS = 12


def among_rivals(pairs: Pairs, people: tuple[int, int]) -> tuple[Floats, float]:
    """Each pair's log odds given the others, by belief propagation from its own.

    Also how many further partners a linked record has, in the file where that is more.
    """
    odds = np.exp(pairs.scores)
    messages, further = np.ones((2, len(odds))), [0.0, 0.0]
    for _ in range(_ROUNDS):
        for side, own in enumerate(pairs[:2]):
            heard = odds * messages[1 - side]
            belief = heard * messages[side]
            partners = np.bincount(own, belief / (1 + belief))
            linked = np.minimum(partners, 1).sum()
            second = partners.sum() - linked
            further[side] = (second + REPEATED * PRIOR_PAIRS) / (linked + PRIOR_PAIRS)
            free = (max(people[side] - linked, 0) + 1) / (people[side] + 1)
            again = min(1, further[side] * (people[side] + 1) / (partners.sum() + 1))
            rivals = _sum_of_others(own, heard)
            messages[side] = (1 + again * rivals) / (free + rivals)
    return pairs.scores + np.log(messages.prod(axis=0)), max(further)


def _sum_of_others(own: Ints, values: Floats) -> Floats:
    """Taking a huge value from its record's sum would lose the small ones."""
    total = np.bincount(own, values)[own]
    largest = values > total / 2
    return np.where(largest, np.bincount(own, values * ~largest)[own], total - values)
