"""Envelopes: a row's slots, pair tag and label, under pads that come from the address.

A part of a list is sent a column at a time: all its addresses, then its slots, tags and labels.
"""

import hashlib
from dataclasses import dataclass
from math import factorial
from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Filters, Ints, Words
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.sealed.keystream import Keystream
from nearlink.core.sealed.layout import COUNT_BITS, FIRST_FIXED, HASHES, Layout
from nearlink.core.sealed.sizes import A

ADDRESS_BYTES = 8
NUMBER_BYTES = 6
"""Tags and labels are numbers modulo 2^48."""
NUMBER_MASK = (1 << 8 * NUMBER_BYTES) - 1
TAG_DIMENSIONS = 3
"""A pair's tag is the inner product of two people's vectors. Tags are then independent unless
they include every pair of four people with four others. A sum would show any two with two."""

# Words of an envelope's pad after the label's: the tag's, spares, and one for each shuffle.
_TAG_PAD, _SPARE_FACTORS = 1, 2 + 2 * TAG_DIMENSIONS
_SPARE_WORDS = 2
_SHUFFLE_BITS = 60
_ORDERS = np.array([factorial(n) for n in range(HASHES + 1)], np.uint64)
_BIASED_BELOW = np.uint64(1 << _SHUFFLE_BITS) % _ORDERS
_BATCH = 512


class Part(NamedTuple):
    """Views of a message's bytes. Only A's have labels."""

    addresses: Words
    slots: Filters
    numbers: Filters
    """The masked vector, the tag's correction, and any label."""


def _number_bytes(side: int) -> int:
    return NUMBER_BYTES * (TAG_DIMENSIONS + 1 + (side == A))


def envelope_bytes(layout: Layout, side: int) -> int:
    return ADDRESS_BYTES + layout.slots + _number_bytes(side)


def read_part(content: bytes | memoryview | Filters, layout: Layout, side: int) -> Part:
    flat = np.frombuffer(content, np.uint8)
    count = len(flat) // envelope_bytes(layout, side)
    addresses, slots, numbers = np.split(
        flat, [count * ADDRESS_BYTES, count * (ADDRESS_BYTES + layout.slots)]
    )
    return Part(
        addresses.view("<u8"),
        slots.reshape(count, layout.slots),
        numbers.reshape(count, _number_bytes(side)),
    )


def label_pads(pads: Keystream, addresses: Words) -> Words:
    return pads.at(addresses)[:, 0]


