"""The streets of one locality or postcode, and the houses on them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from nearlink.core.spellings import ADDRESS_WORDS, STREET_TYPES
from nearlink.parties.geocoding.points import Point, km_between, merged
from nearlink.parties.geocoding.spelling import nearest_names

# Whatever stands before the last number is a unit, a level or a building's name.
_NUMBER_FIRST = re.compile(
    r"(?:.*\D)?(\d+)(?:[a-z]| [a-z](?= \w+ \w))? (?![a-z]{1,4}$(?<= st))(.+)"
)
_NUMBER_LAST = re.compile(r"(\D+) (\d+) ?[a-z]?")
_UNIT_LAST = re.compile(r"(?<=[a-z]{2}) u \w+$")
_SAME_SITE_KM = 0.3
_LEAST_STREET_RADIUS_KM = 0.1
_KM_PER_NUMBER = 0.01


def parse_street(line: str) -> tuple[int | None, str]:
    """The house number and the street's name, from a cleaned line."""
    line = _UNIT_LAST.sub("", line)
    if found := _NUMBER_FIRST.fullmatch(line):
        return int(found[1]), found[2]
    if found := _NUMBER_LAST.fullmatch(line):
        return int(found[2]), found[1]
    return None, line


class Street:
    def __init__(self) -> None:
        self.points: dict[int | None, list[Point]] = defaultdict(list)

    @cached_property
    def _houses(self) -> dict[int, Point]:
        return {n: merged(points) for n, points in self.points.items() if n is not None}

    @cached_property
    def _numbers(self) -> list[int]:
        return sorted(self._houses)

    @cached_property
    def _whole(self) -> Point:
        whole = merged([merged(points) for points in self.points.values()])
        return whole._replace(radius_km=max(whole.radius_km, _LEAST_STREET_RADIUS_KM))

    def locate(self, number: int | None) -> tuple[Point, bool]:
        """The best position for a house number, and whether it is that very address."""
        if number is None or not self._houses:
            return self._whole, False
        if house := self._houses.get(number):
            return house, house.radius_km <= _SAME_SITE_KM
        index = bisect_left(self._numbers, number)
        neighbours = self._numbers[max(0, index - 1) : index + 1]
        nearest = min(neighbours, key=lambda other: abs(other - number))
        house = self._houses[nearest]
        if len(neighbours) == 2:
            doubt = km_between(*(self._houses[other] for other in neighbours))
        else:
            doubt = max(self._whole.radius_km, _KM_PER_NUMBER * abs(nearest - number))
        return house._replace(radius_km=max(doubt, house.radius_km, _LEAST_STREET_RADIUS_KM)), False


class StreetIndex:
    def __init__(self, addresses: Iterable[tuple[str, float, float]]) -> None:
        self._streets: dict[str, Street] = defaultdict(Street)
        for line, latitude, longitude in addresses:
            if line:
                number, name = parse_street(line)
                self._streets[name].points[number].append(Point(latitude, longitude, 0.0))
        self._by_spelling: dict[str, set[str]] = defaultdict(set)
        for name in self._streets:
            for spelling in _spellings(name):
                self._by_spelling[spelling].add(name)
        self._spellings = list(self._by_spelling)

    def find(self, name: str) -> Street | None:
        """The one street that the name can mean."""
        if name in self._streets:
            return self._streets[name]
        found = self._by_spelling.get(name) or self._nearest(name)
        if not found and " " in name:
            found = self._by_spelling.get(name.rpartition(" ")[0], set())
        return self._streets[next(iter(found))] if len(found) == 1 else None

    def _nearest(self, name: str) -> set[str]:
        _, spellings = nearest_names(name, self._spellings)
        return {street for spelling in spellings for street in self._by_spelling[spelling]}


def _spellings(name: str) -> list[str]:
    """A mistyped "Stret" was not shortened, so it is near only to the long spelling."""
    stem, _, last = name.rpartition(" ")
    if not stem or last not in STREET_TYPES:
        return [name]
    return [stem, *(f"{stem} {word}" for word, short in STREET_TYPES.items() if short == last)]


def spelled_out(name: str) -> str:
    """The name with "mt" and the like in full, as a typo in such a word leaves it."""
    return " ".join(_LONGEST.get(word, word) for word in name.split())


_LONGEST = {short: word for word, short in sorted(ADDRESS_WORDS.items(), key=lambda w: len(w[0]))}
