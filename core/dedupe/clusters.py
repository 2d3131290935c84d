"""From judged pairs to people."""

from collections import Counter, defaultdict

import numpy as np

from nearlink.core.base.arrays import Ints, factorise
from nearlink.core.compare.shortlists import Pairs

_NEAR_CERTAIN = 0.999
# Two groups need so many links for each member of the smaller. A single row needs one.
_LINKS_A_MEMBER, _ENOUGH_LINKS = 1.5, 18


def components(count: int, pairs: Pairs) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs.rows), bool), (pairs.rows, pairs.columns)), (count, count))
    labels: Ints = connected_components(graph, directed=False)[1]
    return labels


def clusters(count: int, links: Pairs, apart: Pairs) -> Ints:
    """Near-certain links make cores, which the others join if they have enough support.

    So a patchy row that fits two people joins one of them, and not the two to each other.
    `apart` are pairs known to be two people, such as twins. They vote against a join.
    """
    cores = components(count, links.take(links.scores >= _NEAR_CERTAIN))
    disputed = np.isin(cores, cores[apart.rows[cores[apart.rows] == cores[apart.columns]]])
    cores = factorise(np.where(disputed, count + np.arange(count), cores))[1]
    links, apart = (Pairs(cores[p.rows], cores[p.columns], p.scores) for p in (links, apart))
    links = links.take(links.rows != links.columns).ranked()
    reach = components(count, links)
    apart = apart.take(reach[apart.rows] == reach[apart.columns])
    taken = _joined_in_turn(links, apart, np.bincount(cores).tolist())
    return factorise(components(count, links.take(taken))[cores])[1]


def _joined_in_turn(ranked: Pairs, apart: Pairs, sizes: list[int]) -> Ints:
    """The links that are taken, best first."""
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    for pairs, vote in ((ranked, 1), (apart, -1)):
        for one, other in zip(pairs.rows.tolist(), pairs.columns.tolist(), strict=True):
            votes[one][other] += vote
            votes[other][one] += vote
    joined_to: dict[int, int] = {}

    def group_of(member: int) -> int:
        while member in joined_to:
            member = joined_to[member]
        return member

    taken = []
    for index, ends in enumerate(zip(ranked.rows.tolist(), ranked.columns.tolist(), strict=True)):
        one, other = sorted(map(group_of, ends), key=lambda group: len(votes[group]))
        smaller = min(sizes[one], sizes[other])
        needed = 1 if smaller == 1 else min(_LINKS_A_MEMBER * smaller, _ENOUGH_LINKS)
        if one != other and votes[one][other] >= needed:
            taken.append(index)
            joined_to[one] = other
            sizes[other] += sizes[one]
            for third, vote in votes.pop(one).items():
                del votes[third][one]
                if third != other:
                    votes[other][third] += vote
                    votes[third][other] += vote
    return np.array(taken, np.int64)
