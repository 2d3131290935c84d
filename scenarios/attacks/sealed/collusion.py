"""Collusion: with a custodian's keys, the linkage unit writes envelopes for a list of its own."""

from dataclasses import replace

import numpy as np

from nearlink.core.base.arrays import Ints, Words
from nearlink.core.base.workers import Threads
from nearlink.core.sealed.addresses import FILLER
from nearlink.core.sealed.decoys import Decoys
from nearlink.core.sealed.envelopes import NUMBER_MASK, envelope_bytes, read_part
from nearlink.core.sealed.join import Join
from nearlink.core.sealed.mailing import Mailing
from nearlink.core.sealed.shapes import Shapes
from nearlink.core.sealed.sizes import A, B, Sizes
from nearlink.core.sealed.sketches import sketch
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.sealed_view import SealedView
from nearlink.scenarios.attacks.view import Knowledge


class _Probes(Mailing):
    """A pair's tag is then the first number of the other envelope's vector, which gives its row."""

    def numbers(self) -> Words:
        numbers = np.zeros_like(super().numbers())
        numbers[:, 0] = 1
        return numbers

    def decoys(self, *_: object) -> Decoys:
        readings = np.zeros((0, len(self.layout.spans)), np.uint8)
        return Decoys(
            np.full(self.sizes.decoys, FILLER),
            readings,
            np.zeros(0, np.uint64),
            np.zeros(self.sizes.bands, int),
        )


@attack(
    title="Looking people up with the keys",
    words="Writes envelopes for a list with the custodians' keys, and gives each row the person "
    "who meets it under the most keys.",
    who="The linkage unit, given the keys by a custodian",
    trial="sealed-names",
    protocols=("sealed",),
    keys=True,
)
def shared_keys(view: SealedView, knows: Knowledge) -> Ints:
    return np.concatenate([_look_up(view, knows, side) for side in (A, B)])


def _look_up(view: SealedView, knows: Knowledge, side: int) -> Ints:
    assert view.secrets
    keys, seed, shapes = view.secrets
    layout, sizes, own_side = view.layout, Sizes(knows.people.count, knows.people.count), 1 - side
    sketches = sketch(knows.people, layout, seed)
    probes = _Probes(sketches, layout, sizes, own_side, keys)
    own = probes.envelopes(Shapes.parse(shapes, layout), np.zeros(0, np.int64), Threads())
    room = np.empty(len(own.rows) * envelope_bytes(layout, own_side), np.uint8)
    own.seal(range(len(own.rows)), room)
    lists = {side: view.envelopes(side), own_side: read_part(room, layout, own_side)}
    join = Join(layout)
    join.merge(lists[A], lists[B])
    met = join.met()
    people = own.rows[np.searchsorted(own.addresses, lists[B].addresses[met.envelopes])]

    rows = np.arange((view.sizes.a_rows, view.sizes.b_rows)[side])
    theirs = Mailing(replace(sketches, person=rows), layout, sizes, side, keys).numbers()[:, 0]
    row_of = dict(zip((theirs & np.uint64(NUMBER_MASK)).tolist(), rows.tolist(), strict=True))
    guesses = np.full(len(rows), -1)
    for pair in np.argsort(met.keys_met):
        if (row := row_of.get(int(met.tags[pair]))) is not None:
            guesses[row] = people[pair]
    return guesses
