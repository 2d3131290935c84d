"""From links between each two data sets to groups of one person's records."""

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.compare.shortlists import Pairs

Record = tuple[int, int]
"""A data set and a row in it."""
_Link = tuple[Record, Record, float]


def build_groups(links: dict[tuple[int, int], Pairs], sets: int) -> tuple[Ints, Floats]:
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
    found = [
        group
        for component in nx.connected_components(graph)
        for group in _split(list(graph.edges(component, data="weight")))
    ]
    groups = np.full((len(found), sets), -1, np.int64)
    for group, (members, _) in zip(groups, found, strict=True):
        group[list(members)] = list(members.values())
    scores = np.array([weakest for _, weakest in found])
    order = np.lexsort((*groups.T[::-1], -scores))
    return groups[order], scores[order]


def _split(links: list[_Link]) -> list[tuple[dict[int, int], float]]:
    """Join records best link first, unless that would put two of one set in a group."""
    group_of = {record: {record[0]: record[1]} for link in links for record in link[:2]}
    weakest: dict[int, tuple[dict[int, int], float]] = {}
    for one, other, score in sorted(links, key=lambda link: (-link[2], sorted(link[:2]))):
        kept, absorbed = group_of[one], group_of[other]
        if kept.keys().isdisjoint(absorbed):
            kept.update(absorbed)
            group_of.update(dict.fromkeys(absorbed.items(), kept))
            weakest.pop(id(absorbed), None)
            weakest[id(kept)] = (kept, score)
    return list(weakest.values())
