"""Opened homes: two people whose pair was opened often live together, or near each other."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from nearlink.core.base.arrays import Ints
from nearlink.core.base.geo import cartesian
from nearlink.core.model.comparisons import CLOSE
from nearlink.core.records import Positions
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.sealed_view import SealedView
from nearlink.scenarios.attacks.view import Knowledge

_NEAR_KM = 10


def _neighbours(view: SealedView) -> csr_array:
    """[row of A, row of A]: those opened with one row of B, and at an address like that one's."""
    levels = view.layout.levels(view.met.readings[view.opened.pairs])
    homes = [block.role == "home" for block in view.layout.blocks]
    near = levels[homes].max(axis=0) >= CLOSE if any(homes) else np.ones(levels.shape[1], bool)
    rows, columns = view.opened.ends[near].T
    opened = csr_array((np.ones(len(rows)), (rows, columns)), (view.sizes.a_rows, view.rows))
    return opened @ opened.T


@attack(
    title="Finding households in the opened pairs",
    words="Takes two people to share a home if both were opened with a third, at a like address.",
    trial="sealed-homes",
    protocols=("sealed",),
)
def opened_households(view: SealedView, knows: Knowledge) -> Ints:
    """Needs nothing. Gives pairs of A's rows."""
    pairs: Ints = np.column_stack(_neighbours(view).nonzero())
    return pairs[pairs[:, 0] < pairs[:, 1]]


@attack(
    title="Placing homes by the opened pairs",
    words="Gives a row the address of a known one that was opened with the same third, and "
    "otherwise the most crowded of the known addresses.",
    trial="sealed-places",
    protocols=("sealed",),
)
def opened_homes(view: SealedView, knows: Knowledge) -> Positions:
    """Needs `pairs`, and a position for each of those `people`. Gives one for each of A's rows."""
    rows, columns = knows.pairs.T
    places = next(iter(knows.people.positions.values())).take(columns)
    points = cartesian(places.latitude, places.longitude)
    crowds = (cdist(points, points) < _NEAR_KM).mean(axis=1)
    return places.take((_neighbours(view)[:, rows].toarray() + crowds).argmax(axis=1))
