"""Invented streets in real places, and the moves between them."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Floats, Ints, run_starts
from nearlink.core.base.geo import destination, distance_km
from nearlink.scenarios.people.names import surname_table

# (from km, to km, share of moves). The first is the article's figure for Australia.
MOVE_BANDS = ((0.0, 10.0, 0.6), (10.0, 50.0, 0.3), (50.0, np.inf, 0.1))
_STREET_TYPES = {"Street": 40, "Road": 22, "Avenue": 14, "Place": 8, "Crescent": 8, "Drive": 8}
_PEOPLE_PER_STREET = 150
_HIGHEST_NUMBER = 150
_KM_PER_NUMBER = 0.006


@dataclass(frozen=True)
class Homes:
    street: Ints
    number: Ints

    def take(self, rows: Ints) -> "Homes":
        return Homes(self.street[rows], self.number[rows])


class StreetMap:
    """The same map for every seed, so that two populations can live in one region."""

    def __init__(self) -> None:
        table = files("nearlink.parties.geocoding").joinpath("bundled_gazetteer.csv").read_bytes()
        self._places = pl.read_csv(table, schema_overrides={"postcode": pl.String})
        north, east, self._population, radius = (
            self._places[name].to_numpy()
            for name in ("latitude", "longitude", "population", "radius_km")
        )
        self._km_between = distance_km(north[:, None], east[:, None], north, east)
        self._street_counts = np.maximum(3, self._population // _PEOPLE_PER_STREET)
        self._first_street = run_starts(self._street_counts)
        self._place = np.repeat(np.arange(len(north)), self._street_counts)
        rng, count = np.random.default_rng(0), len(self._place)
        self._north, self._east = destination(
            north[self._place],
            east[self._place],
            rng.uniform(0, 360, count),
            radius[self._place] * np.sqrt(rng.random(count)),
        )
        self._bearing = rng.uniform(0, 360, count)
        types = np.repeat(list(_STREET_TYPES), list(_STREET_TYPES.values()))
        # Cubing makes some street names common, as real ones are.
        names = surname_table()["name"].gather((4000 * rng.random(count) ** 3).astype(int))
        self._names = names + " " + pl.Series(rng.choice(types, count))

    def settle(self, count: int, rng: np.random.Generator) -> Homes:
        return self._homes_in(_draw(self._population.astype(float), count, rng), rng)

    def move(self, homes: Homes, rng: np.random.Generator) -> Homes:
        """A new home for each, at a distance drawn from MOVE_BANDS."""
        nearest, farthest, shares = np.array(MOVE_BANDS).T
        band = rng.choice(len(MOVE_BANDS), len(homes.street), p=shares)
        moved = Homes(homes.street.copy(), homes.number.copy())
        pending = np.arange(len(band))
        # A draw near a band's edge can land outside it. Remote towns keep their last draw.
        for _ in range(20):
            origins = homes.take(pending)
            drawn = self._homes_in(self._destinations(origins, band[pending], rng), rng)
            moved.street[pending], moved.number[pending] = drawn.street, drawn.number
            km = self.km_apart(origins, drawn)
            pending = pending[(km <= nearest[band[pending]]) | (km > farthest[band[pending]])]
        return moved

    def _destinations(self, homes: Homes, band: Ints, rng: np.random.Generator) -> Ints:
        """Larger and nearer places draw more movers."""
        kinds = self._place[homes.street] * len(MOVE_BANDS) + band
        order = np.argsort(kinds, kind="stable")
        places = np.empty(len(kinds), int)
        for kind, first, count in zip(
            *np.unique(kinds[order], return_index=True, return_counts=True), strict=True
        ):
            km = self._km_between[kind // len(MOVE_BANDS)]
            nearest, farthest, _ = MOVE_BANDS[kind % len(MOVE_BANDS)]
            in_band = (km >= nearest) & (km < farthest)
            pull = self._population / (1 + km) ** 1.5 * (in_band if in_band.any() else 1)
            places[order[first : first + count]] = _draw(pull, count, rng)
        return places

    def _homes_in(self, places: Ints, rng: np.random.Generator) -> Homes:
        streets = self._first_street[places] + rng.integers(self._street_counts[places])
        return Homes(streets, 1 + (_HIGHEST_NUMBER * rng.random(len(places)) ** 2).astype(int))

    def _coordinates(self, homes: Homes) -> tuple[Floats, Floats]:
        at = homes.street
        along = homes.number * _KM_PER_NUMBER
        return destination(self._north[at], self._east[at], self._bearing[at], along)

    def km_apart(self, homes: Homes, others: Homes) -> Floats:
        return distance_km(*self._coordinates(homes), *self._coordinates(others))

    def addresses(self, homes: Homes) -> pl.DataFrame:
        north, east = self._coordinates(homes)
        numbers = pl.Series(homes.number).cast(pl.String)
        return self._places[self._place[homes.street]].select(
            street=numbers + " " + self._names.gather(homes.street),
            suburb="locality",
            postcode="postcode",
            state="state",
            latitude=pl.Series(north.round(6)),
            longitude=pl.Series(east.round(6)),
        )


@cache
def street_map() -> StreetMap:
    return StreetMap()


def _draw(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    running = np.cumsum(weights)
    drawn: Ints = np.searchsorted(running, rng.random(count) * running[-1], side="right")
    return drawn
