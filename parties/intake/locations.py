"""A location field: the file's own coordinates, and geocoding where it has none."""

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Mask
from nearlink.core.base.geo import distance_km
from nearlink.core.cleaning.v1.values import clean_series
from nearlink.core.errors import InputError
from nearlink.core.records import Positions
from nearlink.parties.geocoding.coordinates import coordinate_text, read_coordinates, swapped_error
from nearlink.parties.geocoding.gazetteer import choose_gazetteer
from nearlink.parties.geocoding.geocoder import LEVELS, Geocoder
from nearlink.parties.intake.report import Findings
from nearlink.parties.tables.headers import Columns
from nearlink.parties.tables.options import ReadOptions

_EXPECTED = "a latitude from -90 to 90 with a longitude from -180 to 180"
_FAR_KM = 1000


def read_location(
    name: str,
    columns: Columns,
    address: dict[str, pl.Series] | None,
    options: ReadOptions,
    findings: Findings,
) -> Positions:
    """`address` is None for a schema's further locations, which need columns of their own."""
    text = coordinate_text(columns, name)
    if text is None and address is not None:
        text = coordinate_text(columns)
    positions = nowhere(len(columns.table.rows))
    if text:
        read = read_coordinates(*text, columns.table.name)
        positions = read.positions
        findings.note_unreadable(name, read.unreadable, ~np.isnan(positions.latitude), _EXPECTED)
    absent = np.isnan(positions.latitude)
    if address is not None:
        findings.geocoding = {"given": int((~absent).sum())} | dict.fromkeys(LEVELS, 0)
        findings.geocoding["unplaced"] = int(absent.sum())
    wanted = address and (options.gazetteer or absent.all())
    gazetteer = choose_gazetteer(options.gazetteer, address) if address and wanted else None
    if address and gazetteer is not None:
        if look_swapped(
            positions, Positions.exact(*gazetteer.places["latitude", "longitude"].to_numpy().T)
        ):
            raise swapped_error(columns.table.name, "they fit the gazetteer only the other way")
        findings.gazetteer_digest = gazetteer.digest
        _geocode(Geocoder(gazetteer.places), address, absent, positions, findings)
    elif not text:
        prefix = f"{name}_" if address is None else ""
        raise InputError(
            f"{columns.table.name} has no {prefix}latitude and {prefix}longitude columns for the "
            f"field {name}. Name them with --column, or give addresses and --gazetteer FILE."
        )
    return positions


def former_location(address: dict[str, pl.Series], options: ReadOptions) -> Positions:
    """A former address has a position only where a gazetteer gives it one."""
    if (gazetteer := choose_gazetteer(options.gazetteer, address)) is not None:
        return Geocoder(gazetteer.places).locate_all(_cleaned(address)).positions
    return nowhere(len(next(iter(address.values()))))


def nowhere(count: int) -> Positions:
    return Positions(np.full(count, np.nan), np.full(count, np.nan), np.zeros(count))


def _cleaned(address: dict[str, pl.Series]) -> pl.DataFrame:
    parts = {name: clean_series(text, "text", name) for name, text in address.items()}
    return pl.DataFrame(parts).fill_null("")


def _geocode(
    geocoder: Geocoder,
    address: dict[str, pl.Series],
    absent: Mask,
    positions: Positions,
    findings: Findings,
) -> None:
    """Fill in the absent positions."""
    parts = _cleaned({name: text.filter(absent) for name, text in address.items()})
    found = geocoder.locate_all(parts)
    positions.latitude[absent] = found.positions.latitude
    positions.longitude[absent] = found.positions.longitude
    positions.precision_km[absent] = found.positions.precision_km
    counts = np.bincount(found.levels, minlength=len(LEVELS)).tolist()
    findings.geocoding |= dict(zip(LEVELS, counts, strict=True))
    unplaced = np.isnan(positions.latitude)
    unplaced[absent] &= parts.select(pl.any_horizontal(pl.all() != "")).to_series().to_numpy()
    if unplaced.any() and np.isnan(positions.latitude).all():
        raise InputError(
            f"{findings.table.name}: none of its addresses is in the gazetteer. "
            "Give --gazetteer a file that covers their region."
        )
    findings.note_rows(unplaced, "The address is not in the gazetteer, so it has no position")


def look_swapped(positions: Positions, reference: Positions) -> bool:
    """Whether the positions are far from the reference, and near it with their axes swapped."""
    if np.isnan(positions.latitude).all() or np.isnan(reference.latitude).all():
        return False
    north, east, *middle = (
        float(np.nanmedian(axis))
        for one in (positions, reference)
        for axis in (one.latitude, one.longitude)
    )
    as_given, swapped = distance_km(north, east, *middle), distance_km(east, north, *middle)
    return bool(as_given > _FAR_KM and swapped < as_given / 10)
