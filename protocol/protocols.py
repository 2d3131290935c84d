"""The table of protocols. Each is a folder with custodian.py, linkage_unit.py and terms.py."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, Literal, Protocol

from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.summary import LinkageSummary
from nearlink.core.schema.model import Schema

CLK, SEALED = "clk", "sealed"
"""Users' own files are sealed by default. What teaches or attacks starts from CLKs."""
PROTOCOLS = {CLK: "nearlink.protocol.clk", SEALED: "nearlink.protocol.sealed"}


class Terms(Protocol):
    """A protocol's `terms.py`: what it accepts, and its words for those who approve it."""

    FEWEST_RECORDS: int
    DEFAULT_MAX_RECORDS: int
    USES_CLUSTER: bool

    def check(self, schema: Schema, scoring: Scoring, max_records: int) -> None:
        """Raise InputError, naming what this protocol cannot do."""

    def row_bytes(self, schema: Schema) -> int:
        """Of the table that a custodian uploads."""

    def cost(self, schema: Schema, records: Sequence[int]) -> str:
        """The traffic and time for files of these sizes. Raises InputError past a limit."""

    def custodian_sends(self, schema: Schema, records: int, chunk_bytes: int) -> str: ...

    def unit_saw(self, schema: Schema, summary: LinkageSummary) -> str: ...


def protocol_for_plan(named: str | None, schema: Schema, scoring: Scoring) -> str:
    """Between organisations, nothing but their name asks for CLKs."""
    if named is None and (option := _clk_option(schema, scoring)):
        raise InputError(
            f"{option} is for CLKs, and a plan is sealed unless you say otherwise. Leave it out, "
            "or give --protocol clk, under which a linkage unit can re-identify people."
        )
    return SEALED if named is None else named


def protocol_for_link(
    named: str | None,
    schema: Schema,
    scoring: Scoring,
    preset: str | None = None,
    scheduler: str | None = None,
) -> tuple[str, str]:
    """The protocol, and a note for the user if one of their options chose it.

    On one machine nothing leaks, so an option of CLKs alone is enough to ask for them.
    """
    option = f"The preset {preset}" if preset else _clk_option(schema, scoring)
    option = option or (scheduler and "--scheduler")
    if named is None and option:
        return CLK, f"{option} is for CLKs, so this run uses the CLK protocol, not the sealed one."
    return SEALED if named is None else named, ""


def _clk_option(schema: Schema, scoring: Scoring) -> str | None:
    """The first of these choices that only the CLK protocol can honour, in a user's words."""
    if schema.hardening:
        return f"The defence {type(schema.hardening[0]).__struct_config__.tag}"
    if scoring.similarity or schema.similarity != "centred":
        return f"The similarity {scoring.similarity or schema.similarity}"
    if scoring.exhaustive:
        return "--exhaustive"
    return None


def terms_of(protocol: str) -> Terms:
    terms: Terms = _part(protocol, "terms")
    return terms


def role_of(protocol: str, role: Literal["custodian", "linkage_unit"]) -> Callable[..., Any]:
    """The role's state machine. Only it is imported, so a linkage unit never loads the keys."""
    machine: Callable[..., Any] = getattr(_part(protocol, role), role.title().replace("_", ""))
    return machine


def _part(protocol: str, name: str) -> Any:
    if protocol not in PROTOCOLS:
        raise InputError(
            f"There is no protocol {protocol[:60]!r}. Choose from {', '.join(PROTOCOLS)}."
        )
    return import_module(f"{PROTOCOLS[protocol]}.{name}")
