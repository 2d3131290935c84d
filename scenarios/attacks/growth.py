"""From a few known pairs to many: the engine of the three attacks that name people.

Each bit of a CLK is treated as a Gaussian process over people, whose covariance is their
`Resemblance`. Known pairs then predict a CLK for everyone on the list.
"""

from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.scenarios.attacks.resemblance import Resemblance, centred
from nearlink.scenarios.attacks.rule90_inverse import undone
from nearlink.scenarios.attacks.view import Knowledge, View

_NOISE = 0.2
_RIVALS = 5
_MOST_ANCHORS = 1500


@dataclass(frozen=True, repr=False)
class Graphs:
    """How alike each two records are, among the CLKs and among the people on the list."""

    clks: Floats
    people: Floats

    @classmethod
    def of(cls, view: View, knows: Knowledge) -> "Graphs":
        view = undone(view)
        rows = centred(view.bits())
        people = Resemblance(knows.people, view.schema).to(np.arange(knows.people.count))
        people -= people.mean(axis=0)
        people -= people.mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.maximum(np.diag(people), 1e-3))
        people /= lengths
        people /= lengths[:, None]
        return cls(rows @ rows.T, people)


def fit_scores(clks: Floats, people: Floats, pairs: Ints) -> Floats:
    """How well each CLK fits each person. Both matrices have one column for each of `pairs`.

    A pair is left out of its own two scores, or a wrong one would confirm itself.
    """
    rows, columns = pairs.T
    inverse = np.linalg.inv(people[columns] + _NOISE * np.eye(len(pairs), dtype=np.float32))
    weights = people @ inverse
    weights[columns] = -inverse / np.diag(inverse)[:, None]
    weights[columns, np.arange(len(pairs))] = 0
    scores: Floats = clks @ weights.T
    own_part = np.einsum("ij,ij->i", inverse, clks[rows]) / np.diag(inverse)
    scores[rows] -= own_part[:, None] * weights.T
    scores -= np.einsum("ij,ij->i", weights @ clks[rows], weights) / 2
    return scores


def without_hubs(scores: Floats) -> Floats:
    """Mark down, in place, each record that scores well against many."""
    for lines in (scores, scores.T):
        rivals = min(_RIVALS, lines.shape[1])
        best = np.partition(np.ascontiguousarray(lines), -rivals, axis=1)[:, -rivals:]
        lines -= best.mean(axis=1, keepdims=True) / 2
    return scores


def mutual_best(scores: Floats) -> tuple[Ints, Floats]:
    """The pairs that choose each other, best first, and their scores."""
    choices = scores.argmax(axis=1)
    best = scores[np.arange(len(scores)), choices]
    rows = np.flatnonzero(best >= scores.max(axis=0)[choices])
    rows = rows[np.unique(choices[rows], return_index=True)[1]]
    rows = rows[np.argsort(-best[rows], kind="stable")]
    return np.column_stack([rows, choices[rows]]), best[rows]


def rule_out(scores: Floats, known: Ints) -> None:
    """Known records are taken, so they can pair only with each other."""
    lowest, highest = scores.min() - 1, scores.max() + 1
    scores[known[:, 0]] = lowest
    scores[:, known[:, 1]] = lowest
    scores[known[:, 0], known[:, 1]] = highest


def grow(graphs: Graphs, known: Ints, pairs: Ints, rounds: int) -> Ints:
    """Refit to the best guesses, more of them each round. `known` are kept throughout."""
    for _ in range(rounds):
        scores = fit_scores(graphs.clks[:, pairs[:, 0]], graphs.people[:, pairs[:, 1]], pairs)
        rule_out(scores, known)
        found, _ = mutual_best(without_hubs(scores))
        pairs = found[: max(len(known), min(_MOST_ANCHORS, len(pairs) * 3 // 2 + 50))]
    guesses: Ints = scores.argmax(axis=1)
    return guesses
