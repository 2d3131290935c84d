"""Which column holds what."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import polars as pl

from nearlink.core.cleaning.v1.values import fold
from nearlink.core.errors import InputError
from nearlink.parties.tables.limits import MAX_COLUMNS
from nearlink.parties.tables.raw_table import IsKnown, Table
from nearlink.parties.tables.synonyms import (
    COUNTRIES,
    IDENTIFIER_HEADERS,
    NEWER_IDENTIFIER_HEADERS,
    SEVERAL,
    SYNONYMS,
    keys_of,
    newer_synonyms,
)

_OWNERS = "patient|person|customer|client|member|student|home|residential|current"
_WHOSE = re.compile(rf"^({_OWNERS})s?")
_ALL_WHOSE = re.compile(rf"^({_OWNERS}|primary|present|participant|pt|pat)+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_AGE_AT = re.compile(r"age(?:at|on|in|asof|asat)?(\d{4}|\d{8})|ageat([a-z]+)")
_ENDS_IN_ID = re.compile(r"([ _.-](?i:id)|[a-z]I[dD])$")
_IN_BRACKETS = re.compile(r"[(\[].*[)\]]")
_LONGEST_HEADER = 200
_HEADERS_LISTED = 20


@lru_cache(4 * MAX_COLUMNS)
def header_key(header: str) -> str:
    return fold(header[:_LONGEST_HEADER]).replace(" ", "")


@lru_cache(4 * MAX_COLUMNS)
def _loose_key(header: str) -> str:
    """For "Patient DOB (dd/mm/yyyy)", the key of "DOB"."""
    return _WHOSE.sub("", header_key(_IN_BRACKETS.sub("", header[:_LONGEST_HEADER])))


@lru_cache(4 * MAX_COLUMNS)
def _forms(header: str, newer: bool) -> tuple[str, ...]:
    """The keys that a header may stand for, the most literal first."""
    forms = [header_key(header), _loose_key(header)]
    if newer:
        bare = _IN_BRACKETS.sub("", header[:_LONGEST_HEADER])
        forms.append(_ALL_WHOSE.sub("", header_key(bare)))
        if when := age_moment(header):
            forms.append("ageatdate" if when.isdigit() else "ageatevent")
        forms += _identifier_form(bare)
    return tuple(forms)


def age_moment(header: str) -> str:
    """For "age_2021" or "Age at admission", "2021" or "admission"."""
    found = _AGE_AT.fullmatch(_ALL_WHOSE.sub("", header_key(header)))
    return found[1] or found[2] if found else ""


def _identifier_form(header: str) -> list[str]:
    """For "uganda_nin" or "NIN number", the key of "NIN"."""
    words = [word.lower() for word in _WORD.findall(header)]
    start = next((n for n in (2, 1) if "".join(words[:n]) in COUNTRIES), 0)
    key = "".join(words[start:])
    if start and key in ("id", "idnumber", "idno", "identitynumber"):
        return ["nationalid"] if key != "id" or len(words[0]) > 3 else []
    known = keys_of("identifier", newer_synonyms())[1:]
    return [one for one in (key, re.sub("(number|num|nbr|no|nr)$", "", key)) if one in known][:1]


def usual_name(name: str) -> str:
    """The name that presets have for a field: "date_of_birth" for "dob"."""
    key = header_key(name)
    return (
        name
        if name in SYNONYMS
        else next((role for role in SYNONYMS if key in keys_of(role, SYNONYMS)), name)
    )


def identifier_kind(header: str) -> str | None:
    """Such as "an NHS number", where the header says."""
    kinds = (*IDENTIFIER_HEADERS.items(), *NEWER_IDENTIFIER_HEADERS.items())
    return next((kind for kind, keys in kinds if _rank(header, keys.split(), True)), None)


@dataclass(frozen=True)
class Columns:
    """A table's columns by the name of what they hold."""

    table: Table
    indexes: dict[str, int]
    notes: list[str]

    def __contains__(self, name: str) -> bool:
        return name in self.indexes

    def __getitem__(self, name: str) -> pl.Series:
        return self.table.column(self.indexes[name])

    def by_name(self) -> dict[str, pl.Series]:
        return {name: self[name] for name in self.indexes}

    def find(self, field: str, made: Collection[str] = ()) -> str:
        """The name under which a schema's field is among the columns, or among those `made`."""
        for name in (field, usual_name(field)):
            if name in (made or self.indexes):
                return name
        raise InputError(
            f"{self.table.name} has no column for the field {field}. Name it with "
            f"--column {field}=HEADER. Its columns are {list_headers(self.table)}."
        )

    def require_records(self) -> None:
        if self.table.cells.is_empty():
            raise InputError(f"{self.table.name} has a header but no records. Export it again.")

    def header(self, name: str) -> str:
        return self.table.headers[self.indexes[name]]


