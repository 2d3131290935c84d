"""From match keys to addresses. Each distinct key gets one envelope, and fillers do the rest."""

from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Filters, Ints, Mask, Words
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.base.workers import Workers
from nearlink.core.sealed.keystream import Keystream, mix, mixed
from nearlink.core.sealed.layout import ABSENT, DETAIL, WHOLE, Layout
from nearlink.core.sealed.shapes import Shapes
from nearlink.core.sealed.sketches import Sketches

FILLER = -1
"""In place of a row: an envelope that no other will meet."""

# The second word of what is encrypted to make an address is a shape's number plus one of these.
_KEY, _DECOY, _FILLER_OF_A = (kind << 32 for kind in range(3))
_ROWS_A_TASK = 1 << 17
_BUCKET_BITS = 9


class Addressed(NamedTuple):
    addresses: Words
    """With room at the end for the decoys."""
    rows: Ints
    rivals: list[Words]
    """For each shape, the sampled rows that hold a key first, each with another of its holders:
    the row in the upper half of a word, and the other in the lower."""


def salts_of(layout: Layout) -> Words:
    """[column, slot's value]: what it adds to a key. The two names add alike, and so commute."""
    salts = np.arange(layout.sketch_bytes, dtype=np.uint64)
    if layout.names:
        given, family = (layout.blocks[at] for at in layout.names)
        salts[family.start : family.stop] = salts[given.start : given.stop]
    table: Words = mixed(256 * (salts[:, None] + 1) + np.arange(256, dtype=np.uint64))
    return table


