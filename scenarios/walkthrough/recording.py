"""A real run on a dozen invented people, with everything that crossed the wire."""

from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Filters, Ints
from nearlink.core.encoding.encoder import encode
from nearlink.core.errors import RunError
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.load import load_records
from nearlink.parties.intake.schemas import shared_schema
from nearlink.parties.storage.files import write_whole
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.runner.launcher import RunResult, run_parties
from nearlink.scenarios.runner.seeds import simulated_keys
from nearlink.scenarios.runner.wiretap import Crossing

SOURCES = {"a": "clinic.csv", "b": "register.csv"}
# Emma and Gemma Kowalski are twins, and Omar and Samir Haddad are father and son.
TRUTH = {("P101", "R104"), ("P102", "R102"), ("P103", "R106"), ("P104", "R108"), ("P105", "R105")}


@dataclass(frozen=True, repr=False)
class Holding:
    """One custodian's people, in the order in which the linkage unit received their CLKs."""

    table: pl.DataFrame
    records: Records
    filters: Filters

    @property
    def names(self) -> list[str]:
        return (self.table["given_name"] + " " + self.table["surname"]).to_list()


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

    def linked_rows(self) -> list[tuple[int, int]]:
        a, b = (holding.table["id"].to_list() for holding in self.holdings.values())
        pairs = zip(*self.result.ids.values(), strict=True)
        return sorted((a.index(one), b.index(other)) for one, other in pairs)

    def is_true(self, row: int, column: int) -> bool:
        a, b = self.holdings.values()
        return (a.table["id"][row], b.table["id"][column]) in TRUTH


def record_run(folder: Path, seed: int) -> Recording:
    """Writes the two files and the transcripts into `folder`."""
    paths = [folder / source for source in SOURCES.values()]
    for path in paths:
        write_whole(path, files(__package__).joinpath(path.name).read_bytes())
    schema = shared_schema(paths)
    crossings: list[Crossing] = []
    transcripts = folder / "transcripts"
    result = run_parties(paths, schema, seed=seed, tap=crossings.append, transcripts=transcripts)
    crossings = [one for one in crossings if one.message.kind != Kind.HEARTBEAT]
    run = Recording(paths, seed, result, simulated_keys(result.plan, seed), crossings, {})
    return replace(
        run, holdings={n: _holding(run, n, p) for n, p in zip(SOURCES, paths, strict=True)}
    )


def _holding(run: Recording, name: str, path: Path) -> Holding:
    sent = (c.message for c in run.crossings if c.custodian == name and c.to_linkage_unit)
    body = b"".join(message.body for message in sent if message.kind == Kind.CLKS)
    filters = np.frombuffer(body, np.uint8).reshape(-1, run.schema.row_bytes)
    records = load_records(path, run.schema).records
    rows = _rows_of(filters, encode(records, run.schema, run.keys.derive))
    return Holding(pl.read_csv(path, infer_schema=False)[rows], records.take(rows), filters)


def _rows_of(sent: Filters, in_file_order: Filters) -> Ints:
    same = (sent[:, None] == in_file_order).all(axis=2)
    if not same.any(axis=1).all():
        raise RunError("The CLKs on the wire are not those that the walkthrough would explain.")
    rows: Ints = same.argmax(axis=1)
    return rows
