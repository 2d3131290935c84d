"""Locality-sensitive hashes of positions: the nearer two points, the more buckets they share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.base.compiled import compiled
from nearlink.core.base.geo import KM_PER_DEGREE, cartesian, wrap_longitude
from nearlink.core.base.randomness import normals, uniforms
from nearlink.core.schema.fields import LocationField

_GRIDS_PER_WIDTH = 5
_UNSHIFTED = np.zeros((1, 1))
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, repr=False)
class Buckets:
    """What one hash function makes of each point."""

    cells: Ints
    """One row an axis, one column a point."""
    width_km: float


@dataclass(frozen=True, repr=False)
class Regions:
    """What a few hash functions of one width make of each region that none of them divides."""

    cells: Ints
    """By function, axis and region."""
    of_point: Ints
    width_km: float


def hash_positions(
    latitude: Floats, longitude: Floats, field: LocationField, key: bytes, count: int
) -> Iterator[Buckets]:
    """Apply `count` hash functions, all drawn from `key`."""
    for regions in hash_regions(latitude, longitude, field, key, count):
        yield from (
            Buckets(cells[:, regions.of_point], regions.width_km) for cells in regions.cells
        )


def hash_regions(
    latitude: Floats, longitude: Floats, field: LocationField, key: bytes, count: int
) -> Iterator[Regions]:
    """The same functions, in the same order. There are far fewer regions than points."""
    if field.method == "e2lsh-2d":
        moved = wrap_longitude(longitude - field.meridian)
        return _e2lsh(KM_PER_DEGREE * np.stack([latitude, moved]), field.width_km, key, count)
    points = np.ascontiguousarray(cartesian(latitude, longitude).T)
    if field.method == "e2lsh-3d":
        return _e2lsh(points, field.width_km, key, count)
    if field.method == "simhash":
        return _simhash(points, key, count)
    return _cells(points, cell_widths(field, count), key)


def cell_widths(field: LocationField, count: int) -> Floats:
    """Each grid's width: geometric steps, with a few grids on each."""
    steps = np.geomspace(field.finest_km, field.coarsest_km, -(-count // _GRIDS_PER_WIDTH))
    return np.repeat(steps, _GRIDS_PER_WIDTH)[:count]


def _simhash(points: Floats, key: bytes, count: int) -> Iterator[Regions]:
    for direction in normals(key, "direction", count, 1, 3):
        yield _grids((direction @ points > 0).astype(float), _UNSHIFTED, np.inf)


def _e2lsh(points: Floats, width: float, key: bytes, count: int) -> Iterator[Regions]:
    directions = normals(key, "direction", count, 1, len(points))
    for direction, offset in zip(directions, uniforms(key, "offset", count), strict=True):
        yield _grids(direction @ points / width + offset, _UNSHIFTED, width)


def _cells(points: Floats, widths: Floats, key: bytes) -> Iterator[Regions]:
    """Cubes in space, so there is no meridian, pole or stretch to allow for.

    The grids of one width share a turn and are evenly staggered. A move then crosses a number
    of walls in step with its length, where independent grids would add noise.
    """
    steps = widths[::_GRIDS_PER_WIDTH]
    turns = normals(key, "turn", len(steps), 2, 3)
    offsets = uniforms(key, "offset", len(steps), 3, 1)
    stagger = np.array([1, 2, 3]) / _GRIDS_PER_WIDTH
    for step, width in enumerate(steps):
        scaled = _axes(turns[step]) @ points / width + offsets[step]
        grids = np.arange(min(_GRIDS_PER_WIDTH, len(widths) - step * _GRIDS_PER_WIDTH))
        yield _grids(scaled, np.outer(grids, stagger), width)


def _grids(scaled: Floats, shifts: Floats, width: float) -> Regions:
    """Grids of unit cells. `scaled` is by axis and point, and `shifts` by grid and axis."""
    # A cell's number only grows along an axis, so equal sums mean equal cells in every grid.
    first_points, of_point = distinct_columns(_sums_of_cells(scaled, shifts))
    cells = np.floor(scaled[:, first_points] + shifts[:, :, None]).astype(np.int64)
    return Regions(cells, of_point, width)


@compiled
def _sums_of_cells(scaled: Floats, shifts: Floats) -> Ints:
    sums = np.zeros(scaled.shape, np.int64)
    for axis in range(len(scaled)):
        for point in range(scaled.shape[1]):
            total = 0.0
            for grid in range(len(shifts)):
                total += np.floor(scaled[axis, point] + shifts[grid, axis])
            sums[axis, point] = total
    return sums


@compiled
def distinct_columns(table: Ints) -> tuple[Ints, Ints]:
    """The first column with each content, and each column's index among those."""
    rows, columns = table.shape
    bits = int(np.log2(columns + 1)) + 2
    slots = np.full(1 << bits, -1, np.int32)  # A hash table, at most half full.
    contents = np.empty((columns, rows), np.int64)
    firsts, index_of = np.empty(columns, np.int64), np.empty(columns, np.int64)
    found = 0
    for column in range(columns):
        mixed = np.uint64(0)
        for row in range(rows):
            mixed = (mixed + np.uint64(table[row, column])) * _ODD_MULTIPLIER
        slot = np.int64(mixed >> np.uint64(64 - bits))
        while slots[slot] >= 0:
            same = True
            for row in range(rows):
                same &= contents[slots[slot], row] == table[row, column]
            if same:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], firsts[found], contents[found] = found, column, table[:, column]
            found += 1
        index_of[column] = slots[slot]
    return firsts[:found], index_of


def _axes(directions: Floats) -> Floats:
    """Three perpendicular unit vectors, from two random directions."""
    second = np.cross(directions[0], directions[1])
    axes = np.stack([directions[0], second, np.cross(directions[0], second)])
    unit: Floats = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    return unit
