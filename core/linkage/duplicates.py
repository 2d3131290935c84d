"""Telling a person's second record from a stranger who looks alike.

Counted as strangers, the duplicates within a file would push the threshold far too high.
"""

import numpy as np

from nearlink.core.base.arrays import Mask
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.compare.similarity import Side, score_pairs


def echoes(ranked: Pairs, taken: Mask, sides: tuple[Side, Side], measure: int, sure: float) -> Mask:
    """The pairs that were passed over for the same pair with a duplicate of one record."""
    found = np.zeros(len(taken), bool)
    for (records, others), (side, other_side) in (
        ((ranked.rows, ranked.columns), sides),
        ((ranked.columns, ranked.rows), sides[::-1]),
    ):
        partner_of = np.full(len(other_side.words), -1)
        partner_of[others[taken]] = records[taken]
        rivals = partner_of[others]
        beaten = np.flatnonzero(~taken & (rivals >= 0))
        losers = records[beaten].astype(np.int64)
        found[beaten] |= score_pairs(measure, side, losers, side, rivals[beaten]) >= sure
    return found
