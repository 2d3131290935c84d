"""Seeded matching: a few identified CLKs give away their neighbours, and those give away more."""

from nearlink.core.base.arrays import Ints
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.growth import grow_from_known
from nearlink.scenarios.attacks.view import Knowledge, View

_ROUNDS = 10


@attack(
    title="Matching from a few known people",
    words="Predicts a CLK for each listed person from a few identified CLKs, adds the best "
    "matches to those, and repeats.",
    overlap=0.5,
    pairs=50,
)
def seeded_matching(view: View, knows: Knowledge) -> Ints:
    """Needs `people` and some `pairs`."""
    return grow_from_known(view, knows, _ROUNDS)