@dataclass(frozen=True, repr=False)
class Envelopes:
    """One side's list, sealed a part at a time. It is the same bytes each time."""

    layout: Layout
    side: int
    pads: Keystream
    addresses: Words
    rows: Ints
    """For each address, a row of `slots`, or past those one of `decoys`. A filler's is -1."""
    slots: Filters
    """[row, slot], padded to whole blocks of AES."""
    decoys: Filters
    """[row, comparison]: readings."""
    numbers: Words
    """For each row and then each decoy, its tag vector and its label."""
    housemates: Ints
    """As in `Decoys`."""

    def seal(self, span: range, out: Filters) -> None:
        part = read_part(out, self.layout, self.side)
        part.addresses[:] = self.addresses[span.start : span.stop]
        rows = self.rows[span.start : span.stop]
        for start in range(0, len(span), _BATCH):
            batch = slice(start, start + _BATCH)
            # A filler is sealed like any row, so that it takes as long and looks the same.
            slots = self.slots.take(rows[batch], axis=0, mode="clip")
            factors, offsets, others = self._pads_at(part.addresses[batch])
            decoy = rows[batch] - len(self.slots)
            _arrange(slots, decoy, self.decoys, self.side, self.layout.spans, factors, others)
            _mask_slots(
                slots.ravel(), factors.view(np.uint8).ravel(), offsets.view(np.uint8).ravel()
            )
            part.slots[batch] = slots[:, : self.layout.slots]
            numbers = self.numbers.take(rows[batch], axis=0, mode="clip")
            _mask_numbers(numbers, others, self.side, part.numbers[batch])

    def digest(self) -> bytes:
        """Of all that the pads cover."""
        whole = hashlib.sha256()
        for array in (self.addresses, self.rows, self.slots, self.decoys, self.numbers):
            whole.update(array.ravel().data)
        return whole.digest()

    def _pads_at(self, addresses: Words) -> tuple[Words, Words, Words]:
        """The factor and the offset of each slot, and all else."""
        blocks = self.slots.shape[1] // 16
        spares = 2 + blocks // 8  # One factor in 256 is zero, and is drawn again.
        others = -(-(_SPARE_FACTORS + spares + _SPARE_WORDS + len(self.layout.spans)) // 2)
        return (
            self.pads.at(addresses, others, blocks),
            self.pads.at(addresses, others + blocks, blocks),
            self.pads.at(addresses, 0, others),
        )


@inlined
def _has_zero_byte(word: np.uint64) -> bool:
    return bool((word - np.uint64(0x0101010101010101)) & ~word & np.uint64(0x8080808080808080))


@compiled
def _arrange(
    slots: Filters,
    decoy: Ints,
    decoys: Filters,
    side: int,
    spans: Ints,
    factors: Words,
    pads: Words,
) -> None:
    """Write the decoys' slots, shuffle each comparison, and replace the factors that are zero."""
    factor_bytes, pad_bytes = factors.view(np.uint8), pads.view(np.uint8)
    shuffles = pads.shape[1] - len(spans)
    low, bits = np.uint64((1 << _SHUFFLE_BITS) - 1), np.uint64(_SHUFFLE_BITS)
    for row in range(len(slots)):
        spare_word = 0
        for comparison in range(len(spans)):
            fixed, count = spans[comparison, 1], spans[comparison, 2]
            first = spans[comparison, 0] + fixed
            if decoy[row] >= 0:
                reading = decoys[decoy[row], comparison]
                for slot in range(fixed):
                    slots[row, first - fixed + slot] = (1 + side) * (
                        not reading & FIRST_FIXED << slot
                    )
                for slot in range(count):
                    slots[row, first + slot] = 0 if slot < reading & COUNT_BITS else 1 + side
            # One number gives the whole shuffle, a digit at a time, as Brackett-Rozinsky and
            # Lemire do it. One in a million would bias it, and a spare takes its place.
            draw = pads[row, shuffles + comparison] & low
            if (draw * _ORDERS[count]) & low < _BIASED_BELOW[count]:
                draw = pads[row, shuffles - 1 - spare_word % _SPARE_WORDS] & low
                spare_word += 1
            for left in range(count, 1, -1):
                draw *= np.uint64(left)
                here, there = np.uint64(first + left - 1), np.uint64(first) + (draw >> bits)
                slots[row, here], slots[row, there] = slots[row, there], slots[row, here]
                draw &= low
        spare, last_spare = 8 * _SPARE_FACTORS, 8 * (shuffles - _SPARE_WORDS)
        for word in range(factors.shape[1]):
            if _has_zero_byte(factors[row, word]):
                for at in range(8 * word, 8 * word + 8):
                    while not factor_bytes[row, at]:
                        factor_bytes[row, at] = pad_bytes[row, spare] if spare < last_spare else 1
                        spare += 1


@compiled
def _mask_slots(slots: Filters, factors: Filters, offsets: Filters) -> None:
    """a * x + b in AES's field of 256 elements. Two unequal slots become any unequal two."""
    for at in range(len(slots)):
        value, factor, product = np.int8(slots[at]), np.int8(factors[at]), np.int8(0)
        for _ in range(8):
            product = np.int8(np.int8(product + product) ^ (0x1B if product < 0 else 0))
            product = np.int8(product ^ (value if factor < 0 else np.int8(0)))
            factor = np.int8(factor + factor)
        slots[at] = product ^ offsets[at]


@inlined
def _put(number: np.uint64, out: Filters, row: int, place: int) -> None:
    for at in range(NUMBER_BYTES):
        out[row, place * NUMBER_BYTES + at] = number >> np.uint64(8 * at)


@inlined
def number_at(numbers: Filters, row: int, place: int) -> np.uint64:
    number = np.uint64(0)
    for at in range(NUMBER_BYTES):
        number |= np.uint64(numbers[row, place * NUMBER_BYTES + at]) << np.uint64(8 * at)
    return number


@compiled
def _mask_numbers(numbers: Words, pads: Words, side: int, out: Filters) -> None:
    """A sends u + r and u.s + z. B sends v + s and r.(v + s) - z. Together they give u.v."""
    for row in range(len(numbers)):
        z = pads[row, _TAG_PAD + 2 * TAG_DIMENSIONS]
        correction = z if side == A else np.uint64(0) - z
        for at in range(TAG_DIMENSIONS):
            r, s = pads[row, _TAG_PAD + at], pads[row, _TAG_PAD + TAG_DIMENSIONS + at]
            masked = numbers[row, at] + (r if side == A else s)
            correction += numbers[row, at] * s if side == A else r * masked
            _put(masked, out, row, at)
        _put(correction, out, row, TAG_DIMENSIONS)
        if side == A:
            _put(numbers[row, TAG_DIMENSIONS] ^ pads[row, 0], out, row, TAG_DIMENSIONS + 1)
