"""Known pairs: a few identified CLKs give away the encoding or their neighbours, then the rest."""

from nearlink.core.base.arrays import Ints
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.methods.growth import grow_from_known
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


@attack(
    title="Learning from many known people",
    words="Learns the encoding from many identified CLKs, and picks the rest from a long list.",
    listed=10_000,
    pairs=1000,
)
def known_plaintext(view: View, knows: Knowledge) -> Ints:
    """Needs `people` and many `pairs`. The list may be far longer than the file."""
    return grow_from_known(view, knows, rounds=1)
