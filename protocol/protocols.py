"""The table of protocols. Each is a folder with custodian.py, linkage_unit.py and terms.py."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, Literal, Protocol

from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.summary import LinkageSummary
from nearlink.core.schema.model import Schema

PROTOCOLS = {
    "clk": "nearlink.protocol.clk",
    "sealed": "nearlink.protocol.sealed",
}
DEFAULT_PROTOCOL = "clk"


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
