"""The article's experiment: how alike a centre's tokens are to those of points around it."""

import numpy as np
from scipy.special import ndtr

from nearlink.core.base.arrays import Floats
from nearlink.core.base.geo import EARTH_RADIUS_KM, destination
from nearlink.core.encoding.locations import cell_widths, hash_positions
from nearlink.core.schema.fields import LocationField

RINGS, RING_KM = 20, 10


def ring_points(
    centre: tuple[float, float], per_ring: int, seed: int
) -> tuple[Floats, Floats, Floats]:
    """The centre's latitude and longitude, then the points' ring by ring; and their distances."""
    rng = np.random.default_rng(seed)
    inner = np.repeat(np.arange(RINGS), per_ring) * RING_KM
    km = np.sqrt(rng.uniform(inner**2, (inner + RING_KM) ** 2))
    north, east = destination(*centre, rng.uniform(0, 360, len(km)), km)
    return np.insert(north, 0, centre[0]), np.insert(east, 0, centre[1]), km


def agreement(north: Floats, east: Floats, field: LocationField, key: bytes, count: int) -> Floats:
    """The share of hash functions that put each later point in the first point's bucket."""
    agreeing = np.zeros(len(north) - 1)
    for buckets in hash_positions(north, east, field, key, count):
        agreeing += (buckets.cells[:, 1:] == buckets.cells[:, :1]).all(axis=0)
    return agreeing / count


def jaccard(agreeing: Floats) -> Floats:
    return agreeing / (2 - agreeing)


def bare_bucket_jaccard(
    north: Floats, east: Floats, field: LocationField, key: bytes, count: int
) -> Floats:
    """Jaccard if a token were the bucket's number alone, without which function gave it."""
    hashed = np.vstack([one.cells for one in hash_positions(north, east, field, key, count)])
    centre, *others = (set(numbers) for numbers in hashed.T.tolist())
    return np.array([len(centre & other) / len(centre | other) for other in others])


def expected_agreement(km: Floats, field: LocationField, count: int) -> Floats:
    """What the formulas say that `agreement` should average, over keys."""
    expected: Floats
    if field.method == "simhash":
        expected = 1 - km / EARTH_RADIUS_KM / np.pi
    elif field.method == "cells":
        # A move stays in a cube if it crosses no wall on any axis. Average over directions.
        directions = np.abs(np.random.default_rng(0).normal(size=(3, 400, 1, 1)))
        directions /= np.linalg.norm(directions, axis=0)
        crossed = directions * km / cell_widths(field, count)[:, None]
        expected = np.clip(1 - crossed, 0, 1).prod(axis=0).mean(axis=(0, 1))
    else:
        s = field.width_km / km
        expected = 1 - 2 * ndtr(-s) - 2 * (1 - np.exp(-(s**2) / 2)) / (s * np.sqrt(2 * np.pi))
    return expected
