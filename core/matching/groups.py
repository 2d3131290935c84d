"""From links between each two data sets to groups of one person's records."""

from itertools import product

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.compare.pairs import Pairs
from nearlink.core.matching.known import Known

Record = tuple[int, int]
"""A data set and a row in it."""
_Link = tuple[Record, Record, float]
_Decisions = set[frozenset[Record]]


def build_groups(
    links: dict[tuple[int, int], Pairs], sets: int, known: Known | None = None
) -> tuple[Ints, Floats]:
    """One row a group, with its record in each set or -1, and the group's weakest link."""
    if sets == 2:
        pairs = links[0, 1]
        return np.column_stack([pairs.rows, pairs.columns]).astype(np.int64), pairs.scores
    import networkx as nx

    graph = nx.Graph()
    for (first, second), pairs in links.items():
        graph.add_weighted_edges_from(
            ((first, row), (second, column), score)
            for row, column, score in zip(*(part.tolist() for part in pairs), strict=True)
        )
    known = known or Known.nothing()
    same, different = (
        {frozenset(((a, one), (b, other))) for a, one, b, other in decisions.tolist()}
        for decisions in (known.same, known.different)
    )
    found = [
        group
        for component in nx.connected_components(graph)
        for group in _split(list(graph.edges(component, data="weight")), same, different)
    ]
    groups = np.full((len(found), sets), -1, np.int64)
    for group, (members, _) in zip(groups, found, strict=True):
        group[list(members)] = list(members.values())
    scores = np.array([weakest for _, weakest in found])
    order = np.lexsort((*groups.T[::-1], -scores))
    return groups[order], scores[order]


def _split(
    links: list[_Link], same: _Decisions, different: _Decisions
) -> list[tuple[dict[int, int], float]]:
    """Join records best link first, unless that would put in one group two of one set, or two who
    are known to be different.
    """
    group_of = {record: {record[0]: record[1]} for link in links for record in link[:2]}
    weakest: dict[int, tuple[dict[int, int], float]] = {}
    order = sorted(
        links, key=lambda link: (frozenset(link[:2]) not in same, -link[2], sorted(link[:2]))
    )
    for one, other, score in order:
        kept, absorbed = group_of[one], group_of[other]
        across = map(frozenset, product(kept.items(), absorbed.items()))
        if kept.keys().isdisjoint(absorbed) and not (different and different.intersection(across)):
            kept.update(absorbed)
            group_of.update(dict.fromkeys(absorbed.items(), kept))
            weakest.pop(id(absorbed), None)
            weakest[id(kept)] = (kept, score)
    return list(weakest.values())


def sure_groups(groups: Ints, sure: dict[tuple[int, int], Pairs]) -> Mask:
    """A group is sure if sure links alone hold it together."""
    reached = np.arange(groups.shape[1]) == np.argmax(groups >= 0, axis=1)[:, None]
    joined = {
        sides: np.isin(
            Pairs(groups[:, sides[0]], groups[:, sides[1]], links.scores).codes(), links.codes()
        )
        for sides, links in sure.items()
    }
    for _ in range(groups.shape[1] - 1):
        for (first, second), link in joined.items():
            either = link & (reached[:, first] | reached[:, second])
            reached[either, first] = reached[either, second] = True
    whole: Mask = (reached == (groups >= 0)).all(axis=1)
    return whole
