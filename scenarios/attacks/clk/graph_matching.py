"""Graph matching: line up the CLKs' similarity graph with a list's, knowing no pair."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.methods.annealing import Schedule, anneal, embed
from nearlink.scenarios.attacks.methods.by_salt import by_salt
from nearlink.scenarios.attacks.methods.graphs import (
    ClkGraph,
    Graph,
    ListGraph,
    agreement,
    likenesses,
    sample,
)
from nearlink.scenarios.attacks.methods.growth import grow, with_faint_edges
from nearlink.scenarios.attacks.methods.inverses import undone
from nearlink.scenarios.attacks.view import Knowledge, View

# No one schedule suits every schema and overlap.
_SCHEDULES = (Schedule(0.25, 2.0, 0.5), Schedule(0.1, 4.0, 0.7), Schedule(0.25, 3.0, 0.5))
_MOST_GUESSES = 10
_COMPARED, _JUDGED = 800, 300
_CONVINCING = 0.8
_ROUNDS, _ROUNDS_WHEN_SURE = 5, 2
_LONG_LIST = 20_000


@attack(
    title="Graph matching",
    words="Lines up the pattern of likeness among the CLKs with that among the people on a list. "
    "It needs no key and no identified record.",
    variants=[{"overlap": 0.5, "typos": True}],
)
def graph_matching(view: View, knows: Knowledge) -> Ints:
    """Needs `people`. She is told neither the overlap nor which of her tries is right."""
    return by_salt(undone(view), knows, _match_graphs)


def _match_graphs(view: View, knows: Knowledge) -> Ints:
    """Keeps the try that makes the two graphs agree best, and stops at a convincing one."""
    clks, tries = ClkGraph(view), []
    for people, pairs in _tries(clks, likenesses(view, knows)):
        people = people.refitted(clks, pairs[:_JUDGED])
        tries.append((agreement(clks, people, pairs[:_JUDGED]), people, pairs))
        if tries[-1][0] > _CONVINCING:
            break
    agrees, people, pairs = max(tries, key=lambda one: one[0])
    # A round costs as much as the list is long, and a convincing start needs few.
    sure = agrees > _CONVINCING and people.count > _LONG_LIST
    guesses = grow_from_guessed(clks, people, pairs, _ROUNDS_WHEN_SURE if sure else _ROUNDS)
    if agrees > _CONVINCING:
        return guesses
    return with_faint_edges(view, clks, people, pairs[:0], guesses)


def grow_from_guessed(clks: Graph, people: ListGraph, pairs: Ints, rounds: int = _ROUNDS) -> Ints:
    """`pairs` come with the clearest first, and any of them may be wrong."""
    return grow(clks, people, pairs[:0], pairs[: max(1, min(len(pairs) // 2, 1000))], rounds)


def _tries(clks: Graph, candidates: Sequence[Graph]) -> Iterator[tuple[ListGraph, Ints]]:
    ours = embed(clks)
    if len(candidates) == 1:
        people = ListGraph(candidates[0])
        theirs = embed(people)
        for seed, schedule in enumerate(_SCHEDULES):
            yield people, anneal(ours, theirs, schedule, seed)
        return
    size = min(_COMPARED, clks.count, candidates[0].count)
    shape = _shape(clks, size)
    likeliest = sorted(candidates, key=lambda one: float(np.linalg.norm(_shape(one, size) - shape)))
    for candidate, schedule in zip(likeliest[:_MOST_GUESSES], cycle(_SCHEDULES)):
        people = ListGraph(candidate)
        yield people, anneal(ours, embed(people), schedule)


def _shape(graph: Graph, size: int) -> Floats:
    """The leading eigenvalues' shares, which tell schemas apart before any pair is known."""
    rows = sample(graph.count, size)
    edges = graph.between(rows, rows)
    edges -= edges.mean(axis=0)
    edges -= edges.mean(axis=1, keepdims=True)
    leading = np.maximum(np.linalg.eigvalsh(edges)[::-1][: max(1, size // 8)], 1e-9)
    shape: Floats = np.sqrt(leading / leading.sum())
    return shape