class HeaderMatcher:
    def __init__(
        self,
        chosen: Mapping[str, str],
        own_fields: Collection[str] = (),
        more_synonyms: Mapping[str, str] | None = None,
        *,
        version: int = 2,
    ) -> None:
        """`chosen` is the user's own mapping. `own_fields` and `version` are a schema's."""
        self._newer = version > 2
        synonyms = dict(newer_synonyms() if self._newer else SYNONYMS)
        for name, more in (more_synonyms or {}).items():
            synonyms[name] = f"{synonyms.get(name, '')} {more}"
        self._keys = {name: keys_of(name, synonyms) for name in (*own_fields, *synonyms)}
        self._own, self._chosen = own_fields, {}
        for given, header in chosen.items():
            name = "coordinates" if given == "location" else given
            alike = (one for one, keys in self._keys.items() if keys[0] == header_key(name))
            known = next((n for n in (name, usual_name(name), *alike) if n in self._keys), None)
            if known is None:
                listed = ", ".join(one for one in self._keys if one[-2:] not in ("_3", "_4"))
                raise InputError(f"--column: there is no field {name!r}. Use one of {listed}.")
            self._chosen[known] = header

    @cached_property
    def is_known(self) -> IsKnown:
        known = {
            key
            for name, keys in self._keys.items()
            if name != "person" or name in self._own
            for key in keys
        }
        known |= {header_key(header) for header in self._chosen.values()} - {""}
        return lambda cell: not known.isdisjoint(_forms(cell, self._newer))

    def match(self, table: Table, needed: Collection[str] | None = None) -> Columns:
        """Two columns with one name are refused, unless it is not among those `needed`."""
        indexes = {
            name: _chosen_index(table, name, header)
            for name, header in self._chosen.items()
            if header
        }
        notes, is_known = [], self.is_known
        known = [index for index, header in enumerate(table.headers) if is_known(header)]
        for name, keys in self._keys.items():
            # Only the custodian can vouch for a column of person numbers.
            if name in self._chosen or (name == "person" and name not in self._own):
                continue
            if name[:-2] in SEVERAL and name[:-2] in self._chosen and name not in self._own:
                continue
            # The person's number may be the id, or an identifier, as well.
            taken = [index for role, index in indexes.items() if role != "person"]
            free = [index for index in known if index not in taken]
            newer = self._newer and name != "id"  # A "participant_id" may well repeat.
            ranks = ((_rank(table.headers[index], keys, newer), index) for index in free)
            ranked = sorted(one for one in ranks if one[0])
            if name == "id" and ranked and ranked[0][1] == indexes.get("person"):
                ranked = _ids_of_rows(table, ranked)
            if not ranked:
                continue
            indexes[name] = ranked[0][1]
            if name == "id":  # Beside a better id, this header means the field of that name.
                ranked[1:] = [r for r in ranked[1:] if table.headers[r[1]].lower() != "identifier"]
            if len(ranked) > 1 and (needed is None or name in needed):
                first, second = (table.headers[index] for _, index in ranked[:2])
                if ranked[0][0] == ranked[1][0]:
                    raise InputError(
                        f"{table.name} has two columns for {name}, {first!r} and {second!r}. "
                        f"Rename one, or choose with --column {name}=HEADER."
                    )
                if not (self._newer and name in SEVERAL):
                    notes.append(f"{name} is read from {first!r}, not {second!r}. See --column.")
        # Beside one part of a name, a column called "name" is the other part.
        if "full_name" in indexes and _loose_key(table.headers[indexes["full_name"]]) == "name":
            absent = {"given_name", "surname"} - indexes.keys() - self._chosen.keys()
            if len(absent) == 1 and "full_name" not in self._chosen:
                indexes[absent.pop()] = indexes.pop("full_name")
        # "birth_day" is spelt like "birthday", and only its values tell them apart.
        if {"birth_month", "date_of_birth"} <= indexes.keys() and "birth_day" not in indexes:
            longest = table.column(indexes["date_of_birth"]).str.len_chars().quantile(0.75)
            if (longest or 0) <= 4 and not {"birth_day", "date_of_birth"} & self._chosen.keys():
                indexes["birth_day"] = indexes.pop("date_of_birth")
        if "id" not in indexes and "id" not in self._chosen:
            indexes |= _likely_id(table)
        return Columns(table, indexes, notes)


def _ids_of_rows(table: Table, ranked: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """A join on a person's number multiplies their rows, so a column that tells rows apart wins."""
    choices = [*ranked, *((0, index) for index in _likely_id(table).values())]
    return [one for one in choices if table.column(one[1]).is_unique().all()][:1] or ranked


def _likely_id(table: Table) -> dict[str, int]:
    """The first column with a header like "case_id" or "CaseID" whose values are all different."""
    for index, header in enumerate(table.headers):
        if _ENDS_IN_ID.search(header) and table.column(index).is_unique().all():
            return {"id": index}
    return {}


def _rank(header: str, keys: list[str], newer: bool) -> int:
    """From 1 for the best fit. 0 is no fit."""
    forms = enumerate(_forms(header, newer))
    return next((1 + n * len(keys) + keys.index(form) for n, form in forms if form in keys), 0)


def _chosen_index(table: Table, name: str, header: str) -> int:
    exact = [index for index, other in enumerate(table.headers) if other == header]
    alike = [i for i, other in enumerate(table.headers) if header_key(other) == header_key(header)]
    found = exact or alike
    if len(found) > 1:
        raise InputError(f"{table.name} has two columns named {header!r}. Rename one.")
    if not found:
        raise InputError(
            f"{table.name} has no column {header!r}, which --column gives for {name}. "
            f"Its columns are {list_headers(table)}."
        )
    return found[0]


def list_headers(table: Table) -> str:
    listed = [repr(header[:40]) for header in table.headers if header]
    return ", ".join(listed[:_HEADERS_LISTED]) + ", ..." * (len(listed) > _HEADERS_LISTED)
