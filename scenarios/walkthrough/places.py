"""The map on which a record can be moved: everyone's home, and the suburbs around them."""

from importlib.resources import files
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Floats
from nearlink.core.base.geo import KM_PER_DEGREE, Degrees, distance_km, wrap_longitude
from nearlink.scenarios.walkthrough.schemas import ADDRESS_TEXT, DEGREES

Point: TypeAlias = tuple[float, float]

SYDNEY = (-33.87, 151.03)
_REACH_KM, _SUBURBS = 42, 150
_STREETS = ("8 Station Street", "21 Park Road", "6 Wattle Crescent", "14 Church Avenue")
# Spelt more like Oxford Avenue, Bankstown than nearer addresses are.
_LOOK_ALIKE = {"Blacktown": "12 Oxford Street"}
_LANDMARKS = ("Bankstown", "Smithfield", "Blacktown", "Campbelltown")
# In hundredths of the map's width.
_MARGIN, _LETTER, _LINE = 13, 2.3, 6
_MOST_LABELS = 10


def suburbs_around(centre: Point) -> pl.DataFrame:
    source = files("nearlink.parties.geocoding").joinpath("bundled_gazetteer.csv").read_bytes()
    suburbs = pl.read_csv(source, schema_overrides={"postcode": pl.String})
    km = distance_km(*centre, *suburbs.select(DEGREES).to_numpy().T)
    suburbs = (
        suburbs.rename({"locality": "suburb"})
        .filter(km < _REACH_KM)
        .sort(pl.col("suburb").is_in(_LANDMARKS), "population", "suburb", descending=True)
        .head(_SUBURBS)
    )
    streets = [
        _LOOK_ALIKE.get(suburb, _STREETS[number % len(_STREETS)])
        for number, suburb in enumerate(suburbs["suburb"])
    ]
    return suburbs.with_columns(street=pl.Series(streets, dtype=pl.String))


def km_from(centre: Point, latitude: Degrees, longitude: Degrees) -> Floats:
    """Each point's distance east and south of the centre, which is how a screen is laid out."""
    east = wrap_longitude(np.asarray(longitude) - centre[1]) * np.cos(np.radians(centre[0]))
    km: Floats = KM_PER_DEGREE * np.column_stack([east, centre[0] - latitude])
    return km


def home_map(people: pl.DataFrame) -> dict[str, Any]:
    """The places, on a map 100 units wide."""
    wanted = (*ADDRESS_TEXT, *DEGREES)
    homes = people.select(wanted).drop_nulls().unique(maintain_order=True)
    centre: Point = homes.select(DEGREES).median().row(0) if len(homes) else SYDNEY
    suburbs = suburbs_around(centre).select(wanted)
    places = pl.concat([homes, suburbs.join(homes, "suburb", "anti", maintain_order="left")])
    km = km_from(centre, *places.select(DEGREES).to_numpy().T)
    units_a_km = (100 - 2 * _MARGIN) / max(1.0, np.ptp(km, axis=0).max())
    at = (km - km.min(axis=0)) * units_a_km + _MARGIN
    rows = places.with_columns(x=at[:, 0].round(2), y=at[:, 1].round(2)).to_dicts()
    _label(rows, len(homes))
    return {"places": rows, "unitsAKm": units_a_km, "height": at[:, 1].max() + _MARGIN}


def _label(places: list[dict[str, Any]], homes: int) -> None:
    """Landmarks first and then homes, wherever the name touches no other."""
    landmarks = [place for place in places if place["suburb"] in _LANDMARKS]
    labelled: list[dict[str, Any]] = []
    for place in (*landmarks, *places[:homes]):
        clear = all(
            abs(place["y"] - other["y"]) > _LINE
            or abs(place["x"] - other["x"]) > _LETTER * len(place["suburb"] + other["suburb"]) / 2
            for other in labelled
        )
        if clear and place["suburb"] and len(labelled) < _MOST_LABELS:
            place["labelled"] = True
            labelled.append(place)
