"""The linkage unit's merge of two sorted lists. It keeps each distinct pair, and no envelope."""

from typing import Any, NamedTuple

import numpy as np

from nearlink.core.base.arrays import Filters, Ints, Words
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.sealed.envelopes import NUMBER_MASK, TAG_DIMENSIONS, Part, number_at
from nearlink.core.sealed.keystream import mix
from nearlink.core.sealed.layout import FIRST_FIXED, Layout

_FIRST_ROOM = 1 << 14


class Met(NamedTuple):
    """The pairs that met, in the order that they first did. Nothing here says whose they are."""

    readings: Filters
    """[pair, comparison]"""
    tags: Words
    """Equal for two pairs that are variants of the same two people."""
    keys_met: Ints
    envelopes: Ints
    """The place in B's list of an envelope of the pair."""
    labels: Words
    """Of A's envelope at that address, still under its pad."""


class Join:
    def __init__(self, layout: Layout) -> None:
        self._spans = layout.spans
        self._count = 0
        self._met = Met(
            np.empty((0, len(layout.spans)), np.uint8),
            tags=np.empty(0, np.uint64),
            keys_met=np.empty(0, np.int32),
            envelopes=np.empty(0, np.int32),
            labels=np.empty(0, np.uint64),
        )
        self._prints, self._table = np.empty(0, np.uint64), np.empty(0, np.int32)
        self._b_passed = 0

    def met(self) -> Met:
        return Met._make(column[: self._count] for column in self._met)

    def merge(self, a: Part, b: Part) -> tuple[Part, Part]:
        """Take the next envelopes of each list until one runs out. Returns what is left."""
        self._make_room(self._count + min(len(a.addresses), len(b.addresses)))
        state: list[Any] = [self._b_passed, self._table, self._prints, self._count, *self._met]
        rows, columns, self._count = _merge(*a, *b, self._spans, *state)
        self._b_passed += columns
        return Part._make(some[rows:] for some in a), Part._make(some[columns:] for some in b)

    def _make_room(self, needed: int) -> None:
        if needed <= len(self._prints):
            return
        room = max(_FIRST_ROOM, 1 << needed.bit_length())

        def longer(column: Any) -> Any:
            grown = np.empty((room, *column.shape[1:]), column.dtype)
            grown[: self._count] = column[: self._count]
            return grown

        self._met, self._prints = Met._make(map(longer, self._met)), longer(self._prints)
        self._table = np.full(2 * room, -1, np.int32)
        _index(self._table, self._prints[: self._count])


@inlined
def _place_of(fingerprint: np.uint64, table: Ints, prints: Words) -> int:
    at = np.int64(fingerprint >> np.uint64(1)) & (len(table) - 1)
    while table[at] >= 0 and prints[table[at]] != fingerprint:
        at = (at + 1) & (len(table) - 1)
    return int(at)


@compiled
def _index(table: Ints, prints: Words) -> None:
    for pair in range(len(prints)):
        table[_place_of(prints[pair], table, prints)] = pair


@compiled
def _merge(
    a_addresses: Words,
    a_slots: Filters,
    a_numbers: Filters,
    b_addresses: Words,
    b_slots: Filters,
    b_numbers: Filters,
    spans: Ints,
    b_passed: int,
    table: Ints,
    prints: Words,
    count: int,
    readings: Filters,
    tags: Words,
    keys_met: Ints,
    envelopes: Ints,
    labels: Words,
) -> tuple[int, int, int]:
    a = b = 0
    equal = np.empty(a_slots.shape[1], np.uint8)
    while a < len(a_addresses) and b < len(b_addresses):
        left, right = a_addresses[a], b_addresses[b]
        if left == right:
            tag = np.uint64(0) - number_at(a_numbers, a, TAG_DIMENSIONS)
            tag -= number_at(b_numbers, b, TAG_DIMENSIONS)
            for at in range(TAG_DIMENSIONS):
                tag += number_at(a_numbers, a, at) * number_at(b_numbers, b, at)
            fingerprint = tag = tag & np.uint64(NUMBER_MASK)
            for slot in range(len(equal)):
                equal[slot] = a_slots[a, slot] == b_slots[b, slot]
            for comparison in range(len(spans)):
                start, fixed = np.uint64(spans[comparison, 0]), np.uint64(spans[comparison, 1])
                reading = np.uint64(0)
                for slot in range(fixed):
                    reading += np.uint64(FIRST_FIXED * equal[start + slot]) << slot
                for slot in range(np.uint64(spans[comparison, 2])):
                    reading += equal[start + fixed + slot]
                readings[count, comparison] = reading
                fingerprint = mix(fingerprint) + reading
            fingerprint = mix(fingerprint)
            place = _place_of(fingerprint, table, prints)
            if table[place] >= 0:
                keys_met[table[place]] += 1
            else:
                table[place], prints[count], tags[count] = count, fingerprint, tag
                keys_met[count], envelopes[count] = 1, b_passed + b
                labels[count] = number_at(a_numbers, a, TAG_DIMENSIONS + 1)
                count += 1
        a += left <= right
        b += right <= left
    return a, b, count
