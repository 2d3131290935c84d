"""A small linkage, made ready to be run many times in memory."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from string import ascii_lowercase
from typing import Protocol

import numpy as np

from nearlink.core.base.arrays import Filters, Ints, factorise
from nearlink.core.base.randomness import DeriveKey
from nearlink.core.encoding.encoder import encode
from nearlink.core.encoding.variants import pick_variants
from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.records import Records
from nearlink.core.schema.model import SCHEMA_VERSION, Schema
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.intake.load import Intake, load_records
from nearlink.parties.intake.report import IntakeReport
from nearlink.parties.project.memory import CustodianMemory
from nearlink.parties.project.pseudonyms import Pseudonyms, name_people
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.parties.tables.reading import Source
from nearlink.protocol.keys.probe import probe_digest
from nearlink.protocol.plan import (
    RUN_ID_BYTES,
    Plan,
    Previous,
    Release,
    draft_plan,
    knows_people,
    parse_plan,
)
from nearlink.protocol.protocols import CLK, role_of
from nearlink.protocol.sealed.custodian import Variants
from nearlink.protocol.session.linkage_unit import EARLIER, EARLIER_HISTORY, HISTORY, REMEMBERED
from nearlink.protocol.session.machine import SEED, Machine
from nearlink.protocol.wire.hashing import digest, private_key
from nearlink.protocol.wire.identity import new_identity
from nearlink.scenarios.people.generator import Population, generate
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.runner.seeds import simulated_party_seed, simulated_run_id

_FIELDS = ("given_name", "surname", "date_of_birth", "suburb", "postcode")
_SCORING = Scoring(threshold=0.5, exhaustive=True)


class Finished(Protocol):
    """A run in memory that has ended, such as a `Network`."""

    cast: "Cast"
    stores: dict[str, dict[str, bytes]]


class Cast:
    """Real identities, records and encoder. What is encoded is remembered by its input.

    `tables` stand in for the generated records, and `schema` for the preset. With `previous`, each
    party remembers that run, as it would from its folder.
    """

    def __init__(
        self,
        custodians: int = 2,
        records: int = 12,
        *,
        seed: int = 1,
        release: Release = "all",
        chunk_bytes: int = 256,
        protocol: str = CLK,
        preset: str = "standard",
        version: int = SCHEMA_VERSION,
        tables: Sequence[Source | Records] | None = None,
        options: Sequence[ReadOptions] | None = None,
        schema: Schema | None = None,
        scoring: Scoring = _SCORING,
        previous: Finished | None = None,
    ) -> None:
        self.seed = seed
        names = list(ascii_lowercase[:custodians])
        run_id, follows = simulated_run_id(seed), None
        self._memories: dict[str, CustodianMemory] = {}
        self._unit_memory: dict[str, bytes] = {}
        if previous:
            before, kept = previous.cast.plan, previous.stores[LINKAGE_UNIT]
            run_id = digest("next run", run_id, before.run_id)[:RUN_ID_BYTES]
            follows = Previous(before.run_id, tuple(n for n in names if n in before.custodians))
            if not all(REMEMBERED + name in kept for name in follows.custodians):
                raise InputError("The previous run did not finish, or kept no keys.")
            for name in follows.custodians:
                self._memories[name] = previous.cast._pseudonyms(name).memory
                self._unit_memory[EARLIER + name] = kept[REMEMBERED + name]
            if HISTORY in kept:
                self._unit_memory[EARLIER_HISTORY] = kept[HISTORY]
        now = datetime.now(UTC)
        self.identities = {name: new_identity(name, now) for name in (*names, LINKAGE_UNIT)}
        self._generate = partial(generate, records, seed=seed, custodians=custodians)
        schema = schema or preset_schema(preset, _FIELDS, version=version)
        inputs = names, tables or self.people.tables, options or [DEFAULT_OPTIONS] * custodians
        self.intakes = {
            name: _as_read(table)
            if isinstance(table, Records)
            else load_records(table, schema, reading)
            for name, table, reading in zip(*inputs, strict=True)
        }
        self.records = {
            name: pick_variants(intake.records, schema) if knows_people(schema) else intake.records
            for name, intake in self.intakes.items()
        }
        """One for each CLK."""
        *roster, unit = (identity.party for identity in self.identities.values())
        self.plan_text = draft_plan(
            run_id,
            roster,
            unit,
            schema,
            scoring,
            release,
            max_records=max(1, *(one.count for one in self.records.values())),
            chunk_bytes=chunk_bytes,
            protocol=protocol,
            previous=follows,
        )
        self.plan: Plan = parse_plan(self.plan_text)
        self._row_endings: dict[str, Filters] = {}
        self._probes: dict[bytes, bytes] = {}
        self._encodings: dict[tuple[str, bytes, bytes], Filters] = {}

    @cached_property
    def people(self) -> Population:
        return self._generate()

    def persons(self, name: str) -> tuple[Ints, Ints]:
        """Whose each row of a custodian's table is, and whose each of its CLKs, from 0 up."""
        if self.plan.knows_people:
            return self.intakes[name].records.person, self.records[name].person
        rows = np.arange(self.records[name].count)
        return rows, rows

    def new_store(self, name: str) -> dict[str, bytes]:
        remembered = self._unit_memory if name == LINKAGE_UNIT else {}
        return {SEED: simulated_party_seed(self.seed, name), **remembered}

    def machine(self, name: str, store: Mapping[str, bytes], plan: Plan | None = None) -> Machine:
        plan, identity = plan or self.plan, self.identities[name]
        role = role_of(plan.protocol, "linkage_unit" if name == LINKAGE_UNIT else "custodian")
        brings = partial(self._encode if plan.protocol == CLK else self._variants, name)
        extras = () if name == LINKAGE_UNIT else (brings, self._probe)
        machine: Machine = role(plan, identity, store, *extras)
        return machine

    def _variants(self, name: str) -> Variants:
        secret = private_key(simulated_party_seed(self.seed, name), "project")
        if name in self._memories:
            secret = self._memories[name].project_secret
        return Variants.of(self.records[name], self._endings(name), secret)

    def _endings(self, name: str) -> Filters:
        records = self.records[name]
        if not (self.plan.knows_people and records.count):
            return np.zeros((records.count, self.plan.ending_bytes), np.uint8)
        if name not in self._row_endings:
            self._row_endings[name] = self._pseudonyms(name).row_endings(records.person)
        return self._row_endings[name]

    def _pseudonyms(self, name: str) -> Pseudonyms:
        seed, earlier = simulated_party_seed(self.seed, name), self._memories.get(name)
        return name_people(self.intakes[name], name, seed, self.plan.run_id, earlier)

    def _probe(self, schema: Schema, derive: DeriveKey) -> bytes:
        if (key := derive("memo") + schema.digest()) not in self._probes:
            self._probes[key] = probe_digest(schema, derive)
        return self._probes[key]

    def _encode(self, name: str, derive: DeriveKey, noise_key: bytes) -> Filters:
        if (key := (name, derive("memo"), noise_key)) not in self._encodings:
            filters = encode(self.records[name], self.plan.schema, derive, noise_key)
            self._encodings[key] = np.hstack([filters, self._endings(name)])
        return self._encodings[key]


def _as_read(records: Records) -> Intake:
    """Records that are already clean. Ids follow their labels for people, and so can last."""
    rows = np.arange(records.count)
    report = IntakeReport(
        rows=records.count, missing={}, unreadable={}, geocoding={}, duplicates=0, too_sparse=0
    )
    labelled = replace(records, person=factorise(records.person)[1])
    seen: Counter[int] = Counter()
    ids = []
    for person in records.person.tolist():
        ids.append(f"{person}-{seen[person]}")
        seen[person] += 1
    return Intake(ids, labelled, report, [], {"id": "id"}, [], rows)
