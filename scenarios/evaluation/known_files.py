"""Two files and who is who in them, made easy or hard, for checking what we say of links."""

from collections.abc import Collection
from dataclasses import astuple, dataclass, replace
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.errors import InputError
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.intake.load import load_records
from nearlink.parties.intake.schemas import shared_schema
from nearlink.parties.storage.spreadsheet import read_id_columns
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.scenarios.evaluation.scores import Quality
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.mistakes import add_mistakes
from nearlink.scenarios.people.rates import ErrorRates
from nearlink.scenarios.people.records import GENERATED_FIELDS, records_of


@dataclass(frozen=True, repr=False)
class KnownFiles:
    schema: Schema
    sets: list[Records]
    people: list[Ints]
    """For each file, the number of each row's person."""

    @property
    def truth(self) -> Ints:
        """For each shared person, their first row in each file."""
        first, second = self.people
        return np.column_stack(np.intersect1d(first, second, return_indices=True)[1:])

    def by_person(self, links: Ints) -> Quality:
        """A link between any two rows of a person is right, and each person counts once."""
        first, second = (people[rows] for people, rows in zip(self.people, links.T, strict=True))
        found = len(np.unique(first[first == second]))
        return Quality(found, int(np.count_nonzero(first != second)), len(self.truth) - found)

    def best_f1(self, links: Ints, scores: Floats) -> float:
        """By person, at the threshold that the truth would pick. `links` are best first."""
        first, second = (people[rows] for people, rows in zip(self.people, links.T, strict=True))
        right, is_new = np.flatnonzero(first == second), np.zeros(len(links), bool)
        is_new[right[np.unique(first[right], return_index=True)[1]]] = True
        found, false = np.cumsum(is_new), np.cumsum(first != second)
        f1 = 2 * found / (found + false + len(self.truth))
        return float(f1[np.diff(scores, append=-np.inf) < 0].max(initial=0))

    def take(self, rows: list[Ints]) -> "KnownFiles":
        return KnownFiles(
            self.schema,
            [records.take(own) for records, own in zip(self.sets, rows, strict=True)],
            [people[own] for people, own in zip(self.people, rows, strict=True)],
        )

    def cut_to(self, overlap: float, seed: int) -> "KnownFiles":
        """Drop shared people from one file or the other, until they are this share of each."""
        shared = np.random.default_rng(seed).permutation(self.people[0][self.truth[:, 0]])
        size = min(map(len, self.people))
        kept = round(overlap * (size - len(shared) / 2) / (1 - overlap / 2))
        dropped = np.array_split(shared[kept:], 2)
        return self.take(
            [np.flatnonzero(~np.isin(*pair)) for pair in zip(self.people, dropped, strict=True)]
        )


def generated_files(
    preset: str,
    records: int,
    seed: int,
    *,
    overlap: float = 0.5,
    fields: Collection[str] = GENERATED_FIELDS,
    mistakes: float = 1,
    missing: float | None = None,
    both_noisy: bool = False,
    repeated: tuple[float, float] = (0, 0),
) -> KnownFiles:
    """`mistakes` multiplies the usual rates. `repeated` of each file's people get a second row."""
    rates = ErrorRates(*(min(1, mistakes * rate) for rate in astuple(ErrorRates())))
    rates = rates if missing is None else replace(rates, missing=missing)
    population = generate(records, seed=seed, overlap=overlap, rates=rates)
    schema, rng = preset_schema(preset, fields), np.random.default_rng([seed, records])
    tables, people = list(population.tables), _numbered([records] * 2, population.truth)
    clean = (
        generate(records, seed=seed, overlap=overlap, rates=_NO_MISTAKES)
        if any(repeated)
        else population
    )
    if both_noisy:
        tables[0] = add_mistakes(tables[0], rates, rng)
    for side, share in enumerate(repeated):
        if len(again := np.flatnonzero(rng.random(records) < share)):
            copies = add_mistakes(clean.tables[side][again], rates, rng)
            tables[side] = pl.concat([tables[side], copies])
            people[side] = np.append(people[side], people[side][again])
    return KnownFiles(schema, [records_of(table, schema) for table in tables], people)


def with_split_families(
    files: KnownFiles, preset: str, shared: Collection[str], seed: int
) -> KnownFiles:
    """A fifth of those in one file only get a relative in the other, with whom they share the
    surname, the address and the fields `shared`. Everyone gets a phone and an email, if named.
    """
    schema = preset_schema(preset, {*(field.name for field in files.schema.fields), *shared})
    rng, (a, b) = (
        np.random.default_rng(seed),
        (one.take(np.arange(one.count)) for one in files.sets),
    )
    for name in {"phone", "email"} & set(shared):
        values = rng.integers(10**9, 10**10, max(map(max, files.people)) + 1).astype(str)
        a.text[name], b.text[name] = (values[people].tolist() for people in files.people)
    alone = [np.flatnonzero(~np.isin(own, other)) for own, other in permutations(files.people)]
    rows, columns = (own[: min(map(len, alone)) // 5] for own in alone)
    for field in schema.fields:
        if field.kind == "location":
            for axis, degrees in vars(b.positions[field.name]).items():
                degrees[columns] = getattr(a.positions[field.name], axis)[rows]
        elif field.address or field.name in ("surname", *shared):
            for row, column in zip(rows, columns, strict=True):
                b.text[field.name][column] = a.text[field.name][row]
    return KnownFiles(schema, [a, b], files.people)


_NO_MISTAKES = ErrorRates(0, 0, 0, 0, 0)


def files_in(folder: Path, preset: str, options: ReadOptions = DEFAULT_OPTIONS) -> KnownFiles:
    """From a.csv, b.csv and a truth.csv with the columns a_id and b_id."""
    files = [folder / "a.csv", folder / "b.csv"]
    schema = shared_schema(files, [options] * 2, preset)
    read = [load_records(file, schema, options) for file in files]
    truth, rows = read_id_columns(folder / "truth.csv"), []
    for column, one in zip(("a_id", "b_id"), read, strict=True):
        row_of = {id_: row for row, id_ in enumerate(one.ids)}
        if column not in truth or not row_of.keys() >= set(truth[column]):
            raise InputError(f"truth.csv needs a column {column} of ids from {column[0]}.csv.")
        rows.append([row_of[id_] for id_ in truth[column]])
    people = _numbered([len(one.ids) for one in read], np.array(rows, int).T)
    return KnownFiles(schema, [one.records for one in read], people)


def _numbered(sizes: list[int], truth: Ints) -> list[Ints]:
    first, second = np.arange(sizes[0]), sizes[0] + np.arange(sizes[1])
    second[truth[:, 1]] = truth[:, 0]
    return [first, second]
