"""The people whom the lab attacks: generated, or drawn from a custodian's own file."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Protocol

import numpy as np
import polars as pl
from msgspec import structs
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from nearlink.core.base.arrays import Filters, Ints
from nearlink.core.encoding.identifiable import identifiable
from nearlink.core.errors import InputError
from nearlink.core.records import Positions, Records
from nearlink.core.schema.fields import LocationField
from nearlink.core.schema.model import MAX_FIELDS, Schema
from nearlink.parties.intake.ages import with_dated_ages
from nearlink.parties.intake.fields import available_fields
from nearlink.parties.intake.load import load_records
from nearlink.parties.tables.headers import usual_name
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.parties.tables.reading import Source
from nearlink.scenarios.people.extracts import IDENTIFIER_HEADER
from nearlink.scenarios.people.generator import MAX_RECORDS, Population, generate
from nearlink.scenarios.people.records import GENERATED_FIELDS, records_of

# Two people share a whole name often enough, but hardly a third value too.
_TELLING_VALUES = 3


@dataclass(frozen=True, repr=False)
class Rows:
    """Rows of a file, with the CLKs that came with it, if any did."""

    records: Records
    clks: Filters | None = None

    def take(self, rows: Ints) -> "Rows":
        return Rows(self.records.take(rows), None if self.clks is None else self.clks[rows])


@dataclass(frozen=True, repr=False)
class Sample:
    """People from whole households, in random order. None is what the source cannot give."""

    rows: Rows
    """One for each person."""
    every_row: Rows
    """All of their rows, labelled with each person's place in `rows`."""
    outdated: Records | None
    """The same people row for row, with typos, gaps and moves."""
    homes: Positions | None
    households: Ints | None
    """One number for those who live together."""

    @property
    def records(self) -> Records:
        return self.rows.records


class Subjects(Protocol):
    @property
    def count(self) -> int:
        """The most people that can be drawn."""

    def draw(self, count: int, schema: Schema, seed: int) -> Sample: ...

    def __hash__(self) -> int: ...


class Generated:
    count = MAX_RECORDS

    def draw(self, count: int, schema: Schema, seed: int) -> Sample:
        population = _population(count, seed)
        first, second = population.tables
        homes = Positions.exact(first["latitude"].to_numpy(), first["longitude"].to_numpy())
        clean, outdated = (
            generated_records(table, schema) for table in (first, second[population.truth[:, 1]])
        )
        return Sample(Rows(clean), Rows(clean), outdated, homes, population.households[0])


@lru_cache(maxsize=4)
def _population(count: int, seed: int) -> Population:
    return generate(count, seed=seed, overlap=1)


def generated_records(table: pl.DataFrame, schema: Schema) -> Records:
    """A schema may call a field by any of its usual names."""
    has_own_column = {"location", "identifier"} if IDENTIFIER_HEADER in table else {"location"}
    columns = {f.name: usual_name(f.name) for f in schema.fields if f.kind not in has_own_column}
    for name, usual in columns.items():
        if usual not in GENERATED_FIELDS or usual not in table.columns:
            raise InputError(
                f"Generated people have no {name}. Give a file with that field, or leave it out "
                "of the schema."
            )
    return records_of(table.with_columns(**{n: pl.col(c) for n, c in columns.items()}), schema)


class OwnFile:
    """`records` may have an address that the schema leaves out, to score guesses against."""

    def __init__(self, records: Records, schema: Schema, clks: Filters | None = None) -> None:
        self.every_row = Rows(records, clks).take(np.flatnonzero(identifiable(records, schema)))
        self._person = _people_of(self.every_row.records)
        self._first_rows = np.unique(self._person, return_index=True)[1]
        self.count = len(self._first_rows)
        self._households = _shared_homes(self.every_row.records.take(self._first_rows))

    def draw(self, count: int, schema: Schema, seed: int) -> Sample:
        rng = np.random.default_rng(seed)
        groups = np.arange(self.count) if self._households is None else self._households
        people = rng.permutation(np.argsort(rng.permutation(self.count)[groups])[:count])
        place = np.full(self.count, -1)
        place[people] = np.arange(len(people))
        theirs = np.flatnonzero(place[self._person] >= 0)
        rows, every_row = (self.every_row.take(at) for at in (self._first_rows[people], theirs))
        labelled = replace(every_row.records, person=place[self._person[theirs]])
        homes = next(iter(rows.records.positions.values()), None)
        households = None if self._households is None else groups[people]
        return Sample(rows, Rows(labelled, every_row.clks), None, homes, households)


def _people_of(records: Records) -> Ints:
    """Rows are one person if the custodian says so, or if they are equal and say enough."""
    values = zip(*records.text.values(), strict=True) if records.text else [()] * records.count
    copies = numbered(
        row if sum(map(bool, row)) >= _TELLING_VALUES else at for at, row in enumerate(values)
    )
    labels, count = numbered(records.person.tolist()), records.count
    joins = coo_array((np.ones(count), (labels, count + copies)), (2 * count, 2 * count))
    return numbered(connected_components(joins, directed=False)[1][labels].tolist())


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


def with_positions(schema: Schema, source: Source, options: ReadOptions) -> Schema:
    """A schema without positions can still leak them, so they are read too."""
    fields = schema.fields
    has_room = len(fields) < MAX_FIELDS and all("location" not in (f.kind, f.name) for f in fields)
    if has_room and "location" in available_fields(source, options):
        return structs.replace(
            schema, layout="single", fields=(*fields, LocationField(name="location"))
        )
    return schema


def own_file(
    source: Source,
    schema: Schema,
    options: ReadOptions = DEFAULT_OPTIONS,
    clks: Filters | None = None,
) -> tuple[OwnFile, list[str]]:
    """With the reader's warnings."""
    (options,) = with_dated_ages([source], [options], schema)
    intake = load_records(source, with_positions(schema, source, options), options)
    if clks is not None and len(clks) != intake.records.count:
        raise InputError(
            f"There are {len(clks):,} CLKs, and the file has {intake.records.count:,} rows. Row n "
            "must be the record behind CLK n, so give the very file that was encoded."
        )
    return OwnFile(intake.records, schema, clks), intake.notes
