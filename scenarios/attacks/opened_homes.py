"""Opened homes: two people whose pair was opened often live together, or near each other."""

import numpy as np
from scipy.spatial.distance import cdist

from nearlink.core.base.arrays import Floats
from nearlink.core.base.geo import cartesian
from nearlink.core.records import Positions
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.sealed_view import OpenedGraph, SealedView
from nearlink.scenarios.attacks.view import Knowledge

_STEPS, _NEAR_KM, _FADING = 20, 10, 0.01


@attack(
    title="Placing homes by the opened pairs",
    words="Spreads known addresses along the opened pairs, most of all where the addresses agree.",
    trial="sealed-places",
    protocols=("sealed",),
)
def opened_homes(view: SealedView, knows: Knowledge) -> Positions:
    """Needs `pairs`, and a position for each of those `people`."""
    rows, columns = knows.pairs.T
    places = next(iter(knows.people.positions.values())).take(columns)
    points = cartesian(places.latitude, places.longitude)
    near = (cdist(points, points) < _NEAR_KM).astype(np.float32)
    graph = OpenedGraph.of(view)
    ties = graph.ties(np.clip(_closeness(view, graph), 0, 1) ** 2)
    total = (ties.sum(axis=1) + _FADING)[:, None]
    usual = near.mean(axis=0)
    belief = np.zeros((graph.count, len(rows)), np.float32)
    for _ in range(_STEPS):
        belief[rows] = near - usual
        belief = ties @ belief / total
    choices = (belief + usual)[: view.opened.sizes[0]].argmax(axis=1)
    choices[rows] = np.arange(len(rows))
    return places.take(choices)


def _closeness(view: SealedView, graph: OpenedGraph) -> Floats:
    address = [field.address for field in view.schema.clk_fields]
    scores = graph.scores[address] if view.opened.fields and any(address) else graph.scores
    closeness: Floats = np.nan_to_num(scores).mean(axis=0)
    return closeness
