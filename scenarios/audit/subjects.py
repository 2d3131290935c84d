"""The people whom the lab attacks: generated, or drawn from a custodian's own file."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints
from nearlink.core.encoding.identifiable import identifiable
from nearlink.core.errors import InputError
from nearlink.core.records import Positions, Records
from nearlink.core.schema.model import Schema
from nearlink.parties.tables.headers import usual_name
from nearlink.scenarios.people.generator import MAX_RECORDS, Population, generate
from nearlink.scenarios.people.records import GENERATED_FIELDS, records_of


@dataclass(frozen=True, repr=False)
class Sample:
    """Whole households, in random order. A member is None where the source cannot give it."""

    records: Records
    outdated: Records | None
    """The same people row for row, with typos, gaps and moves."""
    homes: Positions | None
    households: Ints | None
    """One number for those who live together."""


class Subjects(Protocol):
    @property
    def count(self) -> int:
        """The most that can be drawn."""

    def draw(self, count: int, schema: Schema, seed: int) -> Sample: ...


class Generated:
    count = MAX_RECORDS

    def draw(self, count: int, schema: Schema, seed: int) -> Sample:
        population = _population(count, seed)
        first, second = population.tables
        homes = Positions.exact(first["latitude"].to_numpy(), first["longitude"].to_numpy())
        clean, outdated = (
            generated_records(table, schema) for table in (first, second[population.truth[:, 1]])
        )
        return Sample(clean, outdated, homes, population.households[0])


@lru_cache(maxsize=4)
def _population(count: int, seed: int) -> Population:
    return generate(count, seed=seed, overlap=1)


def generated_records(table: pl.DataFrame, schema: Schema) -> Records:
    """A schema may call a field by any of its usual names."""
    columns = {f.name: usual_name(f.name) for f in schema.fields if f.kind != "location"}
    for name, usual in columns.items():
        if usual not in GENERATED_FIELDS or usual not in table.columns:
            raise InputError(
                f"Generated people have no {name}. Give a file with that field, or leave it out "
                "of the schema."
            )
    return records_of(table.with_columns(**{n: pl.col(c) for n, c in columns.items()}), schema)


class OwnFile:
    """`records` may have an address that the schema leaves out, to score guesses against."""

    def __init__(self, records: Records, schema: Schema) -> None:
        self._records = records.take(np.flatnonzero(identifiable(records, schema)))
        self.count = self._records.count
        self._households = _shared_homes(self._records)

    def draw(self, count: int, schema: Schema, seed: int) -> Sample:
        rng = np.random.default_rng(seed)
        groups = np.arange(self.count) if self._households is None else self._households
        rows = rng.permutation(np.argsort(rng.permutation(self.count)[groups])[:count])
        records = self._records.take(rows)
        homes = next(iter(records.positions.values()), None)
        return Sample(records, None, homes, None if self._households is None else groups[rows])


def numbered(values: Iterable[object]) -> Ints:
    """One number for equal values."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int64)


def _shared_homes(records: Records) -> Ints | None:
    """The same street address, or failing that the same exact position."""
    parts = {usual_name(name): column for name, column in records.text.items()}
    if "street" in parts:
        columns = [parts[name] for name in ("street", "suburb", "postcode") if name in parts]
        homes = enumerate(zip(*columns, strict=True))
        return numbered(home if home[0] else row for row, home in homes)
    for at in records.positions.values():
        exact = (at.precision_km == 0) & ~np.isnan(at.latitude)
        points = enumerate(zip(at.latitude.tolist(), at.longitude.tolist(), strict=True))
        return numbered(point if exact[row] else row for row, point in points)
    return None