def address_rows(
    sketches: Sketches,
    layout: Layout,
    shapes: Shapes,
    keys: Keystream,
    *,
    side: int,
    rows: int,
    decoys: int,
    sampled: Mask,
    workers: Workers,
) -> Addressed:
    """An envelope for each of `rows` and each shape. There may be fewer sketches than that."""
    count = len(shapes.arbiters)
    addresses = np.empty(count * rows + decoys, np.uint64)
    holders = np.empty(len(addresses), np.int32)
    columns, salts = np.ascontiguousarray(sketches.slots.T), salts_of(layout)
    person = sketches.person.astype(np.int64)

    def address(_: None, batch: range) -> list[Words]:
        blocks, rivals = np.empty((len(batch), rows, 2), np.uint64), []
        span = slice(batch.start * rows, batch.stop * rows)
        own = holders[span].reshape(len(batch), rows)
        for at, shape in enumerate(batch):
            start = layout.blocks[shapes.arbiters[shape]].start
            found = _hold_keys(
                columns,
                np.flatnonzero(shapes.columns[shape]),
                columns[start + WHOLE : start + DETAIL],
                salts,
                sketches.content,
                person,
                sampled,
                shape,
                _FILLER_OF_A + (side << 32),
                blocks[at],
                own[at],
            )
            rivals.append(found)
        addresses[span] = keys.encrypt(blocks)[..., 0].ravel()
        return rivals

    step = max(1, _ROWS_A_TASK // max(1, rows))
    batches = [range(count)[at : at + step] for at in range(0, count, step)]
    rivals = [some for batch in workers.map(address, None, batches) for some in batch]
    return Addressed(addresses, holders, rivals)


def add_decoys(addressed: Addressed, holders: Ints, keys: Keystream, side: int) -> None:
    """`holders` has a row for each of the decoys' addresses, or `FILLER` to pass it by."""
    blocks = np.empty((len(holders), 2), np.uint64)
    blocks[:, 0] = np.arange(len(holders))
    blocks[:, 1] = np.where(holders == FILLER, _FILLER_OF_A + (side << 32) + 0xFFFFFFFF, _DECOY)
    first = len(addressed.rows) - len(holders)
    addressed.addresses[first:], addressed.rows[first:] = keys.encrypt(blocks)[:, 0], holders


def sort_by_address(addresses: Words, rows: Ints, workers: Workers) -> None:
    """In place. An address that is there twice, by chance, moves up, and gets another pad."""
    bits = min(_BUCKET_BITS, max(1, len(rows).bit_length() - 14))
    spare = np.empty_like(addresses), np.empty_like(rows)
    starts = _scatter(addresses, rows, 0, bits, *spare)

    def finish(_: None, bucket: int) -> None:
        span = slice(starts[bucket], starts[bucket + 1])
        finer = max(1, int(span.stop - span.start).bit_length())
        _scatter(spare[0][span], spare[1][span], bits, finer, addresses[span], rows[span])
        _insertion_sort(addresses[span], rows[span])

    list(workers.map(finish, None, range(1 << bits)))
    while len(repeats := np.flatnonzero(addresses[1:] <= addresses[:-1])):
        addresses[repeats + 1] = addresses[repeats] + np.uint64(1)


@inlined
def _comes_first(row: int, other: int, ranks: Words) -> bool:
    return other < 0 or ranks[row] < ranks[other]


@compiled
def _hold_keys(
    columns: Filters,
    chosen: Ints,
    arbiter: Filters,
    salts: Words,
    content: Words,
    person: Ints,
    sampled: Mask,
    shape: int,
    filler: int,
    blocks: Words,
    holders: Ints,
) -> Words:
    """Fill in one shape's blocks and their rows, and return its rivals."""
    count = len(content)
    keys, lacking = np.zeros(count, np.uint64), np.zeros(count, np.bool_)
    for column in chosen:
        for row in range(count):
            keys[row] += salts[column, columns[column, row]]
            lacking[row] |= columns[column, row] == ABSENT

    # Both files rank holders alike, so they tend to give a key to the same person.
    ranks, salt = np.empty(count, np.uint64), mix(np.uint64(shape + 1))
    for row in range(count):
        value = 0
        for slot in range(len(arbiter)):
            value = value << 8 | arbiter[slot, row]
        first = mix(np.uint64(value) + salt) >> np.uint64(33)
        first |= np.uint64(arbiter[0, row] == ABSENT) << np.uint64(31)
        ranks[row] = first << np.uint64(32) | mix(content[row] + salt) >> np.uint64(32)

    # A key's group is named by the first row that has it.
    size = 2
    while size < 2 * count:
        size *= 2
    table, group = np.full(size, -1, np.int32), np.full(count, -1, np.int32)
    best = np.full(count, -1, np.int32)
    for row in range(count):
        if not lacking[row]:
            at = np.int64(keys[row] >> np.uint64(32)) & (size - 1)
            while table[at] >= 0 and keys[table[at]] != keys[row]:
                at = (at + 1) & (size - 1)
            if table[at] < 0:
                table[at] = row
            group[row] = table[at]
            if _comes_first(row, best[group[row]], ranks):
                best[group[row]] = row

    for row in range(len(holders)):
        if row < count and best[row] >= 0:
            blocks[row, 0], blocks[row, 1], holders[row] = keys[row], _KEY + shape, best[row]
        else:
            blocks[row, 0], blocks[row, 1], holders[row] = row, filler + shape, FILLER

    # As if the sample were another file, which had none of these people.
    ours, theirs = np.full(count, -1, np.int32), np.full(count, -1, np.int32)
    for row in range(len(sampled)):
        if sampled[row] and group[row] >= 0 and _comes_first(row, ours[group[row]], ranks):
            ours[group[row]] = row
    found = 0
    for row in range(len(sampled)):
        key = group[row]
        if key >= 0 and ours[key] >= 0 and person[row] != person[ours[key]]:
            found += theirs[key] < 0
            if _comes_first(row, theirs[key], ranks):
                theirs[key] = row
    rivals = np.empty(found, np.uint64)
    for key in range(len(sampled)):
        if theirs[key] >= 0:
            row, other = ours[key], theirs[key]
            if sampled[other] and content[other] < content[row]:  # One pair, whoever leads.
                row, other = other, row
            found -= 1
            rivals[found] = np.int64(row) << 32 | other
    return rivals


@compiled
def _scatter(
    addresses: Words, rows: Ints, skip: int, bits: int, to_addresses: Words, to_rows: Ints
) -> Ints:
    """A counting sort by so many bits, after the first `skip`. Returns where each bin starts."""
    left, right = np.uint64(skip), np.uint64(64 - bits)
    starts = np.zeros((1 << bits) + 2, np.int32)
    for address in addresses:
        starts[np.int64(address << left >> right) + 2] += 1
    for at in range(1, len(starts)):
        starts[at] += starts[at - 1]
    for at in range(len(addresses)):
        bin_ = np.int64(addresses[at] << left >> right) + 1
        to_addresses[starts[bin_]], to_rows[starts[bin_]] = addresses[at], rows[at]
        starts[bin_] += 1
    return starts


@compiled
def _insertion_sort(addresses: Words, rows: Ints) -> None:
    for at in range(1, len(addresses)):
        address, row, place = addresses[at], rows[at], at
        while place and addresses[place - 1] > address:
            addresses[place], rows[place] = addresses[place - 1], rows[place - 1]
            place -= 1
        addresses[place], rows[place] = address, row
