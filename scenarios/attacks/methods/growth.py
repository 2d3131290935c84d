"""From a few known pairs to many: the engine of the attacks that name people.

Each bit of a CLK is treated as a Gaussian process over people, whose covariance is their
`Resemblance`. Known pairs then predict a CLK for everyone on the list.
"""

from functools import partial

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.scenarios.attacks.methods.by_salt import by_salt
from nearlink.scenarios.attacks.methods.faint_edges import is_faint, likelier, match_faint
from nearlink.scenarios.attacks.methods.graphs import (
    ClkGraph,
    Graph,
    ListGraph,
    blocks,
    likenesses,
    sample,
)
from nearlink.scenarios.attacks.methods.inverses import undone
from nearlink.scenarios.attacks.methods.shortlists import Fit, Shortlists, shortlists
from nearlink.scenarios.attacks.view import Knowledge, View

_NOISE = 0.2
_MOST_ANCHORS = 1500
_MOST_TRIED = 4000
_TAKEN = -1e6
_FAINT_ROUNDS = 6


def fit_to(clks: Graph, people: Graph, pairs: Ints, rows: Ints) -> tuple[Fit, Floats]:
    """How well the CLKs at `rows` fit each person, and what each person's CLK should look like.

    A pair is left out of its own two scores, or a wrong one would confirm itself.
    """
    anchors, named = pairs.T
    noise = _NOISE * np.eye(len(pairs), dtype=np.float32)
    inverse = np.linalg.inv(people.between(named, named) + noise)
    weights = np.empty((people.count, len(pairs)), np.float32)
    for block in blocks(people.count):
        weights[block] = people.between(block, named) @ inverse
    weights[named] = -inverse / np.diag(inverse)[:, None]
    weights[named, np.arange(len(pairs))] = 0
    among, alike = clks.between(anchors, anchors), clks.between(rows, anchors)
    _, at, pair = np.intersect1d(rows, anchors, return_indices=True)
    alike[at, pair] -= (np.einsum("ij,ij->i", inverse, among) / np.diag(inverse))[pair]
    expected = weights @ among
    return Fit(alike, weights, -np.einsum("ij,ij->i", expected, weights) / 2), expected


def predict(clks: Graph, people: Graph, known: Ints, pairs: Ints, rows: Ints) -> Shortlists:
    """`known` people are taken, and are on nobody's shortlist."""
    fit, expected = fit_to(clks, people, pairs, rows)
    fit.bias[known[:, 1]] = _TAKEN
    return shortlists(fit, expected)


def grow(clks: Graph, people: ListGraph, known: Ints, pairs: Ints, rounds: int) -> Ints:
    """Refit to the best guesses, more of them each round. `known` are kept throughout.

    Until the last round a sample of the CLKs is enough, since only the best guesses are used.
    """
    unknown = np.setdiff1d(np.arange(clks.count), known[:, 0])
    guesses = np.full(clks.count, -1)
    guesses[known[:, 0]] = known[:, 1]
    if not len(pairs) or not len(unknown):
        return guesses
    for number in range(rounds - 1):
        rows = unknown[sample(len(unknown), _MOST_TRIED, number)]
        people = people.refitted(clks, pairs)
        found = predict(clks, people, known, pairs, rows).mutual_best()
        found[:, 0] = rows[found[:, 0]]
        wanted = max(len(known), min(_MOST_ANCHORS, len(pairs) * 3 // 2 + 50))
        pairs = np.vstack([known, found])[:wanted]
    people = people.refitted(clks, pairs)
    guesses[unknown] = predict(clks, people, known, pairs, unknown).people[:, 0]
    return guesses


def grow_from_known(view: View, knows: Knowledge, rounds: int) -> Ints:
    return by_salt(undone(view), knows, partial(_grow_from_known, rounds=rounds))


def _grow_from_known(view: View, knows: Knowledge, rounds: int) -> Ints:
    clks, people, known = ClkGraph(view), ListGraph(likenesses(view, knows)[0]), knows.pairs
    guesses = grow(clks, people, known, known, rounds)
    if rounds == 1 or not len(known):
        return guesses
    return with_faint_edges(view, clks, people, known, guesses)


def with_faint_edges(
    view: View, clks: Graph, people: ListGraph, known: Ints, guesses: Ints
) -> Ints:
    """`guesses`, unless the edges are faint and an attack that allows for it does better."""
    bits = view.schema.output_length
    if not view.schema_known or not is_faint(people, bits):
        return guesses
    found = match_faint(clks, people, known, bits)
    pairs = np.vstack([known, found[: len(found) // 2]])
    return likelier(clks, people, guesses, grow(clks, people, known, pairs, _FAINT_ROUNDS))
