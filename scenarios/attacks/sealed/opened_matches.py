"""Attacks on the opened matches, which have no second person to give them away."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from nearlink.core.base.arrays import Floats, Ints, Mask, whole_rows
from nearlink.core.base.workers import Threads
from nearlink.core.sealed.addresses import FILLER, address_rows
from nearlink.core.sealed.keystream import Keystream
from nearlink.core.sealed.layout import ABSENT, FIRST_FIXED
from nearlink.core.sealed.shapes import choose_shapes
from nearlink.core.sealed.sizes import A, B
from nearlink.core.sealed.sketches import Sketches
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.methods.likelihood import Listed
from nearlink.scenarios.attacks.sealed_view import SealedView
from nearlink.scenarios.attacks.view import Knowledge

_MOST_ASSIGNED = 1000
_LOST_A_FIELD, _GAINED_A_FIELD, _OTHER_GRADE = 3.0, 8.0, 1.5


@attack(
    title="Reading gaps and common values",
    words="A match shows which fields it lacks and how rare its names are, and meets under fewer "
    "keys if its values are common. Gives each the listed person of whom all that is true.",
    trial="sealed-names",
    protocols=("sealed",),
)
def opened_gaps(view: SealedView, knows: Knowledge) -> Ints:
    listed, blocks = Listed(knows.people, view.layout), view.layout.blocks
    seen = view.met.readings[view.opened.pairs, : len(blocks)]
    present = seen & FIRST_FIXED > 0
    keys_met = view.met.keys_met[view.opened.pairs]
    # A typo costs keys too, so only matches without one say how common their values are.
    equal = view.layout.ungraded(seen) == view.layout.all_equal[: len(blocks)]
    exact = (equal | ~present).all(axis=1)
    pairs = np.lexsort([keys_met, ~exact, present.all(axis=1)])[:_MOST_ASSIGNED]
    has = listed.sketches[0].slots[:, [block.start for block in blocks]] != ABSENT
    held = np.array([_keys_held(view, sketches) for sketches in listed.sketches])
    misfit = (keys_met[pairs, None] - held.mean(axis=0)) ** 2 / (2 * held.var(axis=0) + 8)
    misfit *= exact[pairs, None]
    misfit += _LOST_A_FIELD * ~present[pairs] @ has.T + _GAINED_A_FIELD * present[pairs] @ ~has.T
    everyone = np.arange(knows.people.count)
    graded = listed.expected(everyone, everyone)[0]
    for name in view.layout.names:
        other_grade = seen[pairs, name, None] != graded[:, name]
        misfit += _OTHER_GRADE * other_grade * equal[pairs, name, None]
    misfit[:, knows.pairs[:, 1]] += misfit.max(initial=0)
    chosen, people = linear_sum_assignment(misfit)
    guesses = np.full(view.rows, -1)
    guesses[view.opened.ends[pairs[chosen]]] = people[:, None]
    return guesses


def _keys_held(view: SealedView, sketches: Sketches) -> Floats:
    """For each listed person, in a run of her own."""
    shapes = choose_shapes(sketches, view.layout, view.sizes.shapes)
    count, nobody = len(sketches.slots), np.zeros(0, bool)
    rows = address_rows(
        sketches,
        view.layout,
        shapes,
        Keystream(bytes(32)),
        side=A,
        rows=count,
        decoys=0,
        sampled=nobody,
        workers=Threads(),
    ).rows
    return np.bincount(rows[rows != FILLER], minlength=count).astype(float)


@attack(
    title="Comparing envelopes with known ones",
    words="Looks for bytes that an opened envelope shares with a known person's, as equal values "
    "would if a mask were used twice, and picks the listed person who shares those values.",
    trial="sealed-names",
    protocols=("sealed",),
    pairs=1000,
)
def known_envelopes(view: SealedView, knows: Knowledge) -> Ints:
    ends = view.opened.ends
    slots = view.envelopes(B).slots[view.met.envelopes[view.opened.pairs]]
    name_of = np.full(view.rows, -1)
    name_of[knows.pairs[:, 0]] = knows.pairs[:, 1]
    names = name_of[ends].max(axis=1, initial=-1)
    known: Mask = names >= 0
    votes = np.zeros((len(ends), knows.people.count), np.float32)
    for block, (start, fixed, shuffled) in zip(view.layout.blocks, view.layout.spans, strict=False):
        values = knows.people.codes(block.field.name)
        own = np.ascontiguousarray(slots[:, start : start + fixed + shuffled])
        prints = np.unique(whole_rows(own), return_inverse=True)[1]
        value_of = np.full(len(ends), -1)
        value_of[prints[known]] = values[names[known]]
        rarity = np.log(len(values) / np.bincount(values))[values].astype(np.float32)
        votes += (value_of[prints, None] == values) * rarity
    votes[:, knows.pairs[:, 1]] = -1
    guesses = np.full(view.rows, -1)
    guesses[ends] = votes.argmax(axis=1)[:, None]
    return guesses
