"""Finding the CLKs that share a salt, with no key. Those of two salts are alike only by chance."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from nearlink.core.base.arrays import Ints
from nearlink.scenarios.attacks.graphs import blocks, sample
from nearlink.scenarios.attacks.resemblance import standardised, unit_rows
from nearlink.scenarios.attacks.view import View

_LANDMARKS, _MERGES = 4000, 3
_RUNS_TO_A_WRONG_MERGE = 100


def salt_groups(view: View) -> Ints:
    """One number a group. Those too alike for chance merge, and their means may merge again."""
    rows = standardised(view.bits())
    groups, length = np.arange(len(rows)), rows.shape[1]
    for _ in range(_MERGES):
        members = csr_array((np.ones(len(rows), np.float32), (groups, np.arange(len(rows)))))
        means = unit_rows(members @ rows)
        count, landmarks = len(means), sample(len(means), _LANDMARKS)
        by_chance = np.sqrt(2 * np.log(_RUNS_TO_A_WRONG_MERGE * count * len(landmarks)) / length)
        edges = []
        for block in blocks(count):
            at, to = np.nonzero(means[block] @ means[landmarks].T > by_chance)
            edges.append(np.stack([block[at], landmarks[to]]).astype(np.int32))
        at, to = np.hstack(edges)
        joins = csr_array((np.ones(len(at), bool), (at, to)), (count, count))
        groups = connected_components(joins, directed=False)[1][groups]
    return groups
