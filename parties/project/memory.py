"""What a party remembers of a run, so that the next can keep its keys.

A file is a line with the format's name and version, the SHA-256 of the rest, and MessagePack.
Version 2 added the keys that have a default here, so one reader serves both.
The first line is `nearlink-memory 2`, and the map has a `type` and the `run_id`.

    type       Keys of version 1                            Added in version 2
    ---------  -------------------------------------------  ----------------------------------------
    custodian  ids and numbers, each with names, their      checksums beside the names; reading,
               16-byte pseudonyms, and hints of the two     decisions, withdrawn, file_digest,
               hinted_fields                                project_secret
    linkage    link_ids: for each custodian, rows of a      history: the decisions by pseudonym, and
    unit       pseudonym and its link id                    how many link ids were released
    link       custodians and linkage_unit, which hold the  previous, settings, decisions
               parties' whole files, and people_digest

A hint is 16 bits, big-endian, with bit `CRC-32(cleaned value) mod 16` set for each of a name's
values. The hints of the date of birth and the surname show a reused id seven times in eight. A
checksum is 16 bits of all the details and the settings, for each name that was in the run. A
withdrawn name's digest is 8 bytes of BLAKE2b, keyed by the `salt`.
"""

import hashlib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from nearlink.core.errors import InputError
from nearlink.parties.project.decisions import Decision
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.protocol.plan import Plan
from nearlink.protocol.session.roster import History

MEMORY_FILE, PEOPLE_FILE = "keys.memory", "people.csv"
"""In the output folder of `link`."""
_NAME, _VERSIONS = b"nearlink-memory ", (b"1", b"2")


class Anchors(msgspec.Struct, frozen=True):
    """Names by which a custodian knows its people again: ids, or its own numbers for them."""

    names: list[str] = []
    pseudonyms: bytes = b""
    hints: bytes = b""
    """For each name and hinted field, 16 bits: one is set for the hash of each of its values."""
    checksums: bytes = b""
    """16 bits of all the details, for each of the first names: those that were in the run."""


class Withdrawn(msgspec.Struct, frozen=True):
    """Enough to leave people out again, and not their ids or numbers."""

    salt: bytes = b""
    digests: list[bytes] = []


class CustodianMemory(msgspec.Struct, frozen=True, tag="custodian"):
    run_id: str
    hinted_fields: list[str]
    ids: Anchors
    numbers: Anchors
    reading: dict[str, Any] | None = None
    decisions: list[Decision] = []
    withdrawn: Withdrawn = Withdrawn()
    file_digest: bytes | None = None
    project_secret: bytes = b""
    """For whatever a protocol must draw alike in every run of a project."""


class UnitMemory(msgspec.Struct, frozen=True, tag="linkage unit"):
    run_id: str
    link_ids: dict[str, bytes]
    """For each custodian, rows of a pseudonym and its link id."""
    history: History = History()


class Settings(msgspec.Struct, frozen=True):
    """What `link` was asked for. Across hosts, the plan holds it."""

    schema: str
    """As TOML."""
    origin: str
    protocol: str | None
    """None while the project has had only one file."""
    scoring: dict[str, Any] | None


class LinkMemory(msgspec.Struct, frozen=True, tag="link"):
    """`nearlink link` plays every party, so it keeps all of their files in one."""

    run_id: str
    custodians: dict[str, bytes]
    linkage_unit: bytes
    people_digest: bytes
    previous: str | None = None
    settings: Settings | None = None
    decisions: list[Decision] = []

    def of_custodian(self, name: str) -> CustodianMemory | None:
        own = self.custodians.get(name)
        return None if own is None else parse_memory(own, CustodianMemory, "--previous")


Memory = TypeVar("Memory", CustodianMemory, UnitMemory, LinkMemory)


def memory_bytes(memory: Memory) -> bytes:
    body = msgspec.msgpack.encode(memory)
    return b"".join([_NAME, _VERSIONS[-1], b"\n", hashlib.sha256(body).digest(), body])


def parse_memory(content: bytes, kind: type[Memory], source: object) -> Memory:
    heading, _, rest = content.partition(b"\n")
    version = heading.removeprefix(_NAME) if heading.startswith(_NAME) else b""
    if version.isdigit() and version not in _VERSIONS:
        raise InputError(f"{source} was written by a later nearlink. Upgrade this one.")
    if version not in _VERSIONS or hashlib.sha256(rest[32:]).digest() != rest[:32]:
        raise InputError(
            f"{source} is damaged, so the earlier keys cannot be kept. Restore it from a copy, or "
            "leave out --previous to give everyone a new key."
        )
    try:
        return msgspec.msgpack.decode(rest[32:], type=kind)
    except msgspec.DecodeError:
        raise InputError(f"{source} is the memory of another kind of party. Check it.") from None


def memory_file(folder: PartyFolder, run_id: str) -> Path:
    return folder.path / "runs" / run_id / "memory"


def recall(folder: PartyFolder, plan: Plan, kind: type[Memory]) -> Memory:
    """This party's memory of the run that the plan follows."""
    assert plan.previous
    file = memory_file(folder, plan.previous.run_id)
    if not file.is_file():
        raise InputError(
            f"The plan keeps the keys of an earlier run, and {file} is missing. Use the --dir "
            "that finished that run, or agree a plan without --previous."
        )
    memory = parse_memory(file.read_bytes(), kind, file)
    if memory.run_id != plan.previous.run_id:
        raise InputError(f"{file} is from another run. Put back the one that was written there.")
    return memory
