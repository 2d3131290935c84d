"""A real run on a few invented people, with everything that crossed the wire."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Filters, Floats, Ints
from nearlink.core.compare.similarity import MEASURES, prepare, score_pairs
from nearlink.core.encoding.encoder import encode
from nearlink.core.errors import InputError, RunError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.load import load_records
from nearlink.parties.storage.spreadsheet import write_csv
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.runner.launcher import RunResult, run_parties
from nearlink.scenarios.runner.seeds import simulated_keys
from nearlink.scenarios.runner.wiretap import Crossing
from nearlink.scenarios.walkthrough.cast import read_cast
from nearlink.scenarios.walkthrough.schemas import lesson_schema

SOURCES = {"a": "clinic.csv", "b": "register.csv"}
THRESHOLD = 0.5
"""Halfway from strangers to equals. The plan fixes it, as a dozen links are too few to judge by."""
DECIMALS = 3


@dataclass(frozen=True, repr=False)
class Holding:
    """One custodian's people, in the order of its file."""

    table: pl.DataFrame
    records: Records
    filters: Filters
    """As they crossed the wire."""
    sent_as: Ints
    """Each record's row in the shuffled upload, counting from 1."""

    @property
    def names(self) -> list[str]:
        return names_of(self.table)


@dataclass(frozen=True, repr=False)
class Recording:
    files: list[Path]
    seed: int
    result: RunResult
    keys: KeySchedule
    crossings: list[Crossing]
    holdings: dict[str, Holding]

    @property
    def schema(self) -> Schema:
        return self.result.plan.schema

    @cached_property
    def scores(self) -> Floats:
        """One row for each of the clinic's records, and one column for each of the register's."""
        return all_scores(self.holdings["a"].filters, self.holdings["b"].filters, self.schema)

    def linked_rows(self) -> list[tuple[int, int]]:
        a, b = (holding.table["id"].to_list() for holding in self.holdings.values())
        pairs = zip(self.result.ids["a_id"], self.result.ids["b_id"], strict=True)
        return sorted((a.index(one), b.index(other)) for one, other in pairs)

    def true_rows(self) -> list[tuple[int, int]]:
        a, b = (holding.table["person"].to_list() for holding in self.holdings.values())
        return [(row, b.index(person)) for row, person in enumerate(a) if person in b]


def shown(score: float) -> str:
    """Rounded down, so that a score that is shown as reaching a threshold does reach it."""
    return f"{math.floor(score * 10**DECIMALS + 1e-9) / 10**DECIMALS:.{DECIMALS}f}"


def names_of(table: pl.DataFrame) -> list[str]:
    return (table["given_name"] + " " + table["surname"]).to_list()


def all_scores(a: Filters, b: Filters, schema: Schema) -> Floats:
    rows, columns = np.indices((len(a), len(b))).reshape(2, -1)
    first, second = prepare([a, b], schema.similarity)
    scores = score_pairs(MEASURES[schema.similarity], first, rows, second, columns)
    return scores.reshape(len(a), len(b))


def record_run(folder: Path, seed: int, people: Path | None = None) -> Recording:
    """Writes the two files and the transcripts into `folder`."""
    paths = [folder / source for source in SOURCES.values()]
    tables, schema = read_cast(people, seed), lesson_schema()
    for path, table in zip(paths, tables.values(), strict=True):
        write_csv(path, table.drop("person").to_dict())
    crossings: list[Crossing] = []
    result = run_parties(
        paths,
        schema,
        scoring=Scoring(threshold=THRESHOLD),
        seed=seed,
        tap=crossings.append,
        transcripts=folder / "transcripts",
    )
    crossings = [one for one in crossings if one.message.kind != Kind.HEARTBEAT]
    run = Recording(paths, seed, result, simulated_keys(result.plan, seed), crossings, {})
    holdings = {n: _holding(run, n, p, tables[n]) for n, p in zip(SOURCES, paths, strict=True)}
    return replace(run, holdings=holdings)


def _holding(run: Recording, name: str, path: Path, table: pl.DataFrame) -> Holding:
    messages = (c.message for c in run.crossings if c.custodian == name and c.to_linkage_unit)
    body = b"".join(message.body for message in messages if message.kind == Kind.CLKS)
    sent = np.frombuffer(body, np.uint8).reshape(-1, run.schema.row_bytes)
    records = load_records(path, run.schema).records
    same = (encode(records, run.schema, run.keys.derive)[:, None] == sent).all(axis=2)
    if not same.any(axis=1).all():
        raise RunError("The CLKs on the wire are not those that the walkthrough would explain.")
    if (copies := same.sum(axis=1)).max() > 1:
        twice = names_of(table)[copies.argmax()]
        raise InputError(f"The {path.stem} has two equal records of {twice}. Remove one.")
    rows = same.argmax(axis=1)
    return Holding(table, records, sent[rows], rows + 1)
