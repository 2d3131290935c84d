"""Known plaintext: learn the encoding from identified CLKs, then pick the rest from a list."""

from nearlink.core.base.arrays import Ints
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.growth import fit_scores, rule_out, without_hubs
from nearlink.scenarios.attacks.resemblance import Resemblance, centred
from nearlink.scenarios.attacks.rule90_inverse import undone
from nearlink.scenarios.attacks.view import Knowledge, View


@attack(
    title="Learning from many known people",
    words="Learns the encoding from many identified CLKs, and picks the rest from a long list.",
    listed=10_000,
    pairs=1000,
)
def known_plaintext(view: View, knows: Knowledge) -> Ints:
    """Needs `people` and many `pairs`. The list may be far longer than the file."""
    rows, columns = knows.pairs.T
    view = undone(view)
    clks = centred(view.bits())
    people = Resemblance(knows.people, view.schema).to(columns)
    means = people.mean(axis=0)
    people -= people.mean(axis=1, keepdims=True) + means - means.mean()
    people /= max(1e-3, people[columns].diagonal().mean())
    scores = fit_scores(clks @ clks[rows].T, people, knows.pairs)
    rule_out(scores, knows.pairs)
    guesses: Ints = without_hubs(scores).argmax(axis=1)
    return guesses
