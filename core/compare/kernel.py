"""All pairs, exactly, 512 at a time.

One side is stored transposed: a plane says which of 512 records lack one bit. Adding up the
planes at a query's set bits counts its misses against all 512 at once, and stops as soon as every
one has too many to reach the query's shortlist. Only the survivors are scored one by one.
"""

from typing import Any, NamedTuple

import numpy as np

from nearlink.core.base import simd
from nearlink.core.base.arrays import (
    Floats,
    Ints,
    Words,
    aligned_words,
    distinct,
    places_in_runs,
    popcounts,
    whole_rows,
)
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.compare.shortlists import Shortlists, offer
from nearlink.core.compare.similarity import Side, bits_needed, score_pair

_PLANES_PER_STEP = 32
_REGISTER_LEVELS = 8
_BLOCKS_SAMPLED = 64
# A tile of queries reuses each block while it is in the nearest cache. Its lists of set bits must
# fit the next one.
_BITS_PER_TILE = 1 << 20


class Index(NamedTuple):
    side: Side
    """In block order: by size, so that a block has a tight bound."""
    order: Ints
    """The row of each."""
    planes: Words
    """[block, bit, word], with one more plane of zeros to pad a query with."""
    bounds: Floats
    rarest_first: Ints
    """The bits, in the order that rules out non-matches soonest."""


class _Scratch(NamedTuple):
    starts: Ints
    """For each query of a tile, where its planes are."""
    counts: Ints
    vectors: Words


