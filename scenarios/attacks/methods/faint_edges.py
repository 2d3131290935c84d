"""The attack on defences that leave likeness fainter than the noise, as `xor-fold` does."""

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.scenarios.attacks.methods.graphs import Graph, ListGraph, agreement, blocks, sample
from nearlink.scenarios.attacks.methods.soft_matching import soft_match

_SAMPLED = 500
_FAINT = 0.5
"""The variance of the expected edges, over that of the noise."""
_HOPELESS = 15
"""The same, summed over a record's edges."""
_MOST_MATCHED, _LANDMARKS = 1200, 4000
_ROUNDS = 100
_JUDGED = 1000


def is_faint(people: Graph, bits: int) -> bool:
    rows = sample(people.count, _SAMPLED)
    strength = bits * float(np.mean(_others(people, rows, rows) ** 2))
    return _HOPELESS / min(people.count, _MOST_MATCHED) < strength < _FAINT


def match_faint(clks: Graph, people: ListGraph, known: Ints, bits: int) -> Ints:
    """Pairs other than the `known`, the clearest first. Of a large file it takes a part."""
    error = bits**-0.5
    rows = np.union1d(_busiest(clks, error, noisy=True), known[:, 0])
    listed = np.union1d(_busiest(people, error, noisy=False), known[:, 1])
    seen, expected = clks.between(rows, rows) / error, people.between(listed, listed) / error
    within = np.column_stack([rows.searchsorted(known[:, 0]), listed.searchsorted(known[:, 1])])
    at, to = soft_match(seen, expected, within, _ROUNDS).T
    return np.column_stack([rows[at], listed[to]])


def likelier(clks: Graph, people: Graph, *choices: Ints) -> Ints:
    """Of several lists of guesses, that which makes the two graphs agree best."""

    def agrees(guesses: Ints) -> float:
        rows = sample(len(guesses), _JUDGED)
        rows = rows[guesses[rows] >= 0]
        named, firsts = np.unique(guesses[rows], return_index=True)
        return agreement(clks, people, np.column_stack([rows[firsts], named]))

    return max(choices, key=agrees)


def _busiest(graph: Graph, error: float, *, noisy: bool) -> Ints:
    """Those with the most strong edges, who are much the same people on both sides."""
    if graph.count <= _MOST_MATCHED:
        return np.arange(graph.count)
    landmarks, totals = sample(graph.count, _LANDMARKS), []
    for rows in blocks(graph.count):
        edges = _others(graph, rows, landmarks) / error
        # The second term is what noise would add to the first.
        totals.append((np.maximum(edges, 0) ** 3 + (0 if noisy else 3 * edges**2)).sum(axis=1))
    return np.argsort(-np.concatenate(totals), kind="stable")[:_MOST_MATCHED]


def _others(graph: Graph, rows: Ints, columns: Ints) -> Floats:
    edges: Floats = graph.between(rows, columns) * (rows[:, None] != columns)
    return edges
