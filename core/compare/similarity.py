"""Dice, Jaccard and centred cosine, each from the shared bits and three terms a record."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearlink.core.base import simd
from nearlink.core.base.arrays import (
    Filters,
    Floats,
    Ints,
    Words,
    aligned_words,
    as_words,
    popcounts,
)
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.base.simd import shared_bits
from nearlink.core.schema.model import Similarity

DICE, JACCARD, CENTRED = range(3)
MEASURES = {"dice": DICE, "jaccard": JACCARD, "centred": CENTRED}
# In a handful of records the mean is mostly the pair itself, so we blend in flat filters.
_FLAT_FILTERS = 30
_ROUNDING = 1e-4
_BITS_OF_BYTE = np.arange(256)[:, None] >> np.arange(8) & 1


class Side(NamedTuple):
    """One data set, ready to compare."""

    words: Words
    terms: Floats
    """For each record: size, lean and norm. The norm is 0 for one that matches nothing."""

    def take(self, rows: Ints | slice) -> "Side":
        if isinstance(rows, slice):
            return Side(self.words[rows], self.terms[rows])
        words = aligned_words(len(rows), self.words.shape[1])
        # In its default mode, `take` would fill a buffer and then copy that.
        return Side(self.words.take(rows, axis=0, out=words, mode="wrap"), self.terms[rows])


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
    octets = [rows.view(np.uint8) for rows in words]
    counts = (np.sum([_byte_counts(rows) for rows in octets], axis=0) @ _BITS_OF_BYTE).ravel()
    byte_weights = counts.reshape(-1, 8) @ _BITS_OF_BYTE.T
    records = sum(np.count_nonzero(size) for size in sizes)
    flat = _FLAT_FILTERS * counts.sum() / records / length
    whole = counts.sum() + flat * length
    mean_squared = np.sum(((counts[:length] + flat) / whole) ** 2)
    terms = []
    for rows, size in zip(octets, sizes, strict=True):
        lean = (_weighted_sums(rows, byte_weights) + flat * size) / whole - size * mean_squared / 2
        squared_norm = size - 2 * size * lean
        terms.append(np.column_stack([size, lean, np.sqrt(squared_norm * (squared_norm > 1e-6))]))
    return terms


@compiled
def _byte_counts(filters: Filters) -> Ints:
    """How often each byte of a filter has each value."""
    counts = np.zeros((filters.shape[1], 256), np.int32)
    for row in range(len(filters)):
        for byte in range(filters.shape[1]):
            counts[byte, filters[row, byte]] += 1
    return counts


@compiled
def _weighted_sums(filters: Filters, byte_weights: Ints) -> Ints:
    sums = np.zeros(len(filters), np.int64)
    for row in range(len(filters)):
        total = 0
        for byte in range(filters.shape[1]):
            total += byte_weights[byte, filters[row, byte]]
        sums[row] = total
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
def needed_line(measure: int, score: float, a: Side, row: int) -> tuple[float, float, float, float]:
    """To reach this score, a record must share a constant plus so much of each of its terms."""
    size, lean, norm = a.terms[row, 0], a.terms[row, 1], a.terms[row, 2]
    if measure == CENTRED:
        return -_ROUNDING, lean, size, score * norm
    slope = score / 2 if measure == DICE else score / (1 + score)
    return slope * size - _ROUNDING, slope, 0.0, 0.0


@inlined
def bits_needed(measure: int, score: float, a: Side, row: int, bounds: Floats, block: int) -> int:
    """A floor on the shared bits that give this score with any record of a block.

    `bounds[block]` has the block's lowest terms and then its highest size.
    """
    constant, by_size, by_lean, by_norm = needed_line(measure, score, a, row)
    needed = constant + by_lean * bounds[block, 1] + by_norm * bounds[block, 2]
    return int(np.ceil(needed + min(by_size * bounds[block, 0], by_size * bounds[block, 3])))


@compiled
def score_pairs(measure: int, a: Side, rows: Ints, b: Side, columns: Ints) -> Floats:
    """The scores of listed pairs. A blank record scores 0."""
    scores = np.zeros(len(rows))
    for pair in range(len(rows)):
        if a.terms[rows[pair], 2] > 0 and b.terms[columns[pair], 2] > 0:
            scores[pair] = score_pair(measure, a, rows[pair], b, columns[pair])
    return scores
