"""CLKs as rows of small whole numbers, whose products are their centred cosines."""

from functools import cache

import numpy as np

from nearlink.core.base.arrays import Filters, Floats, Ints, Shorts, aligned_shorts
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.base.randomness import uniforms
from nearlink.core.compare.fieldwise import compared_fields
from nearlink.core.schema.model import Schema
from nearlink.core.sealed.shares import field_shares
from nearlink.core.sealed.sizes import ONE, vector_length

# In a handful of records the mean is mostly the records themselves, so we blend in flat filters.
_FLAT_FILTERS = 30
_ROWS_PER_BLOCK = 8192
_HALVINGS = 9
_NOTHING = 1e-3
# Enough for swapped names to be opened, and little enough that strangers' names stay apart.
_CROSSWISE = 0.3
_MIXED = (1 + _CROSSWISE**2) ** 0.5
_NO_BITS = np.zeros((0, 2), np.int64)


def score_vectors(filters: Filters, schema: Schema) -> Shorts:
    """Each filter, less this file's mean filter scaled to its own bit count.

    With a filter for each field, each is centred by itself and scaled to that field's share.
    A missing field is then all zeros, and counts neither for a pair nor against it.
    """
    length = schema.output_length
    counts = np.zeros(length)
    for start in range(0, len(filters), _ROWS_PER_BLOCK):
        bits = np.unpackbits(filters[start : start + _ROWS_PER_BLOCK], axis=1, count=length)
        counts += bits.sum(axis=0, dtype=np.uint16)
    edges = np.array([0, length])
    shares: Floats = np.ones(1)
    if schema.layout == "fields":
        edges = np.array([0, *(schema.segment(field).stop for field in schema.clk_fields)])
        shares = field_shares(filters, schema)
    rows = max(1, int(filters.any(axis=1).sum()))
    for part in np.split(counts, edges[1:-1]):
        part += _FLAT_FILTERS * max(1.0, part.sum()) / rows / len(part)
        part /= part.sum()
    vectors = aligned_shorts(len(filters), vector_length(schema))
    _round_rows(filters, edges, shares, counts, _dither(length), _crosswise(schema), vectors)
    return vectors


def field_vectors(filters: Filters, schema: Schema) -> Shorts:
    """Each field's part by itself, less its own fill, so that equal values score `ONE`."""
    vectors = aligned_shorts(len(filters), vector_length(schema))
    for bits in map(schema.segment, schema.clk_fields):
        edges, flat = np.array([bits.start, bits.stop]), np.full(len(bits), 1 / len(bits))
        _round_rows(filters, edges, np.ones(1), flat, _dither(len(bits)), _NO_BITS, vectors)
    return vectors


def _crosswise(schema: Schema) -> Ints:
    """One row for each two bits that stand for one token in fields that may be swapped."""
    if schema.layout != "fields":
        return _NO_BITS
    bits = list(map(schema.segment, schema.clk_fields))
    twins = (np.column_stack([bits[f], bits[g]]) for f, g in compared_fields(schema) if f < g)
    return np.vstack([_NO_BITS, *twins])


@cache
def _dither(length: int) -> Floats:
    """A row's numbers are all near two values, so plain rounding would move them all one way."""
    return uniforms(b"", "dither", length).astype(np.float32)


@inlined
def _rounded(centred: Floats, scale: np.float32, dither: Floats, row: Shorts) -> int:
    """Write the row, and return its squared length."""
    squared = np.int32(0)
    for at in range(len(centred)):
        value = np.int32(np.floor(centred[at] * scale + dither[at]))
        row[at] = value
        squared += value * value
    return int(squared)


@inlined
def _centre(bits: Floats, mean: Floats, share: float) -> None:
    """In place, to a squared length of `share`."""
    size = squared = 0.0
    for at in range(len(bits)):
        size += bits[at]
    for at in range(len(bits)):
        bits[at] -= size * mean[at]
        squared += bits[at] ** 2
    scale = np.sqrt(share / squared) if squared > _NOTHING else 0.0
    for at in range(len(bits)):
        bits[at] *= scale


@compiled
def _round_rows(
    filters: Filters,
    edges: Ints,
    shares: Floats,
    mean: Floats,
    dither: Floats,
    crosswise: Ints,
    out: Shorts,
) -> None:
    """Each row gets the longest rounding whose squared length is within `ONE`, so none wraps."""
    start = edges[0]
    centred, spare = np.empty(len(mean), np.float32), np.empty(len(mean), np.int16)
    for row in range(len(filters)):
        for at in range(len(mean)):
            centred[at] = filters[row, (start + at) >> 3] >> (7 - ((start + at) & 7)) & 1
        for part in range(len(shares)):
            low_bit, high_bit = edges[part] - start, edges[part + 1] - start
            _centre(centred[low_bit:high_bit], mean[low_bit:high_bit], shares[part])
        for twin in range(len(crosswise)):
            one, other = crosswise[twin, 0], crosswise[twin, 1]
            first, second = centred[one], centred[other]
            centred[one] = (first + _CROSSWISE * second) / _MIXED
            centred[other] = (second + _CROSSWISE * first) / _MIXED
        squared = 0.0
        for at in range(len(mean)):
            squared += centred[at] ** 2
        if squared < _NOTHING:
            continue
        low = high = 1.03 * np.sqrt(ONE / squared)
        while _rounded(centred, np.float32(low), dither, spare) > ONE:
            low, high = 0.95 * low, low
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            if _rounded(centred, np.float32(middle), dither, spare) > ONE:
                high = middle
            else:
                low = middle
        _rounded(centred, np.float32(low), dither, out[row, start : start + len(mean)])
