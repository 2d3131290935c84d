"""Products of rows, modulo 2^16."""

from typing import Any, TypeAlias

import numpy as np

from nearlink.core.base import simd
from nearlink.core.base.arrays import Ints, Shorts
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.compare.fieldwise import compared_fields
from nearlink.core.schema.model import Schema

_Four: TypeAlias = tuple[int, int, int, int]

_LANES = simd.BITS // 16
# So many of the second matrix's numbers stay in the nearest cache, and of the first's in the next.
_NEAREST_NUMBERS, _NEXT_NUMBERS = 1 << 13, 1 << 18


def products(x: Shorts, y: Shorts) -> Shorts:
    """x times y transposed. Rows are a whole number of vectors long."""
    out = np.empty((len(x), len(y)), np.int16)
    _multiply(np.ascontiguousarray(x), np.ascontiguousarray(y), out)
    return out


def field_products(x: Shorts, y: Shorts, schema: Schema) -> Shorts:
    """[comparison, row]: each row of x with the same row of y, field by field."""
    parts = [slice(bits.start, bits.stop) for bits in map(schema.segment, schema.clk_fields)]
    return np.stack(
        [
            (x[:, parts[first]] * y[:, parts[second]]).sum(axis=1, dtype=np.int16)
            for first, second in compared_fields(schema)
        ]
    )


@compiled
def paired_products(x: Shorts, rows: Ints, others: Ints) -> Ints:
    """Of each of `rows` with the one of `others` at its place."""
    out = np.zeros(len(rows), np.int64)
    for pair in range(len(rows)):
        one, other = x[rows[pair]], x[others[pair]]
        for at in range(len(one)):
            out[pair] += one[at] * other[at]
    return out


@compiled
def _multiply(x: Shorts, y: Shorts, out: Shorts) -> None:
    step = max(4, _NEAREST_NUMBERS // x.shape[1] // 4 * 4)
    band = max(4, _NEXT_NUMBERS // x.shape[1] // 4 * 4)
    for top in range(0, len(x), band):
        for first in range(0, len(y), step):
            for row in range(top, min(len(x), top + band), 4):
                for column in range(first, min(len(y), first + step), 4):
                    rows, columns = _four_from(row, len(x)), _four_from(column, len(y))
                    if simd.has_wide_registers():
                        _multiply_four(x, rows, y, columns, out)
                    else:
                        _multiply_two(x, rows[0], rows[1], y, columns, out)
                        _multiply_two(x, rows[2], rows[3], y, columns, out)


@inlined
def _four_from(first: int, count: int) -> _Four:
    """At the edge, the last row is done again in place of those that are not there."""
    return first, min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


@inlined
def _add_row(sums: Any, row: Any, columns: Any) -> Any:
    return (
        simd.add_products(sums[0], row, columns[0]),
        simd.add_products(sums[1], row, columns[1]),
        simd.add_products(sums[2], row, columns[2]),
        simd.add_products(sums[3], row, columns[3]),
    )


@inlined
def _load_four(matrix: Shorts, rows: _Four, at: int) -> Any:
    width = matrix.shape[1]
    return (
        simd.load(matrix, rows[0] * width + at),
        simd.load(matrix, rows[1] * width + at),
        simd.load(matrix, rows[2] * width + at),
        simd.load(matrix, rows[3] * width + at),
    )


@inlined
def _store_row(out: Shorts, row: int, columns: _Four, sums: Any) -> None:
    line = np.uint64(row)  # An unsigned index spares the check for counting from the end.
    out[line, np.uint64(columns[0])] = simd.sum_products(sums[0])
    out[line, np.uint64(columns[1])] = simd.sum_products(sums[1])
    out[line, np.uint64(columns[2])] = simd.sum_products(sums[2])
    out[line, np.uint64(columns[3])] = simd.sum_products(sums[3])


@inlined
def _multiply_four(x: Shorts, rows: _Four, y: Shorts, columns: _Four, out: Shorts) -> None:
    """Four rows by four, whose sixteen sums stay in registers."""
    zero = simd.spread(0)
    first = second = third = fourth = (zero, zero, zero, zero)
    for at in range(0, x.shape[1], _LANES):
        left, right = _load_four(x, rows, at), _load_four(y, columns, at)
        first, second = _add_row(first, left[0], right), _add_row(second, left[1], right)
        third, fourth = _add_row(third, left[2], right), _add_row(fourth, left[3], right)
    _store_row(out, rows[0], columns, first)
    _store_row(out, rows[1], columns, second)
    _store_row(out, rows[2], columns, third)
    _store_row(out, rows[3], columns, fourth)


@inlined
def _multiply_two(x: Shorts, row: int, other: int, y: Shorts, columns: _Four, out: Shorts) -> None:
    """Two rows by four, for a CPU whose narrower registers cannot hold sixteen sums."""
    width, zero = x.shape[1], simd.spread(0)
    first = second = (zero, zero, zero, zero)
    for at in range(0, width, _LANES):
        right = _load_four(y, columns, at)
        first = _add_row(first, simd.load(x, row * width + at), right)
        second = _add_row(second, simd.load(x, other * width + at), right)
    _store_row(out, row, columns, first)
    _store_row(out, other, columns, second)
