"""Geolocation: alike CLKs live near each other, so a few known addresses place the rest."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.base.geo import cartesian
from nearlink.core.records import Positions
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.methods.inverses import undone
from nearlink.scenarios.attacks.methods.resemblance import centred
from nearlink.scenarios.attacks.methods.salt_groups import centred_by_group, groups_if_salted
from nearlink.scenarios.attacks.view import Knowledge, View

_SCALES_KM = (5, 15, 60)
_NOISES = (0.02, 0.06, 0.2, 0.6, 2.0)


@attack(
    title="Placing homes",
    words="Learns from some known addresses which bits go with which place.",
    trial="places",
)
def geolocation(view: View, knows: Knowledge) -> Positions:
    """Needs `pairs`, and a position for each of those `people`. Gives a position for each CLK.

    It regresses nearness to each known address on the bits, and picks the address that fits best.
    """
    rows, columns = knows.pairs.T
    places = next(iter(knows.people.positions.values())).take(columns)
    points = cartesian(places.latitude, places.longitude)
    km = cdist(points, points)
    nearness = np.mean([np.exp(-km / scale) for scale in _SCALES_KM], axis=0)
    usual = nearness.mean(axis=0)

    def skill_when_left_out(inverse: Floats) -> float:
        estimates = nearness - inverse @ (nearness - usual) / np.diag(inverse)[:, None]
        np.fill_diagonal(estimates, -np.inf)
        return float(nearness[np.arange(len(rows)), estimates.argmax(axis=1)].mean())

    tries = (
        (alike, np.linalg.inv(alike[rows] + noise * np.eye(len(rows))))
        for alike in _likenesses(undone(view), rows)
        for noise in _NOISES
    )
    alike, inverse = max(tries, key=lambda one: skill_when_left_out(one[1]))
    weights = inverse @ (nearness - usual)
    choices = (alike @ weights.astype(np.float32) + usual).argmax(axis=1)
    choices[rows] = np.arange(len(rows))
    return places.take(choices)


def _likenesses(view: View, known: Ints) -> Iterator[Floats]:
    """Of each CLK to the known ones. Between two salts it is only noise, and may be left out."""
    clks = centred(view.address_bits())
    yield clks @ clks[known].T
    if (groups := groups_if_salted(view)) is not None:
        clks = centred_by_group(view.bits(), groups)
        yield (clks @ clks[known].T) * (groups[:, None] == groups[known])
