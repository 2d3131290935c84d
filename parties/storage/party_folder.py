"""A party's own folder: its identity, and a folder for each of its runs."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from nearlink.core.errors import InputError
from nearlink.parties.storage.files import make_folder, write_whole
from nearlink.parties.storage.run_store import RunStore
from nearlink.protocol.plan import MAX_PLAN_BYTES, Plan, parse_plan
from nearlink.protocol.session.machine import SEED
from nearlink.protocol.wire.identity import (
    Identity,
    Party,
    new_identity,
    parse_identity,
    parse_party,
)

_PRIVATE = 0o700


@dataclass(frozen=True)
class PartyFolder:
    path: Path

    def key_file(self, name: str) -> Path:
        return self.path / f"{name}.key"

    def certificate_file(self, name: str) -> Path:
        return self.path / f"{name}.crt"

    def store_file(self, plan: Plan) -> Path:
        return self._run(plan) / "store.sqlite"

    def transcript_file(self, plan: Plan) -> Path:
        return self._run(plan) / "transcript.jsonl"

    def summary_file(self, plan: Plan) -> Path:
        """What a custodian read, or what the linkage unit found."""
        return self._run(plan) / "summary.json"

    def create_identity(self, name: str) -> Identity:
        identity = new_identity(name, datetime.now(UTC))
        make_folder(self.path, _PRIVATE)
        with self._locked():
            for file in (self.key_file(name), self.certificate_file(name)):
                if file.exists():
                    raise InputError(
                        f"{file} already exists, and an identity is never overwritten. "
                        "Use it, or choose another name or folder."
                    )
            write_whole(self.key_file(name), identity.private_pem(), private=True)
            write_whole(self.certificate_file(name), identity.party.pem)
        return identity

    def identity_among(self, parties: Iterable[Party], role: str) -> Identity:
        found = []
        for party in parties:
            if (file := self.key_file(party.name)).exists():
                identity = parse_identity(_read_small(file), str(file))
                if identity.party == party:
                    found.append(identity)
        if not found:
            raise InputError(
                f"{self.path} holds no identity that the plan names as {role}. Check --dir, and "
                "that the plan was made with this party's certificate."
            )
        if len(found) > 1:
            raise InputError(
                f"{self.path} holds the keys of both {found[0].name} and {found[1].name}. "
                "Give each party a folder of its own."
            )
        return found[0]

    @contextmanager
    def open_run(self, plan: Plan, name: str, seed: bytes | None = None) -> Iterator[RunStore]:
        """Lock the folder and open the run's store. A new store keeps `seed`, or a random one."""
        file = self.store_file(plan)
        with self._locked():
            for folder in (file.parent.parent, file.parent):
                make_folder(folder, _PRIVATE)
            if self.transcript_file(plan).exists() and not file.exists():
                raise InputError(
                    f"The run store {file} is missing, so this run cannot resume. "
                    "Agree a new plan with the other parties."
                )
            owner = plan.digest + name.encode()
            with closing(RunStore(file)) as store:
                if not store:
                    store.commit({"owner": owner, SEED: seed or secrets.token_bytes(32)})
                if store["owner"] != owner:
                    raise InputError(
                        f"The run in {file.parent} began under another plan or identity. "
                        "Use those, or make a new plan with `nearlink plan`."
                    )
                yield store

    def _run(self, plan: Plan) -> Path:
        return self.path / "runs" / plan.run_id

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            held = FileLock(self.path / ".lock", mode=0o600).acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another nearlink process is using {self.path}. Wait for it, or stop it."
            ) from None
        with held:
            yield


def read_plan(path: Path) -> Plan:
    return parse_plan(_read_small(path), str(path))


def read_certificate(path: Path) -> Party:
    pem = _read_small(path)
    if b"PRIVATE KEY" in pem:
        raise InputError(f"{path} is a private key, which stays with its owner. Use the .crt file.")
    return parse_party(pem, str(path))


def _read_small(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_PLAN_BYTES + 1)
