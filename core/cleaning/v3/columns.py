"""Version 3's steps for whole columns, before and during cleaning."""

import re
from collections.abc import Collection, Mapping
from typing import TypeAlias

import polars as pl

from nearlink.core.base.arrays import Ints
from nearlink.core.cleaning.v1.addresses import ADDRESS_PARTS, address_parts
from nearlink.core.cleaning.v1.spellings import PLACEHOLDERS
from nearlink.core.cleaning.v1.values import fold_series, replace_rare
from nearlink.core.cleaning.v2 import columns as v2
from nearlink.core.cleaning.v2.names import cut_suffix
from nearlink.core.cleaning.v3 import identifiers, names, vowels
from nearlink.core.cleaning.v3.identifiers import CARD, ENDING
from nearlink.core.cleaning.v3.surnames import SECOND, Surnames, surnames_in

ByName: TypeAlias = dict[str, pl.Series]

FORMER = "previous_"
NAMES = ("given_name", "middle_name", "surname")
_FLAGS = ("y", "n", "yes", "no", "true", "false")  # A column may only say whether there is one.
FURTHER = re.compile(r"(phone|email|previous_surname|previous_given_name)(?:_[2-4])?")
"""Columns of which a file may have several."""


def regroup(columns: ByName) -> ByName:
    made = dict(columns)
    if "full_name" in columns:
        made["full_name"] = names.plain_full_names(columns["full_name"])
    if "surname" in columns:
        made["surname"] = names.plain_surnames(columns["surname"])
    return v2.regroup(made)


def clean_series(written: pl.Series, kind: str, role: str, copies: Ints | None = None) -> pl.Series:
    written = replace_rare(written.fill_null(""), r"^(\d{5,})[.,]0+$", "$1")
    if kind == "identifier":
        return identifiers.clean_identifiers(written)
    if role == CARD:
        return identifiers.medicare_cards(written)
    if role == ENDING:
        return identifiers.endings(written)
    spelt = vowels.in_latin(written) if kind == "name" else written
    return v2.clean_series(spelt, kind, role, copies)


def surnames_of(written: ByName, columns: Collection[str], two: bool = False) -> Surnames:
    return surnames_in(written, None if "surname" in columns else written["full_name"], two)


def derive(
    written: ByName, columns: Collection[str], fields: Collection[str]
) -> tuple[ByName, list[ByName]]:
    """The text of the schema's `fields`, and each row's aliases. `columns` are the file's own."""
    made, aliases = written | _identifiers(written, fields), []
    # A column of surnames that fills one field is read as it is.
    as_it_is = "surname" in columns and SECOND not in fields and SECOND not in written
    if "surname" in written and not as_it_is:
        found = surnames_of(written, columns, SECOND in fields)
        own, *aliases = _surname_readings(written, found, SECOND in fields)
        made |= own
    aliases += _former_values(written, made, SECOND in fields)
    spelt = {name: made[name] for name in (*NAMES, SECOND) if name in made}
    if any(vowels.lacks_vowels(column).any() for column in spelt.values()):
        aliases.append({name: vowels.in_latin(column, 1) for name, column in spelt.items()})
    return made, aliases


def _identifiers(written: ByName, fields: Collection[str]) -> ByName:
    whole, made = written.get("identifier"), {}
    if whole is not None and CARD in fields:
        made[CARD] = written.get(CARD, whole)
        made["identifier"] = identifiers.medicare_people(whole, written.get("medicare_place"))
    if whole is not None and ENDING in fields:
        own = written.get(ENDING, whole)
        made[ENDING] = own.zip_with((identifiers.endings(own) != "").fill_null(False), whole)
        made["identifier"] = identifiers.without_ends(made.get("identifier", whole))
    return made


def _surname_readings(written: ByName, found: Surnames, apart: bool) -> list[ByName]:
    """The likeliest first. With one field for both, the other file may hold either alone."""
    surname, doubtful = written["surname"], found.doubtful
    nothing, middle = surname.str.head(0), found.middle
    if apart:
        both = {"surname": found.first, SECOND: found.second}
    elif SECOND in written:
        both = {"surname": found.joined}
    elif middle is not None:
        both = {"surname": found.joined.zip_with(found.second == surname, surname)}
    else:
        return [{}]
    if middle is not None and "middle_name" in written:
        both["middle_name"] = middle
    plain = {name: written.get(name, nothing) for name in both}
    readings = [{name: plain[name].zip_with(doubtful, text) for name, text in both.items()}]
    if doubtful.any():
        readings.append(both)
    if not apart:
        two = (found.second != "") & ~doubtful & (both["surname"] != surname)
        readings += [{"surname": one.zip_with(two, nothing)} for one in (found.first, found.second)]
    return readings


def _former_values(written: ByName, current: ByName, two_surnames: bool) -> list[ByName]:
    """Each former or further value by itself, and a former name at the former address."""
    former = {
        name.removeprefix(FORMER): column.set(~_is_given(column), "")
        for name, column in written.items()
        if name.startswith(FORMER)
    }
    if "full_name" in former:
        whole = cut_suffix(names.plain_full_names(former["full_name"]))[0]
        former = names.split_names(whole) | former
    given = current.get("given_name")
    singles = [
        {found[1].removeprefix(FORMER): former.get(name.removeprefix(FORMER), column)}
        for name, column in written.items()
        if (found := FURTHER.fullmatch(name)) and name not in ("phone", "email")
    ]
    name = {part: former[part] for part in NAMES if part in former}
    address = address_parts(v2.regroup(former))
    if address:  # What it leaves out is not known, and is not the current one's.
        nothing = next(iter(address.values())).str.head(0)
        address = dict.fromkeys(ADDRESS_PARTS, nothing) | address
    aliases = [*singles, address]
    if len(name) > 1 or "middle_name" in name:
        aliases.append(_filled_in(name, current))
    if name and address:
        moved = pl.select(pl.any_horizontal(part.str.contains(r"\w") for part in address.values()))
        both = _filled_in(name, current) | address
        aliases.append({n: column.set(~moved.to_series(), "") for n, column in both.items()})
    return [_with_surnames(alias, given, two_surnames) for alias in aliases if alias]


def _is_given(column: pl.Series) -> pl.Series:
    return ~fold_series(column).is_in([*PLACEHOLDERS, *_FLAGS, ""])


def _filled_in(former: ByName, current: Mapping[str, pl.Series]) -> ByName:
    """A part of the name that is left blank has not changed."""
    return {n: c.zip_with(c != "", current.get(n, c)) for n, c in former.items()}


def _with_surnames(alias: ByName, given: pl.Series | None, apart: bool) -> ByName:
    """A "former name" may be the whole name, or have two surnames."""
    if "surname" not in alias:
        return alias
    surname = alias["surname"]
    if given is not None:
        folded = fold_series(surname)
        rest = folded.str.strip_prefix(fold_series(given) + " ")
        surname = rest.zip_with(rest != folded, surname)
    if not apart:
        return alias | {"surname": surname}
    found = surnames_in({"surname": surname}, None, True)
    return alias | {"surname": found.first, SECOND: found.second}