def build_index(side: Side, places: int) -> Index:
    order = _first_copies(side.words, places)
    order = order[side.terms[order, 2] > 0]
    order = order[np.lexsort((side.terms[order, 1], side.terms[order, 0]))]
    starts = np.arange(0, len(order), simd.BITS)
    side = side.take(order)
    terms = side.terms
    bounds = np.column_stack(
        [np.minimum.reduceat(terms, starts), np.maximum.reduceat(terms[:, 0], starts)]
    )
    planes = aligned_words(len(starts), 64 * side.words.shape[1] + 1, simd.WORDS)
    _transpose(side.words, planes, np.empty(64, np.uint64))
    some = planes[:: 1 + len(planes) // _BLOCKS_SAMPLED, :-1]
    rarest_first = np.argsort(popcounts(some).sum(axis=0), kind="stable")
    np.invert(planes[:, :-1], out=planes[:, :-1])
    return Index(side, order, planes, bounds, rarest_first.astype(np.uint64))


def _first_copies(words: Words, most: int) -> Ints:
    """Ties go to the lower row, so later copies of one filter can never be on a shortlist."""
    # Sorting whole filters is slow, so only those whose sums of words repeat are sorted.
    sums = words.sum(axis=1)
    ordered = np.sort(sums)
    common = distinct(ordered[most:][ordered[most:] == ordered[:-most]])
    suspects = np.flatnonzero(np.isin(sums, common, kind="sort"))  # NumPy 2.0 may overflow.
    filters = whole_rows(words[suspects])
    order = np.argsort(filters, kind="stable")
    differs = filters[order[1:]] != filters[order[:-1]]
    edges = np.flatnonzero(np.concatenate(([True], differs, [True])))
    later = order[places_in_runs(np.diff(edges))[: len(order)] >= most]
    return np.delete(np.arange(len(words)), suspects[later])


def search(queries: Side, index: Index, measure: int, floor: float, places: int) -> Shortlists:
    """Each query's best `places` records that score at least `floor`, which is 0 or more."""
    lists = Shortlists.empty(len(queries.words), places, floor)
    bits = len(index.rarest_first)
    tile = max(1, min(len(queries.words), _BITS_PER_TILE // bits))
    work = _Scratch(
        starts=np.empty((tile, bits + 1), np.uint32),
        counts=np.empty(tile, np.int64),
        vectors=aligned_words(32 * simd.WORDS),
    )
    _search(queries, index, measure, lists, work)
    return lists


@compiled
def _transpose(words: Words, planes: Words, square: Words) -> None:
    """Squares of 64 bits by 64 records, because the other threads wait while this runs."""
    for first in range(0, len(words), 64):
        block, lane = first // simd.BITS, first % simd.BITS // 64
        for word in range(words.shape[1]):
            for at in range(64):
                square[at] = words[first + at, word] if first + at < len(words) else np.uint64(0)
            _flip_square(square)
            for at in range(64):
                planes[block, 64 * word + at, lane] = square[at]


@inlined
def _flip_square(square: Words) -> None:
    """Swap the two quarters off the diagonal, then do the same within every quarter."""
    half, low_bits = 32, np.uint64(0xFFFFFFFF)
    while half:
        shift = np.uint64(half)
        for top in range(0, 64, 2 * half):
            for row in range(top, top + half):
                differing = (square[row] >> shift ^ square[row + half]) & low_bits
                square[row] ^= differing << shift
                square[row + half] ^= differing
        half //= 2
        low_bits ^= low_bits << np.uint64(half)


@compiled
def _search(queries: Side, index: Index, measure: int, lists: Shortlists, work: _Scratch) -> None:
    for first in range(0, len(queries.words), len(work.counts)):
        _search_tile(queries, first, index, measure, lists, work)


@inlined
def _search_tile(
    queries: Side, first: int, index: Index, measure: int, lists: Shortlists, work: _Scratch
) -> None:
    starts, counts, vectors = work
    tile = min(len(counts), len(queries.words) - first)
    for at in range(tile):
        counts[at] = _list_planes(queries.words[first + at], index.rarest_first, starts[at])
    for block in range(len(index.planes)):
        for at in range(tile):
            row = first + at
            if queries.terms[row, 2] == 0:
                continue
            floor = lists.scores[row, -1]
            needed = max(0, bits_needed(measure, floor, queries, row, index.bounds, block))
            if needed > min(queries.terms[row, 0], index.bounds[block, 3]):
                continue
            allowed = int(queries.terms[row, 0]) - needed
            alive = _survivors(index.planes[block], starts[at], counts[at], allowed, vectors)
            if simd.any_set(alive):
                simd.store(vectors, 0, alive)
                _score_survivors(queries, row, index, block, vectors, measure, lists)


@inlined
def _list_planes(query: Words, bits: Ints, starts: Ints) -> int:
    """Where the query's planes start within a block, padded to whole steps."""
    count = 0
    for bit in bits:
        starts[np.uint64(count)] = bit * np.uint64(simd.WORDS)
        count += int(np.int64(query[bit >> np.uint64(6)] >> (bit & np.uint64(63))) & 1)
    while count % _PLANES_PER_STEP:
        starts[count] = len(bits) * simd.WORDS
        count += 1
    return count


@inlined
def _add_two(planes: Words, starts: Ints, at: int, units: Any) -> Any:
    # An unsigned index spares the check for counting from the end.
    first, second = starts[np.uint64(at)], starts[np.uint64(at + 1)]
    return simd.add_three(units, simd.load(planes, first), simd.load(planes, second))


@inlined
def _add_eight(planes: Words, starts: Ints, at: int, units: Any, twos: Any, fours: Any) -> Any:
    """Carry-save addition of eight planes. Returns the carry into the eights first."""
    two_a, units = _add_two(planes, starts, at, units)
    two_b, units = _add_two(planes, starts, at + 2, units)
    four_a, twos = simd.add_three(twos, two_a, two_b)
    two_a, units = _add_two(planes, starts, at + 4, units)
    two_b, units = _add_two(planes, starts, at + 6, units)
    four_b, twos = simd.add_three(twos, two_a, two_b)
    eights, fours = simd.add_three(fours, four_a, four_b)
    return eights, units, twos, fours


@inlined
def _add_carry(digit: Any, carry: Any) -> Any:
    return simd.both(digit, carry), simd.differ(digit, carry)


@inlined
def _digit(number: int, level: int) -> Any:
    return simd.spread(-(number >> level & 1))


@inlined
def _survivors(planes: Words, starts: Ints, count: int, allowed: int, upper: Words) -> Any:
    """The lanes that lack at most `allowed` of the query's bits.

    The counters start just so far short of a power of two that one miss too many overflows.
    """
    levels = _REGISTER_LEVELS
    while 1 << levels <= allowed:
        levels += 1
    start = (1 << levels) - allowed - 1
    units, twos, fours = _digit(start, 0), _digit(start, 1), _digit(start, 2)
    eights, sixteens = _digit(start, 3), _digit(start, 4)
    fifth, sixth, seventh = _digit(start, 5), _digit(start, 6), _digit(start, 7)
    for level in range(_REGISTER_LEVELS, levels):
        simd.store(upper, level * simd.WORDS, _digit(start, level))
    alive = simd.spread(-1)
    for at in range(0, count, _PLANES_PER_STEP):
        eight_a, units, twos, fours = _add_eight(planes, starts, at, units, twos, fours)
        eight_b, units, twos, fours = _add_eight(planes, starts, at + 8, units, twos, fours)
        sixteen_a, eights = simd.add_three(eights, eight_a, eight_b)
        eight_a, units, twos, fours = _add_eight(planes, starts, at + 16, units, twos, fours)
        eight_b, units, twos, fours = _add_eight(planes, starts, at + 24, units, twos, fours)
        sixteen_b, eights = simd.add_three(eights, eight_a, eight_b)
        carry, sixteens = simd.add_three(sixteens, sixteen_a, sixteen_b)
        carry, fifth = _add_carry(fifth, carry)
        carry, sixth = _add_carry(sixth, carry)
        carry, seventh = _add_carry(seventh, carry)
        for word in range(_REGISTER_LEVELS * simd.WORDS, levels * simd.WORDS, simd.WORDS):
            carry, digit = _add_carry(simd.load(upper, word), carry)
            simd.store(upper, word, digit)
        alive = simd.differ(alive, simd.both(alive, carry))
        if not simd.any_set(alive):
            break
    return alive


@inlined
def _score_survivors(
    queries: Side, row: int, index: Index, block: int, mask: Words, measure: int, lists: Shortlists
) -> None:
    for word in range(simd.WORDS):
        survivors = mask[word]
        while survivors:
            slot = block * simd.BITS + 64 * word + simd.lowest_one(survivors)
            survivors &= survivors - np.uint64(1)
            if slot < len(index.order):
                score = score_pair(measure, queries, row, index.side, slot)
                if score >= lists.scores[row, -1]:
                    offer(lists, row, index.order[slot], score)
