"""From cleaned addresses to positions, with no network."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints
from nearlink.core.base.geo import KM_PER_DEGREE
from nearlink.core.cleaning.v1.addresses import ADDRESS_PARTS
from nearlink.core.records import Positions
from nearlink.parties.geocoding.points import Point, km_between, merged
from nearlink.parties.geocoding.spelling import nearest_names, spelled_out
from nearlink.parties.geocoding.streets import StreetIndex, with_house_numbers

LEVELS = ("address", "street", "locality", "postcode", "unplaced")
_ADDRESS, _STREET, _LOCALITY, _POSTCODE, _UNPLACED = range(len(LEVELS))
_NOWHERE = Point(np.nan, np.nan, 0.0)
_RADIUS_OF_A_BARE_CENTRE_KM = 3.0
_LEAST_PLACE_RADIUS_KM = 0.5
_ONE_LOCALITY_KM = 30.0
_LONGEST_LOCALITY_WORDS = 4
_INWARD_CODE = re.compile(r"(?<=[a-z\d]{2})\d[a-z]{2}$|(?<=^[a-z]\d[a-z])\d[a-z]\d$")


@dataclass(frozen=True, eq=False)
class Place:
    """The gazetteer's rows that share a suburb, postcode and state."""

    suburb: str
    postcode: str
    state: str
    first_row: int
    row_count: int
    centre: Point


_Places = tuple[Place, ...]


@dataclass(frozen=True, repr=False)
class Geocoded:
    positions: Positions
    levels: Ints
    """For each address, an index into LEVELS."""


