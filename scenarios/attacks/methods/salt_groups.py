"""Finding the CLKs that share a salt, with no key. Those of two salts are alike only by chance."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from nearlink.core.base.arrays import Filters, Floats, Ints
from nearlink.core.hardening.salt import Salt
from nearlink.scenarios.attacks.methods.graphs import blocks, sample
from nearlink.scenarios.attacks.methods.resemblance import standardised, unit_rows
from nearlink.scenarios.attacks.view import View

_LANDMARKS, _MERGES = 4000, 3
_RUNS_TO_A_WRONG_MERGE = 100
_LARGEST_SHARE = 0.75
# The mean of a few CLKs is mostly those CLKs, so it is blended with this many blank ones.
_BLANKS = 10


def salt_groups(view: View) -> Ints:
    """One number a group. Those too alike for chance merge, and their means may merge again."""
    rows = standardised(view.bits())
    groups, length = np.arange(len(rows)), rows.shape[1]
    for _ in range(_MERGES):
        means = unit_rows(_totals(rows, groups))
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


def groups_if_salted(view: View) -> Ints | None:
    """With no schema to say so, a file is taken to be salted when it falls apart into groups."""
    if view.schema_known and not any(isinstance(step, Salt) for step in view.schema.hardening):
        return None
    groups = salt_groups(view)
    return groups if np.bincount(groups).max() < _LARGEST_SHARE * len(groups) else None


def centred_by_group(bits: Filters, groups: Ints) -> Floats:
    """What everyone shares lies in other bits under each salt, so each group has its own mean."""
    rows = standardised(bits)
    sizes = np.bincount(groups).astype(np.float32)[:, None]
    return unit_rows(rows - (_totals(rows, groups) / (sizes + _BLANKS))[groups])


def _totals(rows: Floats, groups: Ints) -> Floats:
    members = csr_array((np.ones(len(rows), np.float32), (groups, np.arange(len(rows)))))
    totals: Floats = members @ rows
    return totals
