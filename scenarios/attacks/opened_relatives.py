"""Opened relatives: the few strangers who are opened are the most alike pairs on any list."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from nearlink.core.base.arrays import Ints
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.expected_scores import expected_scores, fits_of, level_of
from nearlink.scenarios.attacks.graphs import blocks
from nearlink.scenarios.attacks.sealed_view import OpenedGraph, SealedView
from nearlink.scenarios.attacks.view import Knowledge

_BATCH, _NEIGHBOURS, _MOST_EDGES = 256, 3, 2000


@attack(
    title="Recognising opened relatives",
    words="Needs no known person. Gives each opened pair of two people to the pair on a list that "
    "would get those scores, such as twins.",
    trial="sealed-names",
    protocols=("sealed",),
)
def opened_relatives(view: SealedView, knows: Knowledge) -> Ints:
    """Scores are the same either way round, so which of the two is which is a toss-up."""
    graph, model = OpenedGraph.of(view), expected_scores(view, knows.people)
    ends, levels = [], []
    for people in blocks(knows.people.count, _BATCH):
        expected = np.nan_to_num(np.stack(model.of(people)))
        overall = np.tensordot(model.bits, expected, 1)
        overall[np.arange(knows.people.count) <= people[:, None]] = -np.inf
        rows = np.repeat(np.arange(len(people)), _NEIGHBOURS)
        others = np.argpartition(overall, -_NEIGHBOURS)[:, -_NEIGHBOURS:].ravel()
        real = np.isfinite(overall[rows, others])
        ends.append(np.stack([people[rows], others])[:, real])
        levels.append(level_of(expected[:, rows[real], others[real]]))
    edges = np.flatnonzero(graph.sources < graph.targets)
    edges = edges[np.argsort(-np.nanmean(graph.scores[:, edges], axis=0))[:_MOST_EDGES]]
    fit = sum(
        np.log(fits_of(scores[edges], bits))[:, level]
        for scores, bits, level in zip(graph.scores, model.bits, np.hstack(levels), strict=True)
    )
    chosen, listed = linear_sum_assignment(fit, maximize=True)
    names = np.full(graph.count, -1)
    first, second = np.hstack(ends)[:, listed]
    names[graph.targets[edges[chosen]]] = second
    names[graph.sources[edges[chosen]]] = first
    return names[: view.opened.sizes[0]]
