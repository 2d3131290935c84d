"""Ranges for one file, counted in pairs of rows as `evaluate` counts them."""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.compare.pairs import Pairs
from nearlink.core.dedupe.clusters import components
from nearlink.core.model.assessment import WORTH_SAYING, Assessment, Bounds, Doubt
from nearlink.core.model.posterior import HOPELESS, Weighed, errors, ranges, unseen_at_most
from nearlink.core.model.priors import ODDS_MAY_BE_OFF


def assess(weighed: Weighed, labels: Ints, rows: Ints, blank: int) -> Assessment:
    """`labels` and `rows` give each person's group and number of rows. `blank` were left out."""
    pairs, sizes = weighed.pairs, np.bincount(labels, rows).astype(float)
    joined = float(sizes @ (sizes - 1) / 2)
    inside = labels[pairs.rows] == labels[pairs.columns]
    # A group rests on its best links, and a wrong one is wrong for all the rows on either side.
    joins = _spanning(pairs.take(inside), len(labels))
    false = errors(1 - weighed.find(joins).chances()[::-1], _pairs_added(joins, rows))
    missed = weighed.take(~inside)
    stakes = rows[missed.pairs.rows].astype(float) * rows[missed.pairs.columns]
    seen = errors(missed.chances(), stakes)
    matches = joined - false.likely + seen.likely
    blank_odds = (len(labels) / max(1, len(labels) - blank)) ** 2 - 1
    lost = matches * blank_odds
    most = (
        seen.high
        + ODDS_MAY_BE_OFF * lost
        + unseen_at_most(matches, missed.doubtful_with_gaps(stakes))
    )
    precision, recall, shared = ranges(joined, false, Bounds(seen.low, seen.likely + lost, most))
    applies = {
        Doubt.WEAK_FIELDS: weighed.cannot_tell(),
        Doubt.BLANKS: blank_odds > WORTH_SAYING / 2,
    }
    doubts = [doubt for doubt, holds in applies.items() if holds]
    return Assessment(precision, recall, shared, doubts, weighed.model.learnt())


def _spanning(pairs: Pairs, count: int) -> Pairs:
    costs = pairs.scores.max(initial=0) + 1 - pairs.scores
    tree = minimum_spanning_tree(coo_array((costs, pairs[:2]), (count, count))).tocoo()
    return Pairs(
        np.minimum(tree.row, tree.col), np.maximum(tree.row, tree.col), -tree.data
    ).ranked()


def _pairs_added(joins: Pairs, rows: Ints) -> Floats:
    """How many pairs of rows each join makes, when the best are made first."""
    added: Floats = rows[joins.rows].astype(float) * rows[joins.columns]
    # Only a join that could be wrong is worth counting exactly.
    certain = int(np.count_nonzero(joins.scores > -HOPELESS))
    core = components(len(rows), joins.take(slice(certain)))
    first, second = core[joins.rows[certain:]].tolist(), core[joins.columns[certain:]].tolist()
    groups, sizes = DisjointSet(first + second), np.bincount(core, rows).tolist()
    for at, ends in enumerate(zip(first, second, strict=True), certain):
        one, other = (sizes[groups[end]] for end in ends)
        groups.merge(*ends)
        sizes[groups[ends[0]]], added[at] = one + other, one * other
    return added
