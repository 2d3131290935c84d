"""Points and distances on a spherical Earth. Angles are degrees and lengths are kilometres."""

import numpy as np

from nearlink.core.base.arrays import Floats

EARTH_RADIUS_KM = 6371.0
KM_PER_DEGREE = EARTH_RADIUS_KM * np.pi / 180
Degrees = Floats | float


def cartesian(latitude: Degrees, longitude: Degrees) -> Floats:
    """Points with x, y and z on the last axis."""
    north, east = np.radians(latitude), np.radians(longitude)
    axes = (np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north))
    points: Floats = EARTH_RADIUS_KM * np.stack(axes, axis=-1)
    return points


def distance_km(
    latitude: Degrees, longitude: Degrees, other_latitude: Degrees, other_longitude: Degrees
) -> Floats:
    gap = cartesian(latitude, longitude) - cartesian(other_latitude, other_longitude)
    half_chord = np.linalg.norm(gap, axis=-1) / (2 * EARTH_RADIUS_KM)
    arc: Floats = 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(half_chord, 1))
    return arc


def wrap_longitude(longitude: Floats) -> Floats:
    return (longitude + 180) % 360 - 180


def destination(
    latitude: Degrees, longitude: Degrees, bearing: Degrees, km: Floats
) -> tuple[Floats, Floats]:
    """Where a great-circle journey ends."""
    north, heading, angle = np.radians(latitude), np.radians(bearing), km / EARTH_RADIUS_KM
    rise = np.sin(north) * np.cos(angle) + np.cos(north) * np.sin(angle) * np.cos(heading)
    turn = np.arctan2(
        np.sin(heading) * np.sin(angle) * np.cos(north), np.cos(angle) - np.sin(north) * rise
    )
    return np.degrees(np.arcsin(rise)), wrap_longitude(longitude + np.degrees(turn))
