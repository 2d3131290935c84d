"""Locality-sensitive hashes of positions: the nearer two points, the more buckets they share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.base.geo import KM_PER_DEGREE, cartesian, wrap_longitude
from nearlink.core.base.randomness import normals, uniforms
from nearlink.core.schema.fields import LocationField

_GRIDS_PER_WIDTH = 5


@dataclass(frozen=True, repr=False)
class Buckets:
    """What one hash function makes of each point."""

    cells: Ints
    """One row an axis, one column a point."""
    width_km: float


def hash_positions(
    latitude: Floats, longitude: Floats, field: LocationField, key: bytes, count: int
) -> Iterator[Buckets]:
    """Apply `count` hash functions, all drawn from `key`."""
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


def _simhash(points: Floats, key: bytes, count: int) -> Iterator[Buckets]:
    for direction in normals(key, "direction", count, 1, 3):
        yield Buckets((direction @ points > 0).astype(np.int64), np.inf)


def _e2lsh(points: Floats, width: float, key: bytes, count: int) -> Iterator[Buckets]:
    directions = normals(key, "direction", count, 1, len(points))
    for direction, offset in zip(directions, uniforms(key, "offset", count), strict=True):
        yield Buckets(np.floor(direction @ points / width + offset).astype(np.int64), width)


def _cells(points: Floats, widths: Floats, key: bytes) -> Iterator[Buckets]:
    """Cubes in space, so there is no meridian, pole or stretch to allow for.

    The grids of one width share a turn and are evenly staggered. A move then crosses a number
    of walls in step with its length, where independent grids would add noise.
    """
    steps = widths[::_GRIDS_PER_WIDTH]
    turns = normals(key, "turn", len(steps), 2, 3)
    offsets = uniforms(key, "offset", len(steps), 3, 1)
    stagger = np.array([[1], [2], [3]]) / _GRIDS_PER_WIDTH
    for step, width in enumerate(steps):
        scaled = _axes(turns[step]) @ points / width + offsets[step]
        for grid in range(min(_GRIDS_PER_WIDTH, len(widths) - step * _GRIDS_PER_WIDTH)):
            yield Buckets(np.floor(scaled + grid * stagger).astype(np.int64), width)


def _axes(directions: Floats) -> Floats:
    """Three perpendicular unit vectors, from two random directions."""
    second = np.cross(directions[0], directions[1])
    axes = np.stack([directions[0], second, np.cross(directions[0], second)])
    unit: Floats = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    return unit
