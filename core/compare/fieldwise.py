"""Comparing records that have one filter a field, field by field."""

import numpy as np

from nearlink.core.base import simd
from nearlink.core.base.arrays import Filters, Floats, Ints, Words, popcounts
from nearlink.core.base.compiled import compiled
from nearlink.core.schema.model import Schema


class FieldFilters:
    """One data set, cut into its fields."""

    def __init__(self, words: Words, schema: Schema) -> None:
        segments = [schema.segment(field) for field in schema.clk_fields]
        self.whole = words
        self.starts = [bits.start // 64 for bits in segments]
        self.words = [words[:, bits.start // 64 : bits.stop // 64] for bits in segments]
        self.sizes = [popcounts(part).astype(np.int32) for part in self.words]


def field_similarities(
    a: FieldFilters, rows: Ints, b: FieldFilters, columns: Ints, schema: Schema
) -> Floats:
    """[field, pair]: 1 for equal values, about 0 for unrelated ones, NaN where one is missing."""
    swappable, count = _swappable(schema), len(schema.clk_fields)
    compared = [(at, at) for at in range(count)]
    compared += [way for f, g in swappable for way in ((f, g), (g, f))]
    spans = np.array([(a.starts[f], b.starts[g], a.words[f].shape[1]) for f, g in compared])
    ends = rows.astype(np.int32), columns.astype(np.int32)
    found, rest = np.split(_similarities(a.whole, b.whole, *ends, spans), [count])
    for index, (first, second) in enumerate(swappable):
        both, crosswise = [first, second], rest[2 * index : 2 * index + 2]
        swapped = np.nansum(crosswise, axis=0) > np.nansum(found[both], axis=0) + 0.5
        # A swap is a typo too, so it costs one exact match.
        most = np.full(crosswise.shape, 0.99, np.float32)
        most[1, crosswise[0] >= 0.999] = 1
        found[both] = np.where(swapped, np.minimum(crosswise, most), found[both])
    return np.asarray(found)


def for_searching(filters: Filters, schema: Schema, half_the_address: bool) -> Filters:
    """Filters in which fields that may be swapped each hold both values."""
    merged = filters.copy()
    segments = [schema.segment(field) for field in schema.clk_fields]
    places = [slice(bits.start // 8, bits.stop // 8) for bits in segments]
    for first, second in _swappable(schema):
        one, other = places[first], places[second]
        merged[:, one] = merged[:, other] = merged[:, one] | merged[:, other]
    for field, place in zip(schema.clk_fields, places, strict=True):
        if field.address and half_the_address:
            merged[:, (place.start + place.stop) // 2 : place.stop] = 0
    return merged


def _swappable(schema: Schema) -> list[tuple[int, int]]:
    """Two fields of one size that share a key, such as the given name and the surname."""
    shapes = [(field.key, len(schema.segment(field))) for field in schema.clk_fields]
    firsts = [shapes.index(shape) for shape in shapes]
    return [(f, g) for g, f in enumerate(firsts) if f < g and shapes[g][0] is not None]


@compiled
def _similarities(a: Words, b: Words, rows: Ints, columns: Ints, spans: Ints) -> Floats:
    """Dice, less the bits that two filters of these sizes share by chance.

    Each span is a first word in `a`, a first word in `b`, and a number of words.
    """
    found = np.empty((len(spans), len(rows)), np.float32)
    for pair in range(len(rows)):
        for at in range(len(spans)):
            size = other_size = shared = 0
            for word in range(spans[at, 2]):
                one, other = (
                    a[rows[pair], spans[at, 0] + word],
                    b[columns[pair], spans[at, 1] + word],
                )
                size += simd.ones_in(one)
                other_size += simd.ones_in(other)
                shared += simd.ones_in(one & other)
            chance = size * other_size / (64 * spans[at, 2])
            most = max(1e-9, (size + other_size) / 2 - chance)
            found[at, pair] = (shared - chance) / most if size and other_size else np.nan
    return found
