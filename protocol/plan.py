"""The plan: everything that the parties agree before a run, and its fingerprint."""

import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
from msgspec import Meta

from nearlink.core.base.randomness import framed
from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.schema.model import Schema, schema_from, schema_table
from nearlink.protocol.protocols import CLK, Terms, terms_of
from nearlink.protocol.wire.frames import MAX_BODY_BYTES
from nearlink.protocol.wire.hashing import DIGEST_BYTES, VERSION, digest
from nearlink.protocol.wire.identity import Party, parse_party

Release: TypeAlias = Literal["all", "matched", "count"]

RUN_ID_BYTES = 16
MAX_PLAN_BYTES = 1 << 20
MAX_CUSTODIANS = 26
CHUNK_BYTES = 1 << 20
LINK_ID_BYTES = 16
PSEUDONYM_BYTES = 16

_RunId: TypeAlias = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]


class Previous(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The run whose link ids are kept."""

    run_id: _RunId
    custodians: Annotated[tuple[str, ...], Meta(min_length=1, max_length=MAX_CUSTODIANS)]
    """Those of this plan that took part in it."""


class _Document(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    version: int = msgspec.field(name="protocol")
    run_id: _RunId
    custodians: Annotated[list[str], Meta(min_length=2, max_length=MAX_CUSTODIANS)]
    linkage_unit: str
    schema: dict[str, Any]
    scoring: Scoring
    release: Release
    max_records: Annotated[int, Meta(ge=1, le=2**31)]
    chunk_bytes: Annotated[int, Meta(ge=LINK_ID_BYTES, le=CHUNK_BYTES)]
    protocol: str | msgspec.UnsetType = msgspec.field(default=msgspec.UNSET, name="variant")
    """A plan without one is for CLKs, whatever the default is today."""
    previous: Previous | msgspec.UnsetType = msgspec.UNSET


@dataclass(frozen=True)
class Plan:
    run_id: str
    custodians: dict[str, Party]
    """In order of name."""
    linkage_unit: Party
    schema: Schema
    scoring: Scoring
    release: Release
    max_records: int
    chunk_bytes: int
    digest: bytes
    schema_digest: bytes
    protocol: str
    previous: Previous | None = None

    @property
    def knows_people(self) -> bool:
        return knows_people(self.schema)

    @property
    def keeps_keys(self) -> bool:
        """Whether the parties remember this run, so that another can follow it."""
        return self.knows_people and self.release != "count"

    @property
    def ending_bytes(self) -> int:
        """Of the pseudonyms that end each uploaded row."""
        return 2 * PSEUDONYM_BYTES * self.knows_people

    @property
    def upload_row_bytes(self) -> int:
        return self.terms.row_bytes(self.schema) + self.ending_bytes

    @property
    def terms(self) -> Terms:
        return terms_of(self.protocol)

    @property
    def fingerprint(self) -> str:
        return self.digest.hex()

    @property
    def parties(self) -> dict[str, Party]:
        return {**self.custodians, self.linkage_unit.name: self.linkage_unit}

    def chunk_rows(self, row_bytes: int) -> int:
        return max(1, self.chunk_bytes // row_bytes)


def knows_people(schema: Schema) -> bool:
    """A version 1 schema keeps the bytes of the first release, where each row stands alone."""
    return schema.version > 1


def require_people(schema: Schema, feature: str) -> None:
    if not knows_people(schema):
        raise InputError(
            f"{feature} needs a schema of version 2, and this one has version 1. Make one with "
            "`nearlink schema`, or change its `version`."
        )


def following(earlier: Plan, custodians: Sequence[Party], linkage_unit: Party) -> Previous:
    """Parties are known by name, so that one may renew its certificate."""
    if not earlier.knows_people:
        raise InputError(
            "The previous plan has a schema of version 1, under which no party remembers its keys. "
            "Leave out --previous this time."
        )
    if not earlier.keeps_keys:
        raise InputError(
            "The previous plan only counted, so it left no keys. Name the last one that gave link "
            "ids, or leave out --previous."
        )
    returning = sorted({party.name for party in custodians} & earlier.custodians.keys())
    if not returning or linkage_unit.name != earlier.linkage_unit.name:
        raise InputError(
            f"The previous plan is for {', '.join(earlier.parties)}. Keys last only with the same "
            "linkage unit and at least one of the same custodians. Check --previous."
        )
    return Previous(earlier.run_id, tuple(returning))


def draft_plan(
    run_id: bytes,
    custodians: Sequence[Party],
    linkage_unit: Party,
    schema: Schema,
    scoring: Scoring,
    release: Release = "all",
    max_records: int | None = None,
    chunk_bytes: int = CHUNK_BYTES,
    protocol: str = CLK,
    previous: Previous | None = None,
) -> bytes:
    """The text of a plan file. `parse_plan` validates it."""
    document = _Document(
        version=VERSION,
        run_id=run_id.hex(),
        custodians=[party.pem for party in sorted(custodians, key=lambda party: party.name)],
        linkage_unit=linkage_unit.pem,
        schema=schema_table(schema),
        scoring=scoring,
        release=release,
        max_records=max_records or terms_of(protocol).DEFAULT_MAX_RECORDS,
        chunk_bytes=chunk_bytes,
        protocol=msgspec.UNSET if protocol == CLK else protocol,
        previous=previous or msgspec.UNSET,
    )
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def parse_plan(text: bytes, source: str = "The plan") -> Plan:
    try:
        return _parse(text, source)
    except (ValueError, OverflowError, RecursionError, msgspec.ValidationError) as error:
        cause = str(error).replace("`$.", "`").encode("unicode_escape").decode()[:200]
        raise InputError(
            f"{source} cannot be used: {cause}. Make a plan with `nearlink plan`."
        ) from None


def _parse(text: bytes, source: str) -> Plan:
    if len(text) > MAX_PLAN_BYTES:
        raise ValueError("it is over 1 MiB")
    tree = json.loads(text, object_pairs_hook=_without_repeats)
    if isinstance(tree, dict) and tree.get("protocol", VERSION) != VERSION:
        raise InputError(
            f"{source} is for another version of the protocol, and this nearlink speaks version "
            f"{VERSION}. Install the same release at every party."
        )
    document = msgspec.convert(tree, _Document)
    *custodians, linkage_unit = roster = [
        parse_party(pem.encode(), f"{source}: an entry of the roster")
        for pem in (*document.custodians, document.linkage_unit)
    ]
    _check_distinct(roster)
    plan = Plan(
        run_id=document.run_id,
        custodians={party.name: party for party in sorted(custodians, key=lambda p: p.name)},
        linkage_unit=linkage_unit,
        schema=schema_from(document.schema, source),
        scoring=document.scoring,
        release=document.release,
        max_records=document.max_records,
        chunk_bytes=document.chunk_bytes,
        # Hashing what is written, not what it parses to, leaves later defaults out of both.
        digest=digest("plan", _canonical(tree)),
        schema_digest=digest("schema", _canonical(document.schema)),
        protocol=CLK if document.protocol is msgspec.UNSET else document.protocol,
        previous=None if document.previous is msgspec.UNSET else document.previous,
    )
    if plan.previous:
        require_people(plan.schema, "--previous")
        if plan.previous.run_id == plan.run_id or set(plan.previous.custodians) - set(
            plan.custodians
        ):
            raise ValueError("`previous` must name another run, and custodians of this one")
    plan.terms.check(plan.schema, plan.scoring, plan.max_records)
    chunks = plan.max_records // plan.chunk_rows(max(plan.upload_row_bytes, LINK_ID_BYTES))
    if (chunks + 2) * DIGEST_BYTES > MAX_BODY_BYTES:
        raise ValueError("`max_records` is too large for filters of this length")
    return plan


def _check_distinct(roster: list[Party]) -> None:
    for index, party in enumerate(roster):
        for earlier in roster[:index]:
            if party.key == earlier.key or party.name.lower() == earlier.name.lower():
                raise InputError(
                    f"Two parties ({earlier.name} and {party.name}) have the same name or key. "
                    "Give each party an identity of its own."
                )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError("a key appears twice")
    return table


def _canonical(value: Any) -> bytes:
    """The same for any spacing, order of keys or spelling of numbers."""
    match value:
        case None:
            return framed("null")
        case bool():
            return framed("true" if value else "false")
        case int() | float():
            return framed("number", struct.pack(">d", float(value)))
        case str():
            return framed("string", value)
        case list():
            return framed("array", *map(_canonical, value))
    return framed("object", *(framed(key, _canonical(value[key])) for key in sorted(value)))
