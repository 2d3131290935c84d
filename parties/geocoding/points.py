"""Positions that say how far off they may be."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nearlink.core.base.geo import KM_PER_DEGREE


class Point(NamedTuple):
    latitude: float
    longitude: float
    radius_km: float


def km_between(one: Point, other: Point) -> float:
    """On a flat map, which is near enough within a district, and much faster for single points."""
    east = _wrapped(one.longitude - other.longitude) * math.cos(math.radians(one.latitude))
    return float(KM_PER_DEGREE) * math.hypot(one.latitude - other.latitude, east)


def merged(points: Sequence[Point]) -> Point:
    """The middle of the points, with a radius for both their spread and their own sizes."""
    first, count = points[0], len(points)
    if count == 1:
        return first
    east = math.fsum(_wrapped(point.longitude - first.longitude) for point in points) / count
    north = math.fsum(point.latitude for point in points) / count
    middle = Point(north, _wrapped(first.longitude + east), 0)
    # The points of a disc lie at a mean square distance of half its radius squared.
    squares = math.fsum(2 * km_between(middle, p) ** 2 + p.radius_km**2 for p in points)
    return middle._replace(radius_km=math.sqrt(squares / count))


def _wrapped(degrees: float) -> float:
    return (degrees + 180) % 360 - 180
