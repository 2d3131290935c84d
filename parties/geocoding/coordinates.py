"""Latitudes and longitudes as people write them."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Floats, Mask
from nearlink.core.base.geo import KM_PER_DEGREE
from nearlink.core.cleaning.v1.values import is_placeholder
from nearlink.core.errors import InputError
from nearlink.core.records import Positions
from nearlink.parties.tables.headers import Columns

_NUMBER = r"\d+(?:\.\d+)?"
_ANGLE = re.compile(
    rf"(?P<before>[-+(NSEW]?) ?(?P<degrees>{_NUMBER}(?:E[-+]\d+)?)"
    rf"(?:[°O: ] ?(?:(?P<minutes>{_NUMBER})[': ]? ?(?:(?P<seconds>{_NUMBER})(?:\"|'')?)?)?)?"
    r" ?(?P<after>[-)NSEW]?)"
)
_PUNCTUATION = str.maketrans(",\u2212\u2013\u2032\u2019\u201d", ".--''\"")
_LONGEST_ANGLE = 60
_POINTS_TO_SHOW_ROUNDING = 20


@dataclass(frozen=True, repr=False)
class Coordinates:
    positions: Positions
    unreadable: Mask


def coordinate_text(columns: Columns, field: str = "") -> tuple[pl.Series, pl.Series] | None:
    """The latitudes and longitudes as written. A `field` has columns such as work_latitude."""
    north, east = (f"{field}_{axis}".lstrip("_") for axis in ("latitude", "longitude"))
    if north in columns and east in columns:
        return columns[north], columns[east]
    if field or "coordinates" not in columns:
        return None
    both = columns["coordinates"].str.replace(r"(?i)^POINT ?\((\S+) (\S+)\)$", "$2;$1")
    both = both.str.strip_chars("()[]").str.replace(r"\s*;\s*|,\s+", ";")
    both = both.zip_with(both.str.contains(";"), both.str.replace(r",|\s+", ";"))
    halves = both.str.splitn(";", 2).struct.unnest().fill_null("")
    return halves.to_series(0), halves.to_series(1)


def read_coordinates(latitudes: pl.Series, longitudes: pl.Series, name: str) -> Coordinates:
    north, east = _degrees(latitudes, "NS"), _degrees(longitudes, "EW")
    given = ~np.isnan(north) | ~np.isnan(east)
    given &= ((north != 0) | (east != 0)) & ((north != east) | ~np.isin(abs(north), (999, 9999)))
    usable = given & (abs(north) <= 90) & (abs(east) <= 180)
    swapped = given & ~usable & (abs(east) <= 90) & (abs(north) <= 180)
    if 2 * swapped.sum() > given.sum():
        raise swapped_error(name, "most latitudes are beyond 90 degrees")
    north, east = np.where(usable, north, np.nan), np.where(usable, east, np.nan)
    precision = np.full(len(north), _rounding_km(north[usable], east[usable]))
    return Coordinates(Positions(north, east, precision), given & ~usable)


def swapped_error(name: str, sign: str) -> InputError:
    return InputError(
        f"{name}: latitude and longitude look swapped, as {sign}. Swap the two headers, or "
        "give --column latitude=HEADER and --column longitude=HEADER."
    )


def _degrees(column: pl.Series, hemispheres: str) -> Floats:
    """NaN where missing, and infinite where unreadable."""
    plain = column.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    rest = (plain.is_null() & (column != "")).arg_true()
    angles = [_angle(text, hemispheres) for text in column.gather(rest).to_list()]
    return plain.scatter(rest, pl.Series(angles, dtype=pl.Float64)).to_numpy()


def _angle(text: str, hemispheres: str) -> float:
    if len(text) > _LONGEST_ANGLE:
        return np.inf
    if is_placeholder(text):
        return np.nan
    plain = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION).upper().lstrip("'")
    found = _ANGLE.fullmatch(plain)
    if not found:
        return np.inf
    marks = set(found["before"] + found["after"])
    degrees, minutes, seconds = (
        float(found[key] or 0) for key in ("degrees", "minutes", "seconds")
    )
    if not marks <= set(f"+-(){hemispheres}") or max(minutes, seconds) >= 60:
        return np.inf
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if marks & set("-(SW") else 1)


def _rounding_km(north: Floats, east: Floats) -> float:
    """How far off the positions may be, if they were all rounded to two decimals or fewer."""
    if len(north) >= _POINTS_TO_SHOW_ROUNDING:
        for decimals in range(3):
            if all(np.array_equal(axis, axis.round(decimals)) for axis in (north, east)):
                return float(KM_PER_DEGREE / 2 / 10**decimals)
    return 0.0
