"""Choosing and reading a gazetteer: address points, or the centres of localities and postcodes."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import as_file, files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from nearlink.core.cleaning.v1.addresses import ADDRESS_PARTS, address_parts
from nearlink.core.cleaning.v1.values import clean_series
from nearlink.core.errors import InputError
from nearlink.parties.geocoding.coordinates import coordinate_text, read_coordinates
from nearlink.parties.tables.headers import Columns, HeaderMatcher, list_headers
from nearlink.parties.tables.raw_table import Table
from nearlink.parties.tables.reading import read_table

_SYNONYMS = {
    "street_number": "number",
    "suburb": "name place asciiname",
    "postcode": "district outcode pcd pcds",
    "state": "region admincode1 adminname1",
    "latitude": "y",
    "longitude": "x",
    "radius_km": "",
    "area_km2": "areasqkm",
}
# GeoNames' postal codes, and its list of places, come with no header.
_HEADERLESS = {
    12: ["", "postcode", "suburb", "state", *[""] * 5, "latitude", "longitude", ""],
    19: ["", "suburb", "", "", "latitude", "longitude", *[""] * 13],
}
_SHARE_THAT_MUST_BE_KNOWN = 0.8
_ROWS_SAMPLED = 2000


class Gazetteer(NamedTuple):
    places: pl.DataFrame
    """Cleaned street, suburb, postcode and state, with latitude, longitude and radius_km."""
    digest: bytes | None = None
    """Of the bytes that were read, if the file is the user's."""


def read_gazetteer(path: Path) -> Gazetteer:
    matcher = HeaderMatcher({}, more_synonyms=_SYNONYMS)
    table = read_table(path, matcher.is_known, headerless=_HEADERLESS)
    columns = _match(matcher, table)
    parts, text = address_parts(columns.by_name()), coordinate_text(columns)
    if text is None or not parts.keys() & {"suburb", "postcode"}:
        raise InputError(
            f"The gazetteer {path} needs latitude and longitude, and a locality or a postcode. "
            f"Its columns are {list_headers(table)}."
        )
    positions = read_coordinates(*text, str(path)).positions
    frame = pl.DataFrame(
        {name: clean_series(part, "text", name).fill_null("") for name, part in parts.items()}
        | {
            "latitude": pl.Series(positions.latitude),
            "longitude": pl.Series(positions.longitude),
            "radius_km": _radii(columns),
        }
    )
    absent = [pl.lit("").alias(name) for name in ADDRESS_PARTS if name not in parts]
    frame = frame.with_columns(absent).filter(pl.col("latitude").is_not_nan())
    if frame.is_empty():
        raise InputError(f"The gazetteer {path} has no row with coordinates in degrees. Check it.")
    return Gazetteer(frame, table.digest)


@cache
def bundled_places() -> pl.DataFrame:
    with as_file(files("nearlink.parties.geocoding") / "bundled_gazetteer.csv") as path:
        return read_gazetteer(path).places


def _match(matcher: HeaderMatcher, table: Table) -> Columns:
    columns = matcher.match(table, needed=("latitude", "longitude"))
    if "suburb" not in columns and "full_name" in columns:
        columns.indexes["suburb"] = columns.indexes["full_name"]
    return columns


def _radii(columns: Columns) -> pl.Series:
    if "radius_km" in columns:
        return columns["radius_km"].cast(pl.Float64, strict=False)
    if "area_km2" in columns:
        return (columns["area_km2"].cast(pl.Float64, strict=False).abs() / np.pi).sqrt()
    return pl.repeat(None, len(columns.table.rows), dtype=pl.Float64, eager=True)


def choose_gazetteer(given: Path | None, parts: Mapping[str, pl.Series]) -> Gazetteer | None:
    """The user's, or else the bundled places if the file's addresses really are in them."""
    if given:
        return read_gazetteer(given)
    if "suburb" not in parts:
        return None
    sample = pl.DataFrame(
        {name: clean_series(part.head(_ROWS_SAMPLED), "text", name) for name, part in parts.items()}
    )
    if not _mostly_known(sample, ["suburb", "state"] if "state" in parts else ["suburb"]):
        return None
    if "postcode" in parts and _mostly_known(sample, ["suburb", "postcode"]):
        return Gazetteer(bundled_places())
    # The bundled postcodes are invented, so they must not place an address with a real one.
    return Gazetteer(bundled_places().with_columns(postcode=pl.lit("")))


def _mostly_known(sample: pl.DataFrame, names: list[str]) -> bool:
    filled = sample.filter(pl.all_horizontal(pl.col(names) != ""))
    known = filled.join(bundled_places(), on=names, how="semi")
    return len(known) >= max(1, _SHARE_THAT_MUST_BE_KNOWN * len(filled))
