"""Known plaintext: learn the encoding from identified CLKs, then pick the rest from a list."""

from nearlink.core.base.arrays import Ints
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.growth import grow_from_known
from nearlink.scenarios.attacks.view import Knowledge, View


@attack(
    title="Learning from many known people",
    words="Learns the encoding from many identified CLKs, and picks the rest from a long list.",
    listed=10_000,
    pairs=1000,
)
def known_plaintext(view: View, knows: Knowledge) -> Ints:
    """Needs `people` and many `pairs`. The list may be far longer than the file."""
    return grow_from_known(view, knows, rounds=1)