class Geocoder:
    def __init__(self, gazetteer: pl.DataFrame) -> None:
        self._rows = with_house_numbers(gazetteer).sort(
            "suburb", "postcode", "state", maintain_order=True
        )
        self._has_streets = (gazetteer["street"] != "").any()
        self._by_suburb: dict[str, list[Place]] = defaultdict(list)
        self._by_postcode: dict[str, list[Place]] = defaultdict(list)
        for place in _places(self._rows):
            for spelling in {place.suburb, spelled_out(place.suburb)} - {""}:
                self._by_suburb[spelling].append(place)
            if place.postcode:
                self._by_postcode[place.postcode].append(place)
        self._suburbs = list(self._by_suburb)
        self._states = set(gazetteer["state"].unique()) - {""}
        self._streets = cache(self._street_index)
        self._locality = cache(self._find_locality)
        self._suburbs_of = cache(lambda postcode: _spellings(self._district(postcode)))
        self._centre = cache(lambda places: merged([place.centre for place in places]))

    def locate_all(self, addresses: pl.DataFrame) -> Geocoded:
        """`addresses` has any of the columns street, suburb, postcode and state, cleaned."""
        if not self._has_streets and "suburb" in addresses:
            addresses = addresses.with_columns(street=pl.lit(""))
        absent = [pl.lit("").alias(name) for name in ADDRESS_PARTS if name not in addresses]
        addresses = addresses.with_columns(absent).select(ADDRESS_PARTS)
        distinct = addresses.unique(maintain_order=True).with_row_index()
        which = addresses.join(distinct, ADDRESS_PARTS, maintain_order="left")["index"].to_numpy()
        recut = [self._recut(*row) for row in distinct["street", "suburb", "postcode"].iter_rows()]
        lines = pl.DataFrame(recut, dict.fromkeys(("street", "suburb"), pl.String), orient="row")
        parsed = with_house_numbers(distinct.with_columns(lines))
        rows = parsed["number", "street_name", "suburb", "postcode", "state"].iter_rows()
        found = [self._locate(*row) for row in rows]
        points = np.array([point for point, _ in found]).reshape(-1, 3)[which]
        levels = np.array([level for _, level in found], int)[which]
        return Geocoded(Positions(*np.ascontiguousarray(points.T)), levels)

    def _locate(
        self, number: int | None, street: str, suburb: str, postcode: str, state: str
    ) -> tuple[Point, int]:
        """The finest position that the gazetteer supports, and its level."""
        locality, district = self._locality(suburb, postcode, state), self._district(postcode)
        for places in (locality, district) if street and self._has_streets else ():
            if places and (found := self._streets(places).find(street)):
                point, exact = found.locate(number)
                if places is locality or self._agrees(point, locality):
                    return point, _ADDRESS if exact else _STREET
        if locality and not self._is_finer(district, locality):
            return self._centre(locality), _LOCALITY
        return (self._centre(district), _POSTCODE) if district else (_NOWHERE, _UNPLACED)

    def _is_finer(self, district: _Places, locality: _Places) -> bool:
        """A city has many postcodes, and a rural postcode many localities."""
        if not district or not self._agrees(self._centre(district), locality):
            return False
        return self._centre(district).radius_km < self._centre(locality).radius_km / 2

    def _agrees(self, point: Point, locality: _Places) -> bool:
        """People often give the next suburb's name, but not that of one far away."""
        if not locality:
            return True
        centre = self._centre(locality)
        return km_between(point, centre) <= 2 * centre.radius_km + _RADIUS_OF_A_BARE_CENTRE_KM

    def _recut(self, street: str, suburb: str, postcode: str) -> tuple[str, str]:
        """A one-line address may have been cut in the wrong place. Known localities show where."""
        if suburb in self._by_suburb or not street:
            return street, suburb
        words = f"{street} {suburb}".split()
        nearby = self._suburbs_of(postcode)
        best = (np.inf, street, suburb)
        for size in range(min(_LONGEST_LOCALITY_WORDS, len(words)), 0, -1):
            rest, ending = " ".join(words[:-size]), " ".join(words[-size:])
            typos, names = nearest_names(ending, nearby)
            covers_suburb = size >= len(suburb.split())
            if ending in self._by_suburb and covers_suburb and not nearby:
                return rest, ending
            if names and typos - size < best[0]:
                best = (typos - size, rest, ending)
        return best[1:]

    def _find_locality(self, suburb: str, postcode: str, state: str) -> _Places:
        """The places of that name, if they are one locality. Postcode and state tell which."""
        district = self._district(postcode)
        names = [suburb] if suburb in self._by_suburb else []
        names = names or nearest_names(suburb, self._suburbs_of(postcode))[1]
        names = names or nearest_names(suburb, self._suburbs)[1]
        places = list(dict.fromkeys(place for name in names for place in self._by_suburb[name]))
        if agreed := [place for place in places if place in district]:
            return tuple(agreed)
        if state in self._states:
            places = [place for place in places if place.state in (state, "")]
        elif state and self._states and len(self._states) == 1:
            return ()
        if not places or (district and suburb not in self._by_suburb):
            return ()
        spread = merged([place.centre._replace(radius_km=0) for place in places]).radius_km
        return tuple(places) if spread <= _ONE_LOCALITY_KM else ()

    def _district(self, postcode: str) -> _Places:
        """The places with that postcode, or with the first half of a British or Canadian one."""
        places = self._by_postcode.get(postcode)
        return tuple(places or self._by_postcode.get(_INWARD_CODE.sub("", postcode), ()))

    def _street_index(self, places: _Places) -> StreetIndex:
        points = self._rows["street_name", "number", "latitude", "longitude"]
        slices = (points.slice(place.first_row, place.row_count) for place in places)
        return StreetIndex(row for rows in slices for row in rows.iter_rows())


def _spellings(places: _Places) -> list[str]:
    return [name for place in places for name in (place.suburb, spelled_out(place.suburb)) if name]


def _places(rows: pl.DataFrame) -> list[Place]:
    north, east = pl.col("latitude"), pl.col("longitude")
    turned = (east - east.first() + 180) % 360 - 180
    variance = north.var(0) + turned.var(0) * north.mean().radians().cos() ** 2
    spread = KM_PER_DEGREE * (2 * variance).sqrt()
    bare = pl.when(pl.len() > 3).then(0).otherwise(_RADIUS_OF_A_BARE_CENTRE_KM)
    own = pl.col("radius_km").max().fill_nan(None).fill_null(bare)
    groups = (
        rows.with_row_index()
        .group_by("suburb", "postcode", "state", maintain_order=True)
        .agg(
            pl.col("index").first(),
            pl.len(),
            north.mean(),
            (east.first() + turned.mean() + 180) % 360 - 180,
            radius=pl.max_horizontal(spread, own, _LEAST_PLACE_RADIUS_KM),
        )
    )
    return [
        Place(suburb, postcode, state, first, count, Point(*centre))
        for suburb, postcode, state, first, count, *centre in groups.iter_rows()
    ]
