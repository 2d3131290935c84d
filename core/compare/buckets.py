"""One blocking table: comparing the records that agree on the bits of a mask."""

from typing import NamedTuple

import numpy as np

from nearlink.core.base import simd
from nearlink.core.base.arrays import Floats, Ints, Words, aligned_words
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.compare.shortlists import Shortlists, offer
from nearlink.core.compare.similarity import Side, needed_line, score_pair

WINDOW = 512
"""Identical or near-empty filters crowd into one bucket, where each meets only so many others."""
# A bucket's records lie anywhere in memory, so each is asked for this many turns early.
_AHEAD = 8


class _Buckets(NamedTuple):
    rows: Ints
    starts: Ints


class _Bucket(NamedTuple):
    """A copy of one bucket's records, in which a vector holds the same word of eight."""

    words: Words
    terms: Floats
    shared: Ints


def search_table(a: Side, b: Side, mask: Words, measure: int, lists: Shortlists) -> None:
    """Offer each of a's records those of b in its bucket."""
    key_bits = max(len(a.words), len(b.words)).bit_length()
    of_a, of_b = (_Buckets(*_sort_by_key(side, mask, key_bits)) for side in (a, b))
    room = int(np.diff(of_b.starts).max()) + simd.WORDS
    copy = _Bucket(
        aligned_words(room * b.words.shape[1]), np.empty((room, 3)), np.empty(room, np.int64)
    )
    _compare(a, of_a, b, of_b, measure, lists, copy)


@compiled
def _sort_by_key(side: Side, mask: Words, key_bits: int) -> tuple[Ints, Ints]:
    """A counting sort by a hash of the masked bits: the rows, and where each bucket starts."""
    keys = np.empty(len(side.words), np.int32)
    for row in range(len(keys)):
        mixed = np.uint64(0)
        for word in range(len(mask)):
            kept = (side.words[row, word] & mask[word]) + np.uint64(word)
            kept *= np.uint64(0x9E3779B97F4A7C15) + np.uint64(2 * word) * np.uint64(
                0xD1B54A32D192ED03
            )
            mixed += kept ^ (kept >> np.uint64(32))
        key = (mixed * np.uint64(0xBF58476D1CE4E5B9)) >> np.uint64(64 - key_bits)
        keys[row] = np.int64(key) if side.terms[row, 2] > 0 else 1 << key_bits
    starts = np.zeros((1 << key_bits) + 2, np.int32)
    for row in range(len(keys)):
        starts[keys[row]] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    rows = np.empty(len(keys), np.int32)
    for row in range(len(keys) - 1, -1, -1):
        starts[keys[row]] -= 1
        rows[starts[keys[row]]] = row
    return rows, starts[:-1]


@compiled
def _compare(
    a: Side, of_a: _Buckets, b: Side, of_b: _Buckets, measure: int, lists: Shortlists, copy: _Bucket
) -> None:
    """Inlined code counts no references to its arrays, which would slow the loops."""
    _compare_buckets(a, of_a, b, of_b, measure, lists, copy)


@inlined
def _compare_buckets(
    a: Side, of_a: _Buckets, b: Side, of_b: _Buckets, measure: int, lists: Shortlists, copy: _Bucket
) -> None:
    places = lists.scores.shape[1]
    for bucket in range(len(of_a.starts) - 1):
        a_start, b_start = int(of_a.starts[bucket]), int(of_b.starts[bucket])
        a_count, b_count = of_a.starts[bucket + 1] - a_start, of_b.starts[bucket + 1] - b_start
        if not a_count or not b_count:
            continue
        _copy_bucket(b, of_b.rows, b_start, b_count, copy)
        for at in range(a_count):
            row, later = of_a.rows[a_start + at], _fetch_ahead(a, of_a.rows, a_start + at)
            for place in (later * places, (later + 1) * places - 1):
                simd.prefetch(lists.scores, place)
                simd.prefetch(lists.columns, place)
            first = at * b_count // a_count if b_count > WINDOW else 0
            last = min(b_count, first + WINDOW)
            _count_shared(a.words, row, first, last, copy)
            constant, by_size, by_lean, by_norm = needed_line(
                measure, lists.scores[row, -1], a, row
            )
            for slot in range(np.uint64(first), np.uint64(last)):
                size, lean, norm = copy.terms[slot, 0], copy.terms[slot, 1], copy.terms[slot, 2]
                if copy.shared[slot] >= constant + by_size * size + by_lean * lean + by_norm * norm:
                    column = of_b.rows[b_start + np.int64(slot)]
                    offer(lists, row, column, score_pair(measure, a, row, b, column))


@inlined
def _fetch_ahead(side: Side, rows: Ints, at: int) -> int:
    later = int(rows[min(at + _AHEAD, len(rows) - 1)])
    for word in range(0, side.words.shape[1], simd.WORDS):
        simd.prefetch(side.words, later * side.words.shape[1] + word)
    simd.prefetch(side.terms, 3 * later)
    simd.prefetch(side.terms, 3 * later + 2)
    return later


@inlined
def _copy_bucket(side: Side, rows: Ints, start: int, count: int, copy: _Bucket) -> None:
    width = side.words.shape[1]
    for slot in range(count):
        _fetch_ahead(side, rows, start + slot)
        row, lane = np.uint64(rows[start + slot]), slot % simd.WORDS
        for word in range(width):
            at = (slot - lane) * width + word * simd.WORDS + lane
            copy.words[np.uint64(at)] = side.words[row, word]
        for term in range(3):
            copy.terms[slot, term] = side.terms[row, term]


@inlined
def _count_shared(words: Words, row: int, first: int, last: int, copy: _Bucket) -> None:
    width = words.shape[1]
    for slot in range(first - first % simd.WORDS, last, simd.WORDS):
        counts = simd.spread(0)
        for part in range(0, width, simd.WORDS):
            for step in range(simd.WORDS):  # A fixed count, which the compiler unrolls.
                theirs = simd.load(copy.words, slot * width + (part + step) * simd.WORDS)
                own = simd.spread(words[np.uint64(row), np.uint64(part + step)])
                counts = simd.add_words(counts, simd.count_ones(simd.both(own, theirs)))
        simd.store(copy.shared, slot, counts)
