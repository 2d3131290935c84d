"""A small linkage, made ready to be run many times in memory."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from string import ascii_lowercase

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Filters
from nearlink.core.base.randomness import DeriveKey
from nearlink.core.encoding.encoder import encode
from nearlink.core.linkage.scoring import Scoring
from nearlink.core.schema.model import SCHEMA_VERSION, Schema
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.intake.load import load_records
from nearlink.parties.lasting.pseudonyms import name_people
from nearlink.protocol.keys.probe import probe_digest
from nearlink.protocol.plan import Plan, Release, draft_plan, parse_plan
from nearlink.protocol.protocols import DEFAULT_PROTOCOL, role_of
from nearlink.protocol.session.machine import SEED, Machine
from nearlink.protocol.wire.identity import new_identity
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.runner.seeds import simulated_party_seed, simulated_run_id

_FIELDS = ("given_name", "surname", "date_of_birth", "suburb", "postcode")


class Cast:
    """Real identities, records and encoder. What is encoded is remembered by its input."""

    def __init__(
        self,
        custodians: int = 2,
        records: int = 12,
        *,
        seed: int = 1,
        release: Release = "all",
        chunk_bytes: int = 256,
        protocol: str = DEFAULT_PROTOCOL,
        preset: str = "standard",
        version: int = SCHEMA_VERSION,
        tables: Sequence[pl.DataFrame] | None = None,
    ) -> None:
        self.seed = seed
        names = list(ascii_lowercase[:custodians])
        now = datetime.now(UTC)
        self.identities = {name: new_identity(name, now) for name in (*names, LINKAGE_UNIT)}
        self.people = generate(records, seed=seed, custodians=custodians)
        tables = tables or self.people.tables
        schema = preset_schema(preset, _FIELDS, version=version)
        *roster, unit = (identity.party for identity in self.identities.values())
        self.plan_text = draft_plan(
            simulated_run_id(seed),
            roster,
            unit,
            schema,
            Scoring(threshold=0.5, exhaustive=True),
            release,
            max_records=max(map(len, tables)),
            chunk_bytes=chunk_bytes,
            protocol=protocol,
        )
        self.plan = parse_plan(self.plan_text)
        self._intakes = {
            name: load_records(table, schema) for name, table in zip(names, tables, strict=True)
        }
        self.records = {name: intake.records for name, intake in self._intakes.items()}
        self._probes: dict[bytes, bytes] = {}
        self._encodings: dict[tuple[str, bytes, bytes], Filters] = {}

    def new_store(self, name: str) -> dict[str, bytes]:
        return {SEED: simulated_party_seed(self.seed, name)}

    def machine(self, name: str, store: Mapping[str, bytes], plan: Plan | None = None) -> Machine:
        plan, identity = plan or self.plan, self.identities[name]
        role = role_of(plan.protocol, "linkage_unit" if name == LINKAGE_UNIT else "custodian")
        extras = () if name == LINKAGE_UNIT else (partial(self._encode, name), self._probe)
        machine: Machine = role(plan, identity, store, *extras)
        return machine

    def _probe(self, schema: Schema, derive: DeriveKey) -> bytes:
        if (key := derive("memo") + schema.digest()) not in self._probes:
            self._probes[key] = probe_digest(schema, derive)
        return self._probes[key]

    def _encode(self, name: str, derive: DeriveKey, noise_key: bytes) -> Filters:
        if (key := (name, derive("memo"), noise_key)) not in self._encodings:
            filters = encode(self.records[name], self.plan.schema, derive, noise_key)
            if self.plan.knows_people:
                seed = simulated_party_seed(self.seed, name)
                people = name_people(self._intakes[name], name, seed, self.plan.run_id, None)
                filters = np.hstack([filters, people.row_endings(self.records[name].person)])
            self._encodings[key] = filters
        return self._encodings[key]
