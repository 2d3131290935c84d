"""The streets of one locality or postcode, and the houses on them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import polars as pl

from nearlink.core.cleaning.v1.spellings import STREET_TYPES
from nearlink.parties.geocoding.points import Point, km_between, merged
from nearlink.parties.geocoding.spelling import nearest_names, spelled_out

# Whatever stands before the last number is a unit, a level or a building's name.
_NUMBER_FIRST = r"^(?:.*\D)?(?P<number>[0-9]{1,9})[a-z]? (?P<name>.+)$"
_NUMBER_LAST = r"^(?P<name>\D+) (?P<number>[0-9]{1,9}) ?[a-z]?$"
_UNIT_LAST = r"([a-z]{2}) u \w+$"
_LETTER_OF_NUMBER = r"^[a-z] (\w+ \w)"
_SAME_SITE_KM = 0.3
_LEAST_STREET_RADIUS_KM = 0.1
_KM_PER_NUMBER = 0.01


def with_house_numbers(addresses: pl.DataFrame) -> pl.DataFrame:
    """Take the cleaned column `street` apart into `street_name` and `number`."""
    line = pl.col("street").str.replace(_UNIT_LAST, "$1")
    first, last = pl.col("first").struct, pl.col("last").struct
    found = addresses.with_columns(
        first=line.str.extract_groups(_NUMBER_FIRST), last=line.str.extract_groups(_NUMBER_LAST)
    )
    after_number = first["name"].str.replace(_LETTER_OF_NUMBER, "$1")
    return found.with_columns(
        street_name=pl.coalesce(after_number, last["name"], line),
        number=pl.coalesce(first["number"], last["number"]).cast(pl.Int64),
    ).drop("first", "last")


class Street:
    def __init__(self) -> None:
        self.points: dict[int | None, list[Point]] = defaultdict(list)

    @cached_property
    def _numbers(self) -> list[int]:
        return sorted(number for number in self.points if number is not None)

    @cached_property
    def _whole(self) -> Point:
        return _no_finer_than(merged([self._house(number) for number in self.points]))

    def _house(self, number: int | None) -> Point:
        """The units at one number are merged when it is first asked for."""
        self.points[number] = [merged(self.points[number])]
        return self.points[number][0]

    def locate(self, number: int | None) -> tuple[Point, bool]:
        """The best position for a house number, and whether it is that very address."""
        if number is None or not self._numbers:
            return self._whole, False
        if number in self.points:
            house = self._house(number)
            return house, house.radius_km <= _SAME_SITE_KM
        index = bisect_left(self._numbers, number)
        neighbours = self._numbers[max(0, index - 1) : index + 1]
        nearest = min(neighbours, key=lambda other: abs(other - number))
        if len(neighbours) == 2:
            doubt = km_between(*map(self._house, neighbours))
        else:
            doubt = max(self._whole.radius_km, _KM_PER_NUMBER * abs(nearest - number))
        return _no_finer_than(self._house(nearest), doubt), False


def _no_finer_than(point: Point, km: float = 0.0) -> Point:
    return point._replace(radius_km=max(point.radius_km, km, _LEAST_STREET_RADIUS_KM))


class StreetIndex:
    def __init__(self, addresses: Iterable[tuple[str, int | None, float, float]]) -> None:
        """Each address is a street's name, a house number, a latitude and a longitude."""
        self._streets: dict[str, Street] = defaultdict(Street)
        for name, number, latitude, longitude in addresses:
            self._streets[name].points[number].append(Point(latitude, longitude, 0.0))
        self._streets.pop("", None)

    @cached_property
    def _by_spelling(self) -> dict[str, set[str]]:
        streets = defaultdict(set)
        for name in self._streets:
            for spelling in _spellings(name):
                streets[spelling].add(name)
        return streets

    def find(self, name: str) -> Street | None:
        """The one street that the name can mean."""
        if name in self._streets:
            return self._streets[name]
        found = self._by_spelling.get(name) or self._nearest(name)
        stem, _, last = name.rpartition(" ")
        if not found and last in STREET_TYPES:
            found = self._by_spelling.get(stem, set())
        return self._streets[next(iter(found))] if len(found) == 1 else None

    def _nearest(self, name: str) -> set[str]:
        _, spellings = nearest_names(name, self._by_spelling.keys())
        return {street for spelling in spellings for street in self._by_spelling[spelling]}


def _spellings(name: str) -> list[str]:
    """A mistyped "Stret" was not shortened, so it is near only to the long spelling."""
    stem, _, last = name.rpartition(" ")
    if not stem or last not in STREET_TYPES:
        return [name]
    endings = ["", *(f" {word}" for word, short in STREET_TYPES.items() if short == last)]
    return [start + ending for start in {stem, spelled_out(stem)} for ending in endings]
