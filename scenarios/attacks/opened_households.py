"""Opened households: two people whose pair was opened, and is no link, often share a home."""

import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.sealed_view import OpenedGraph, SealedView
from nearlink.scenarios.attacks.view import Knowledge


@attack(
    title="Finding households in the opened pairs",
    words="Takes two people to share a home if their pair was opened and is no link, or if both "
    "were opened with a third.",
    trial="sealed-homes",
    protocols=("sealed",),
)
def opened_households(view: SealedView, knows: Knowledge) -> Ints:
    """Needs nothing. Gives pairs of the first file's rows."""
    graph, size = OpenedGraph.of(view), view.opened.sizes[0]
    ties = graph.ties(np.ones(len(graph.sources)))
    first, second = (ties + ties @ ties)[:size, :size].nonzero()
    pairs: Ints = np.column_stack([first, second])[first < second]
    return pairs
