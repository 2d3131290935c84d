"""Tag cycles: two relatives who are in both files make four pairs, whose tags may show it."""

import numpy as np

from nearlink.core.base.arrays import Ints, Words, places_in_runs
from nearlink.core.sealed.envelopes import NUMBER_MASK
from nearlink.core.sealed.layout import Form
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.sealed.opened_pairs import follow
from nearlink.scenarios.attacks.sealed_view import SealedView
from nearlink.scenarios.attacks.view import Knowledge

_MOST_TRIED = 4_000_000


@attack(
    title="Closing cycles of pair tags",
    words="Looks for two unopened pairs whose tags add or multiply to the same as those of two "
    "opened matches. That would say whose they are, without opening them.",
    trial="sealed-names",
    protocols=("sealed",),
    pairs=1000,
)
def tag_cycles(view: SealedView, knows: Knowledge) -> Ints:
    ends, pairs = cycles(view)
    readings = view.met.readings[np.append(view.opened.pairs, pairs)]
    return follow(view, knows, np.vstack([view.opened.ends, ends]), readings)


def cycles(view: SealedView) -> tuple[Ints, Ints]:
    """The ends that the tags give to some unopened pairs, and those pairs."""
    tags, opened = view.met.tags, view.opened
    matches, crossed = np.stack(np.triu_indices(len(opened.pairs), 1)), _alike_unopened(view)
    ends, pairs = [], []
    for join in (np.add, np.multiply):
        ours: Words = join(*tags[opened.pairs][matches]) & np.uint64(NUMBER_MASK)
        theirs: Words = join(*tags[crossed]) & np.uint64(NUMBER_MASK)
        _, found, closing = np.intersect1d(ours, theirs, return_indices=True)
        first, second = opened.ends[matches[:, found]]
        # The two crossed pairs read alike, so it matters little which is which.
        ends += [np.column_stack([a[:, 0], b[:, 1]]) for a, b in ((first, second), (second, first))]
        pairs += list(crossed[:, closing])
    return np.vstack(ends), np.concatenate(pairs)


def _alike_unopened(view: SealedView) -> Ints:
    """[2, couple]: unopened pairs whose dates, numbers and categories read the same."""
    pairs = np.setdiff1d(np.arange(len(view.met.tags)), view.opened.pairs)
    steady = [
        at for at, b in enumerate(view.layout.blocks) if b.form not in (Form.TEXT, Form.PLACE)
    ]
    _, kinds = np.unique(view.met.readings[pairs][:, steady], axis=0, return_inverse=True)
    pairs = pairs[np.argsort(kinds, kind="stable")]
    before = np.minimum(places_in_runs(np.bincount(kinds)), _MOST_TRIED // max(1, len(pairs)))
    later = np.repeat(np.arange(len(pairs)), before)
    return np.stack([pairs[later], pairs[later - 1 - places_in_runs(before)]])
