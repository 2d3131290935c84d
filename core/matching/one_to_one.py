"""One-to-one matching of scored pairs."""

from itertools import pairwise

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask, factorise
from nearlink.core.base.compiled import compiled
from nearlink.core.compare.pairs import Pairs
from nearlink.core.compare.shortlists import NOBODY, Shortlists
from nearlink.core.compare.similarity import Side, score_pair

_PAIRS_PER_BATCH = 2000


def greedy(ranked: Pairs) -> Mask:
    """Walk the pairs in order, taking each whose two records are both still free."""
    sizes = (int(ranked.rows.max(initial=0)) + 1, int(ranked.columns.max(initial=0)) + 1)
    taken = np.zeros(len(ranked.rows), bool)
    _walk(ranked.rows, ranked.columns, np.zeros(sizes[0], bool), np.zeros(sizes[1], bool), taken)
    return taken


@compiled
def _walk(rows: Ints, columns: Ints, row_used: Mask, column_used: Mask, taken: Mask) -> None:
    for pair in range(len(rows)):
        if not row_used[rows[pair]] and not column_used[columns[pair]]:
            row_used[rows[pair]] = column_used[columns[pair]] = taken[pair] = True


def finish_greedy(
    links: Pairs, lists: Shortlists, a: Side, b: Side, measure: int, threshold: float
) -> Pairs:
    """Turn the greedy links of the shortlists into the greedy links of all pairs.

    Only a record whose whole shortlist went to others can have missed a link. Greedy matching
    is the one stable matching, so such records can ask on down their preferences in any order.
    """
    unsatisfied = (lists.columns[:, -1] != NOBODY) & (lists.scores[:, -1] >= threshold)
    unsatisfied[links.rows] = False
    ceilings = lists.scores[:, -1].copy()
    askers = np.flatnonzero(unsatisfied)
    if not len(askers):
        return links
    askers = askers[np.argsort(-ceilings[askers], kind="stable")]
    holders = np.full(len(b.words), NOBODY, np.int32)
    held_at = np.where(b.terms[:, 2] > 0, threshold, np.inf)
    holders[links.columns], held_at[links.columns] = links.rows, links.scores
    _ask_in_turn(askers, ceilings, a, b, measure, holders, held_at)
    columns = np.flatnonzero(holders != NOBODY).astype(np.int32)
    return Pairs(holders[columns], columns, held_at[columns]).ranked()


@compiled
def _ask_in_turn(
    askers: Ints, ceilings: Floats, a: Side, b: Side, measure: int, holders: Ints, held_at: Floats
) -> None:
    for row in askers:
        while row != NOBODY:
            best, best_score, ceiling = -1, -np.inf, ceilings[row]
            for column in range(len(holders)):
                bar, wins_ties = held_at[column], row < holders[column]
                if ceiling < bar or (ceiling == bar and not wins_ties):
                    continue
                score = score_pair(measure, a, row, b, column)
                if score > best_score and (score > bar or (score == bar and wins_ties)):
                    best, best_score = column, score
                    if score == ceiling:
                        break
            if best < 0:
                break
            displaced = holders[best]
            if displaced != NOBODY:
                ceilings[displaced] = held_at[best]
            holders[best], held_at[best], row = row, best_score, displaced


def optimal(pairs: Pairs, threshold: float) -> Pairs:
    """The matching with the greatest total of score above the threshold.

    Raw scores would trade one sure link for two that barely pass.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if not len(pairs.rows):
        return pairs
    column_nodes = pairs.columns.astype(np.int64) + int(pairs.rows.max()) + 1
    nodes = int(column_nodes.max()) + 1
    graph = coo_array((np.ones(len(pairs.rows)), (pairs.rows, column_nodes)), (nodes, nodes))
    components = connected_components(graph, directed=False)[1][pairs.rows]
    order = np.argsort(components, kind="stable")
    components = components[order]
    # Small components are solved many at a time.
    cuts = np.unique(np.searchsorted(components, components[::_PAIRS_PER_BATCH]))
    batches = [order[first:last] for first, last in pairwise([*cuts, len(order)])]
    chosen = [batch[_heaviest(pairs.take(batch), threshold)] for batch in batches]
    return pairs.take(np.concatenate(chosen)).ranked()


def _heaviest(pairs: Pairs, threshold: float) -> Mask:
    from scipy.sparse import csr_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = factorise(pairs.rows)[1], factorise(pairs.columns)[1]
    # Staying single is worth 1, and a link at the threshold itself a shade more.
    gains = csr_array((pairs.scores - threshold + 1 + 1e-9, (rows, columns)))
    choices = hstack([gains, eye_array(gains.shape[0])], format="csr")
    partners = min_weight_full_bipartite_matching(choices, maximize=True)[1]
    chosen: Mask = partners[rows] == columns
    return chosen
