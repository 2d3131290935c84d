"""A small file: its few anonymous pairs may show which of a register's people it holds."""

import numpy as np

from nearlink.core.base.arrays import Floats
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.methods.likelihood import Listed
from nearlink.scenarios.attacks.sealed.opened_pairs import likest_pairs
from nearlink.scenarios.attacks.sealed_view import SealedView
from nearlink.scenarios.attacks.view import Knowledge

_UNEXPLAINED = 0.05


@attack(
    title="Reading the anonymous pairs",
    words="Knows everyone in the larger file. For each non-match that met, it finds the two people "
    "who would give those readings, and takes one of them to be in the smaller file.",
    trial="sealed-presence",
    protocols=("sealed",),
    variants=[{"rows": 1}],
    rows=20,
)
def met_readings(view: SealedView, knows: Knowledge) -> Floats:
    """For each of `people`, who are the larger file: the higher, the likelier in the smaller."""
    listed = Listed(knows.people, view.layout)
    candidates = likest_pairs(listed)
    expected, blame = listed.expected(*candidates), np.zeros(candidates.shape[1])
    # Two people meet more often the more alike they are.
    meets = np.exp(view.layout.levels(expected[0]).sum(axis=0) / 5)
    meets /= meets.mean() if len(meets) else 1
    readings = np.delete(view.met.readings, view.opened.decoys, axis=0)
    for seen in readings[~listed.plainly_one_person(readings)]:
        fit = listed.fit(seen, expected) * meets
        blame += fit / (fit.sum() + _UNEXPLAINED)
    return np.bincount(candidates.ravel(), np.tile(blame, 2), knows.people.count).astype(float)
