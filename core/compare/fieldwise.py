"""Comparing records that have one filter a field, field by field."""

import numpy as np

from nearlink.core.base.arrays import Filters, Floats, Ints, Words, popcounts
from nearlink.core.schema.model import Schema

_PAIRS_PER_BATCH = 1 << 16
SEARCHED = [1.0]


class FieldFilters:
    """One data set, cut into its fields."""

    def __init__(self, words: Words, schema: Schema) -> None:
        segments = [schema.segment(field) for field in schema.clk_fields]
        self.words = [words[:, bits.start // 64 : bits.stop // 64] for bits in segments]
        self.sizes = [popcounts(part).astype(np.int32) for part in self.words]


def field_similarities(
    a: FieldFilters, rows: Ints, b: FieldFilters, columns: Ints, schema: Schema
) -> Floats:
    """[field, pair]: 1 for equal values, about 0 for unrelated ones, NaN where one is missing."""
    compared = [_similarity(a, f, rows, b, g, columns) for f, g in compared_fields(schema)]
    return merge_crosswise(np.stack(compared), schema)


def _swappable(schema: Schema) -> list[tuple[int, int]]:
    """Two fields of one size that share a key, such as the given name and the surname."""
    shapes = [(field.key, len(schema.segment(field))) for field in schema.clk_fields]
    firsts = [shapes.index(shape) for shape in shapes]
    return [(f, g) for g, f in enumerate(firsts) if f < g and shapes[g][0] is not None]


def compared_fields(schema: Schema) -> list[tuple[int, int]]:
    """Each field with itself, and then those that may be swapped, crosswise."""
    straight = [(index, index) for index in range(len(schema.clk_fields))]
    return straight + [way for f, g in _swappable(schema) for way in ((f, g), (g, f))]


def merge_crosswise(similarities: Floats, schema: Schema) -> Floats:
    """From one row for each of `compared_fields` to one a field."""
    found, rest = np.split(similarities, [len(schema.clk_fields)])
    for index, (first, second) in enumerate(_swappable(schema)):
        both, crosswise = [first, second], rest[2 * index : 2 * index + 2]
        swapped = np.nansum(crosswise, axis=0) > np.nansum(found[both], axis=0) + 0.5
        # A swap is a slip too, so it costs an exact match. In version 1 it costs both.
        most = np.full(crosswise.shape, 0.99)
        if schema.version > 1:
            most[1, crosswise[0] >= 0.999] = 1
        found[both] = np.where(swapped, np.minimum(crosswise, most), found[both])
    return found


def for_searching(filters: Filters, schema: Schema) -> Filters:
    """Fields that may be swapped each hold both values. Most of the address is left out, or in a
    large file a mover's neighbours would fill their shortlist.
    """
    merged = filters.copy()
    for pair in _swappable(schema):
        segments = (schema.segment(schema.clk_fields[index]) for index in pair)
        one, other = (slice(bits.start // 8, bits.stop // 8) for bits in segments)
        merged[:, one] = merged[:, other] = merged[:, one] | merged[:, other]
    for field in schema.clk_fields:
        if field.address:
            bits = schema.segment(field)
            merged[:, (bits.start + round(SEARCHED[0] * len(bits))) // 8 : bits.stop // 8] = 0
    return merged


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
