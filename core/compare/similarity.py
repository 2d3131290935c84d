"""Dice, Jaccard and centred cosine, each from the shared bits and three terms a record."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearlink.core.base import simd
from nearlink.core.base.arrays import Filters, Floats, Ints, Words, as_words, popcounts
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.base.simd import shared_bits
from nearlink.core.schema.model import Similarity

DICE, JACCARD, CENTRED = range(3)
MEASURES = {"dice": DICE, "jaccard": JACCARD, "centred": CENTRED}
# In a handful of records the mean is mostly the pair itself, so we blend in flat filters.
_FLAT_FILTERS = 30


class Side(NamedTuple):
    """One data set, ready to compare."""

    words: Words
    terms: Floats
    """For each record: size, lean and norm. The norm is 0 for one that matches nothing."""

    def take(self, rows: Ints | slice) -> "Side":
        return Side(self.words[rows], self.terms[rows])


def prepare(filters: Sequence[Filters], similarity: Similarity) -> list[Side]:
    """Centred cosine takes its mean over all the sets given."""
    words = [as_words(rows, simd.WORDS) for rows in filters]
    sizes = [popcounts(rows) for rows in words]
    if similarity != "centred" or not any(size.any() for size in sizes):
        terms = [np.column_stack([size, 0.0 * size, size > 0]) for size in sizes]
    else:
        terms = _centred_terms(words, sizes, 8 * filters[0].shape[1])
    return [Side(*side) for side in zip(words, terms, strict=True)]


def _centred_terms(words: list[Words], sizes: list[Ints], length: int) -> list[Floats]:
    """With m the mean filter scaled to sum to 1, a record x becomes x - |x| m.

    Two of them have the dot product shared - |x| lean(y) - |y| lean(x), where
    lean(x) = x.m - |x| m.m / 2. Sums are of integers, so no score depends on the row order.
    """
    counts = np.sum([_column_counts(rows) for rows in words], axis=0)
    records = sum(np.count_nonzero(size) for size in sizes)
    flat = _FLAT_FILTERS * counts.sum() / records / length
    whole = counts.sum() + flat * length
    mean_squared = np.sum(((counts[:length] + flat) / whole) ** 2)
    terms = []
    for rows, size in zip(words, sizes, strict=True):
        lean = (_weighted_sums(rows, counts) + flat * size) / whole - size * mean_squared / 2
        squared_norm = size - 2 * size * lean
        terms.append(np.column_stack([size, lean, np.sqrt(squared_norm * (squared_norm > 1e-6))]))
    return terms


@inlined
def _list_ones(words: Words, row: int, positions: Ints) -> int:
    """Write a record's set bits, numbered within words, and return how many there are."""
    count = 0
    for index in range(words.shape[1]):
        word = words[row, index]
        while word:
            positions[count] = 64 * index + simd.lowest_one(word)
            word &= word - np.uint64(1)
            count += 1
    return count


@compiled
def _column_counts(words: Words) -> Ints:
    counts, ones = np.zeros(64 * words.shape[1], np.int64), np.zeros(64 * words.shape[1], np.uint32)
    for row in range(len(words)):
        for index in range(_list_ones(words, row, ones)):
            counts[ones[index]] += 1
    return counts


@compiled
def _weighted_sums(words: Words, weights: Ints) -> Ints:
    sums, ones = np.zeros(len(words), np.int64), np.zeros(64 * words.shape[1], np.uint32)
    for row in range(len(words)):
        for index in range(_list_ones(words, row, ones)):
            sums[row] += weights[ones[index]]
    return sums


@inlined
def score_pair(measure: int, a: Side, row: int, b: Side, column: int) -> float:
    """Neither record may be blank."""
    shared = shared_bits(a.words, row, b.words, column)
    size, other_size = a.terms[row, 0], b.terms[column, 0]
    if measure == DICE:
        return float(2 * shared / (size + other_size))
    if measure == JACCARD:
        return float(shared / (size + other_size - shared))
    product = shared - (size * b.terms[column, 1] + other_size * a.terms[row, 1])
    # Rounded, so that equal filters score exactly 1.
    return float(np.rint(1e10 * product / (a.terms[row, 2] * b.terms[column, 2])) / 1e10)


@inlined
def bits_needed(measure: int, score: float, a: Side, row: int, bounds: Floats, block: int) -> int:
    """A floor on the shared bits that give this score with any record of a block.

    `bounds[block]` has the block's lowest terms and then its highest size.
    """
    size, lean, norm = a.terms[row, 0], a.terms[row, 1], a.terms[row, 2]
    if measure == DICE:
        needed = score * (size + bounds[block, 0]) / 2
    elif measure == JACCARD:
        needed = score * (size + bounds[block, 0]) / (1 + score)
    else:
        needed = score * norm * bounds[block, 2] + size * bounds[block, 1]
        needed += min(lean * bounds[block, 0], lean * bounds[block, 3])
    return int(np.ceil(needed - 1e-4))


@compiled
def score_pairs(measure: int, a: Side, rows: Ints, b: Side, columns: Ints) -> Floats:
    """The scores of listed pairs. A blank record scores 0."""
    scores = np.zeros(len(rows))
    for pair in range(len(rows)):
        if a.terms[rows[pair], 2] > 0 and b.terms[columns[pair], 2] > 0:
            scores[pair] = score_pair(measure, a, rows[pair], b, columns[pair])
    return scores
