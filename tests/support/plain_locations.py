"""Location tokens as core/encoding's docstring specifies them, with no code of the product's."""

import hmac
import struct
from math import ceil, cos, floor, hypot, log, pi, radians, sin, sqrt

EARTH_KM = 6371


def uniform(key, label, count):
    prefix = len(label).to_bytes(4) + label.encode()
    stream = b"".join(hmac.digest(key, prefix + at.to_bytes(4), "sha256") for at in range(count))
    return [((word >> 12) + 0.5) / 2**52 for word in struct.unpack_from(f">{count}Q", stream)]


def normal_rows(key, label, rows, axes):
    count = rows * axes
    u = uniform(key, label, 2 * count)
    flat = [sqrt(-2 * log(u[at])) * cos(2 * pi * u[count + at]) for at in range(count)]
    return [flat[at : at + axes] for at in range(0, count, axes)]


def dot(u, v):
    return sum(x * y for x, y in zip(u, v, strict=True))


def cross(u, v):
    return [u[at - 2] * v[at - 1] - u[at - 1] * v[at - 2] for at in range(3)]


def cells(point, field, key, count):
    steps = ceil(count / 5)
    turns, offsets = normal_rows(key, "turn", 2 * steps, 3), uniform(key, "offset", 3 * steps)
    for index in range(count):
        step, grid = divmod(index, 5)
        width = field.finest_km * (field.coarsest_km / field.finest_km) ** (step / (steps - 1))
        u, v = turns[2 * step : 2 * step + 2]
        yield [
            floor(dot(row, point) / hypot(*row) / width + offsets[3 * step + axis] + stagger)
            for axis, row in enumerate([u, cross(u, v), cross(u, cross(u, v))])
            for stagger in [grid * (axis + 1) / 5]
        ]


def buckets(latitude, longitude, field, key, count):
    north, east = radians(latitude), radians(longitude)
    point = [EARTH_KM * x for x in (cos(north) * cos(east), cos(north) * sin(east), sin(north))]
    if field.method == "cells":
        return cells(point, field, key, count)
    if field.method == "e2lsh-2d":
        moved = (longitude - field.meridian + 180) % 360 - 180
        point = [EARTH_KM * north, EARTH_KM * radians(moved)]
    along = [dot(row, point) for row in normal_rows(key, "direction", count, len(point))]
    if field.method == "simhash":
        return [[int(km > 0)] for km in along]
    offsets = uniform(key, "offset", count)
    return [[floor(km / field.width_km + b)] for km, b in zip(along, offsets, strict=True)]


def plain_location_tokens(latitude, longitude, field, key, count):
    return [
        struct.pack(f">{1 + len(bucket)}i", index, *bucket)
        for index, bucket in enumerate(buckets(latitude, longitude, field, key, count))
    ]
