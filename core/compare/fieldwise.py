"""Comparing records that have one filter a field, field by field."""

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Words, popcounts
from nearlink.core.schema.model import Schema

_PAIRS_PER_BATCH = 1 << 16


class FieldFilters:
    """One data set, cut into its fields."""

    def __init__(self, words: Words, schema: Schema) -> None:
        segments = [schema.segment(field) for field in schema.fields]
        self.words = [words[:, bits.start // 64 : bits.stop // 64] for bits in segments]
        self.sizes = [popcounts(part).astype(np.int32) for part in self.words]


def field_similarities(
    a: FieldFilters, rows: Ints, b: FieldFilters, columns: Ints, schema: Schema
) -> Floats:
    """[field, pair]: 1 for equal values, about 0 for unrelated ones, NaN where one is missing.

    Two fields of one size that share a key are also tried crosswise, for swapped names.
    """
    found = np.stack([_similarity(a, f, rows, b, f, columns) for f in range(len(schema.fields))])
    shapes = [(field.key, len(schema.segment(field))) for field in schema.fields]
    for second, shape in enumerate(shapes):
        first = shapes.index(shape)
        if shape[0] is not None and first < second:
            both = [first, second]
            crosswise = [_similarity(a, f, rows, b, g, columns) for f, g in (both, both[::-1])]
            swapped = np.nansum(crosswise, axis=0) > np.nansum(found[both], axis=0) + 0.5
            # A swap is a slip too, so it never counts as an exact match.
            found[both] = np.where(swapped, np.minimum(crosswise, 0.99), found[both])
    return found


def _similarity(
    a: FieldFilters, field: int, rows: Ints, b: FieldFilters, other: int, columns: Ints
) -> Floats:
    """Dice, less the bits that two filters of these sizes share by chance."""
    found = np.empty(len(rows), np.float32)
    length = 64 * a.words[field].shape[1]
    for first in range(0, len(rows), _PAIRS_PER_BATCH):
        batch = slice(first, first + _PAIRS_PER_BATCH)
        size, other_size = a.sizes[field][rows[batch]], b.sizes[other][columns[batch]]
        shared = popcounts(a.words[field][rows[batch]] & b.words[other][columns[batch]])
        chance = size / length * other_size
        most = np.maximum(1e-9, (size + other_size) / 2 - chance)
        found[batch] = np.where(np.minimum(size, other_size) > 0, (shared - chance) / most, np.nan)
    return found
