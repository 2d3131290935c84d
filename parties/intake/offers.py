"""What each file can supply to a preset, and what several have in common."""

from collections.abc import Sequence
from typing import Literal

import msgspec
import polars as pl

from nearlink.core.cleaning.v2.identifiers import clean_identifiers
from nearlink.core.cleaning.v3 import identifiers
from nearlink.core.cleaning.v3.columns import surnames_of
from nearlink.core.cleaning.v3.identifiers import CARD, ENDING
from nearlink.core.cleaning.v3.surnames import SECOND
from nearlink.core.cleaning.versions import ByName, cleaning_for
from nearlink.core.schema.model import SCHEMA_VERSION
from nearlink.parties.intake.ages import has_ages
from nearlink.parties.intake.fields import fields_in, written_fields
from nearlink.parties.tables.headers import Columns, identifier_kind
from nearlink.parties.tables.options import ReadOptions

_MOSTLY, _SOME = 0.8, 0.02
_MEDICARE = "a Medicare number"


class Offer(msgspec.Struct, frozen=True, kw_only=True):
    """It holds no value from the file."""

    name: str
    fields: frozenset[str]
    if_needed: frozenset[str] = frozenset()
    """Fields that it can supply, should another file have them."""
    birth: Literal["date_of_birth", "birth_year", "age"] = "date_of_birth"
    identifier_kind: str | None = None
    """What the header says that the identifier is."""
    short_identifiers: bool = False
    """None has over four digits."""


def offer_of(columns: Columns, options: ReadOptions) -> Offer:
    """From a file's header and first rows."""
    written = written_fields(columns, options, cleaning_for(SCHEMA_VERSION))
    offer = Offer(
        name=columns.table.name,
        fields=frozenset(fields_in(columns, options) | (written.keys() & {CARD, ENDING})),
        identifier_kind=named_kind(columns, options),
    )
    if has_ages(columns, options):
        offer = msgspec.structs.replace(offer, fields=offer.fields | {"date_of_birth"}, birth="age")
    elif "date_of_birth" in written and _are_years(written["date_of_birth"]):
        offer = msgspec.structs.replace(offer, birth="birth_year")
    if "surname" in written and _has_two_surnames(written, columns):
        offer = msgspec.structs.replace(offer, fields=offer.fields | {SECOND})
    if "identifier" in written:
        offer = _with_identifiers(offer, written, identifier_kind(columns.header("identifier")))
    unwanted = {name for name, header in options.columns.items() if not header}
    return msgspec.structs.replace(
        offer, fields=offer.fields - unwanted, if_needed=offer.if_needed - unwanted
    )


def named_kind(columns: Columns, options: ReadOptions) -> str | None:
    """What the header says that the identifier is. A column that the user named is trusted."""
    name = "identifier" if "identifier" in columns else ENDING
    said = name in columns and name not in options.columns
    return identifier_kind(columns.header(name)) if said else None


def shared_fields(offers: Sequence[Offer]) -> set[str]:
    """As `preset_schema` takes them."""
    needed = {name for offer in offers for name in offer.fields}
    shared = needed.intersection(*(offer.fields | offer.if_needed for offer in offers))
    if "identifier" in shared and len({offer.short_identifiers for offer in offers}) > 1:
        shared = (shared - {"identifier"}) | {ENDING}
    if len({offer.identifier_kind for offer in offers} - {None}) > 1:
        shared -= {"identifier", ENDING}
    if "date_of_birth" in shared and (
        coarser := {offer.birth for offer in offers} - {"date_of_birth"}
    ):
        shared = (shared - {"date_of_birth"}) | {min(coarser)}
    return shared


def _are_years(dates: pl.Series) -> bool:
    years = dates.str.contains(r"^(1[5-9]|20)\d\d([.,]0)?$").sum()
    return int(years) > _MOSTLY * int(dates.str.contains(r"\d").sum())


def _has_two_surnames(written: ByName, columns: Columns) -> bool:
    found = surnames_of(written, columns.indexes)
    if found.second.is_empty():  # A header alone.
        return SECOND in columns
    some = (found.second != "").sum() >= _SOME * len(found.second)
    return found.are_usual() or (SECOND in written and some)


def _with_identifiers(offer: Offer, written: ByName, kind: str | None) -> Offer:
    column = written["identifier"]
    numbers = clean_identifiers(column).fill_null("")
    fields, if_needed = set(offer.fields), {ENDING}
    if column.is_empty():  # A header alone.
        fields |= {CARD} if kind == _MEDICARE else set()
        return msgspec.structs.replace(
            offer, fields=frozenset(fields), if_needed=frozenset(if_needed)
        )
    if CARD not in written and identifiers.look_like_medicare(numbers):
        if kind == _MEDICARE or (kind is None and identifiers.are_medicare(numbers)):
            fields.add(CARD)
            people = identifiers.medicare_people(column, written.get("medicare_place"))
            fields -= set() if people.str.starts_with("m").any() else {"identifier"}
        elif kind is None:
            if_needed.add(CARD)
    masked, short = identifiers.is_masked(column), identifiers.is_only_an_end(numbers)
    only_ends = (masked | short).any() and (short | (numbers == "")).all()
    if masked.any() or (short.any() and (kind or identifiers.are_long(numbers))):
        fields = (fields | {ENDING}) - ({"identifier"} if only_ends else set())
    return msgspec.structs.replace(
        offer, fields=frozenset(fields), if_needed=frozenset(if_needed), short_identifiers=only_ends
    )
