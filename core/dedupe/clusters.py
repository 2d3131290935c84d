"""From judged pairs to people."""

from collections import defaultdict

import numpy as np

from nearlink.core.base.arrays import Ints, factorise
from nearlink.core.compare.pairs import Pairs

_NEAR_CERTAIN = 0.999
# Two groups need so many links for each member of the smaller. A single row needs one.
_LINKS_A_MEMBER, _ENOUGH_LINKS = 1.5, 18


def components(count: int, pairs: Pairs) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs.rows), bool), (pairs.rows, pairs.columns)), (count, count))
    labels: Ints = connected_components(graph, directed=False)[1]
    return labels


def clusters(count: int, links: Pairs, apart: Pairs, same: Pairs, different: Pairs) -> Ints:
    """Near-certain links make cores, which the others join if they have enough support.

    So a patchy row that fits two people joins one of them, and not the two to each other.
    `apart` are pairs that are surely two people. They vote against a join. `same` and
    `different` are beyond any vote.
    """
    apart = apart._replace(scores=np.full(len(apart.rows), -1.0))
    apart = apart.joined(different._replace(scores=np.full(len(different.rows), -np.inf)))
    certain = links.take(links.scores >= _NEAR_CERTAIN)
    cores = components(count, certain.joined(same))
    disputed = np.isin(cores, cores[apart.rows[cores[apart.rows] == cores[apart.columns]]])
    cores = components(count, certain.take(~disputed[certain.rows]).joined(same))
    links, apart = (Pairs(cores[p.rows], cores[p.columns], p.scores) for p in (links, apart))
    links = links.take(links.rows != links.columns).ranked()
    reach = components(count, links)
    apart = apart.take((reach[apart.rows] == reach[apart.columns]) & (apart.rows != apart.columns))
    taken = _joined_in_turn(links, apart, np.bincount(cores).tolist())
    return factorise(components(count, links.take(taken))[cores])[1]


def _joined_in_turn(ranked: Pairs, apart: Pairs, sizes: list[int]) -> Ints:
    """The links that are taken, best first."""
    votes: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    cast = ranked._replace(scores=np.ones(len(ranked.rows))).joined(apart)
    for one, other, vote in zip(*(part.tolist() for part in cast), strict=True):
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
