"""A custodian's whole list for one other custodian: its rows, fillers and decoys, in order."""

from dataclasses import replace

import numpy as np

from nearlink.core.base.arrays import Filters, Ints, Words
from nearlink.core.base.workers import Workers
from nearlink.core.sealed.addresses import FILLER, add_decoys, address_rows, sort_by_address
from nearlink.core.sealed.decoys import Decoys, decoys_of_a, decoys_of_b, sample_for_decoys
from nearlink.core.sealed.envelopes import TAG_DIMENSIONS, Envelopes
from nearlink.core.sealed.keystream import Keystream
from nearlink.core.sealed.layout import ABSENT, Layout
from nearlink.core.sealed.opening import NOBODY, label_of
from nearlink.core.sealed.shapes import Shapes
from nearlink.core.sealed.sizes import FEWEST_TO_GRADE, A, Sizes
from nearlink.core.sealed.sketches import Sketches


class Mailing:
    """`keys` are the two custodians' own, for this run. A label is its row's `person`."""

    def __init__(
        self, sketches: Sketches, layout: Layout, sizes: Sizes, side: int, keys: Keystream
    ) -> None:
        self.sketches, self.layout, self.sizes, self.side = sketches, layout, sizes, side
        self.keys = keys
        if sizes.b_rows < FEWEST_TO_GRADE <= len(sketches.slots):
            self.sketches = replace(sketches, slots=sketches.slots.copy())
            self.sketches.slots[:, layout.grades] = ABSENT

    def envelopes(self, shapes: Shapes, survey: Ints, workers: Workers) -> Envelopes:
        sketches, sizes, side = self.sketches, self.sizes, self.side
        addressing = self.keys.under("addresses")
        addressed = address_rows(
            sketches,
            self.layout,
            shapes,
            addressing,
            side=side,
            rows=(sizes.a_rows, sizes.b_rows)[side],
            decoys=sizes.decoys,
            sampled=sample_for_decoys(sketches, sizes) if side == A else np.zeros(0, bool),
            workers=workers,
        )
        decoys = self.decoys(shapes, addressed.rivals, survey)
        slots = self._slots()
        holders = np.where(decoys.holders == FILLER, FILLER, len(slots) + decoys.holders)
        add_decoys(addressed, holders, addressing, side)
        addresses, rows, _ = addressed
        del addressed
        sort_by_address(addresses, rows, workers)
        numbers = np.vstack([self.numbers(), self._numbers_of(decoys)])
        pads = self.keys.under("pads")
        return Envelopes(
            self.layout,
            side,
            pads,
            addresses,
            rows,
            slots,
            decoys.readings,
            numbers,
            decoys.housemates,
        )

    def decoys(self, shapes: Shapes, rivals: list[Words], survey: Ints) -> Decoys:
        if self.side == A:
            return decoys_of_a(self.sketches, self.layout, self.sizes, shapes, rivals, survey)
        return decoys_of_b(self.sketches, self.layout, self.sizes)

    def numbers(self) -> Words:
        """For each row, its person's tag vector and label."""
        person = self.sketches.person
        numbers = self.keys.under("tags", self.side).at(person, 0, TAG_DIMENSIONS // 2 + 1)
        numbers[:, 0] |= np.uint64(self.side == A)  # With one odd, every tag is as likely.
        return np.column_stack([numbers[:, :TAG_DIMENSIONS], label_of(person, self.side)])

    def _numbers_of(self, decoys: Decoys) -> Words:
        numbers = np.zeros((len(decoys.tags), TAG_DIMENSIONS + 1), np.uint64)
        numbers[:, 0] = decoys.tags
        if self.side == A:
            numbers[:, 0] = self.keys.under("decoy tags").at(decoys.tags)[:, 0]
        numbers[:, -1] = label_of(np.array(NOBODY), self.side)
        return numbers

    def _slots(self) -> Filters:
        columns = self.layout.columns[self.side]
        padded = np.append(columns, np.zeros(-len(columns) % 16, int))
        slots = self.sketches.slots.take(padded, axis=1)
        if self.side != A:
            slots += slots == ABSENT
        return slots
