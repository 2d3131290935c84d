"""How well two people on a list would explain the readings of a pair that met."""

from functools import cached_property

import numpy as np

from nearlink.core.base.arrays import Filters, Floats, Ints, Mask, places_in_runs
from nearlink.core.records import Records
from nearlink.core.sealed.layout import (
    ABSENT,
    COUNT_BITS,
    FIRST_FIXED,
    OWN_ROLES,
    Form,
    Layout,
)
from nearlink.core.sealed.sketches import sketch

_SEEDS = 3
_TYPO, _REPLACED, _MOVED, _MISSED, _ANYTHING = 0.15, 0.03, 0.3, 0.1, 0.002
"""How well each mishap explains a reading, against a perfect fit."""
_OTHER_GRADE = 0.3
_LARGEST_GROUP = 30


class Listed:
    """She sketches her list under seeds of her own, and averages them."""

    def __init__(self, people: Records, layout: Layout) -> None:
        self.people, self.layout = people, layout
        self.sketches = [sketch(people, layout, bytes([seed]) * 32) for seed in range(_SEEDS)]

    def expected(self, first: Ints, second: Ints) -> tuple[Filters, Floats]:
        """[pair, comparison]: the readings under one seed, and the mean counts under all."""
        each = [self.layout.readings_within(one.slots, first, second) for one in self.sketches]
        return each[0], np.mean([one & COUNT_BITS for one in each], axis=0, dtype=np.float32)

    def fit(self, seen: Filters, expected: tuple[Filters, Floats]) -> Floats:
        """For each listed pair: 1 if it would give just these readings, and otherwise less."""
        graded, counts = expected
        readings, plain = self.layout.ungraded(graded), self.layout.ungraded(seen)
        personal, address = np.ones((2, len(readings)), np.float32)
        same_home = False
        for at, block in enumerate(self.layout.blocks):
            present = readings[:, at] & FIRST_FIXED > 0
            if not seen[at] & FIRST_FIXED:
                fit = np.where(present, _MISSED, 1)
            else:
                slots = int(self.layout.spans[at, 2])
                fit = _fit(block.form, int(plain[at]), readings[:, at], counts[:, at], slots)
                fit = np.where(present, fit, 0) + _ANYTHING
                if seen[at] != plain[at]:  # Her list grades a name much as A's file does.
                    fit *= np.where(graded[:, at] == seen[at], 1, _OTHER_GRADE)
                same_home |= block.role == "home" and plain[at] == self.layout.all_equal[at]
            product = address if block.field.address else personal
            product *= fit
        found: Floats = personal * (address + (_ANYTHING if same_home else _MOVED))
        return found

    def plainly_one_person(self, seen: Filters) -> Mask:
        """For each pair that met: whether all that housemates would not share is equal."""
        own = [at for at, block in enumerate(self.layout.blocks) if block.role in OWN_ROLES]
        equal = (self.layout.ungraded(seen) == self.layout.all_equal)[:, own]
        alike: Mask = (equal | (seen[:, own] == 0)).all(axis=1) & (equal.sum(axis=1) > 1)
        return alike

    @cached_property
    def near_pairs(self) -> Ints:
        """[side, pair]: the listed people who share a value that few others have."""
        found = [np.zeros(0, np.int64)]
        for block in self.layout.blocks:
            rows = np.flatnonzero(self.sketches[0].slots[:, block.start] != ABSENT)
            codes = self.people.codes(block.field.name)[rows]
            rows = rows[np.argsort(codes, kind="stable")]
            sizes = np.bincount(codes)
            before = places_in_runs(sizes) * np.repeat(sizes <= _LARGEST_GROUP, sizes)
            later = np.repeat(np.arange(len(rows)), before)
            found.append(rows[later - 1 - places_in_runs(before)] * self.people.count + rows[later])
        return np.stack(np.divmod(np.unique(np.concatenate(found)), self.people.count))


def _fit(form: Form, seen: int, readings: Filters, counts: Floats, slots: int) -> Floats:
    count = seen & COUNT_BITS
    if form is Form.CATEGORY:
        return np.where(readings == seen, 1.0, 0.0)
    if form in (Form.DATE, Form.NUMBER):  # These readings are the same under any seed.
        typo = (abs(counts - count) <= 1) | (
            (counts > count) & (readings & seen & 4 * FIRST_FIXED > 0)
        )
        return np.where(readings == seen, 1.0, _REPLACED * typo)
    if seen & 2 * FIRST_FIXED and count == slots:
        return np.where(readings == seen, 1.0, 0.0)
    spread = 2.0 if form is Form.PLACE else (counts * (1 - counts / slots) + 0.3) * (1 + 1 / _SEEDS)
    near = np.exp(-((counts - count) ** 2) / (2 * spread)) * (counts < slots)
    mishap = np.where(count > counts / 4, _TYPO, _REPLACED) * (count < counts)
    fit: Floats = np.maximum(near, mishap)
    return fit
