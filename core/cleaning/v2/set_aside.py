"""Values that say little are set aside: they count as missing."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.cleaning.distinct import Distinct, pairs_of
from nearlink.core.cleaning.v2.common_values import Crowds
from nearlink.core.cleaning.v2.identifiers import failed_checks
from nearlink.core.cleaning.v2.names import stand_ins

STAND_IN = "a stand-in name"
_SHARED = "shared by many people"
# How many people make a crowd. A family may share a phone or a home, but not an identifier.
_CROWD_FOR_IDENTIFIER, _CROWD_FOR_CONTACT, _CROWD_FOR_HOME, _SURNAMES_FOR_HOME = 3, 6, 8, 5
_NO_CONTACT = {
    "email": r"^(?:no ?e?mail|none|no ?reply|unknown|test|declined|refused|na|n a) ",
    "phone": r"^(?:1+|2+|3+|4+|5+|6+|7+|8+|123456789|234567890)$",
    "street": r"^(?:homeless|no fixed|undomiciled|transient|general delivery|address unknown)\b",
}


class SetAside(NamedTuple):
    field: str
    rows: Mask
    reason: str
    keep: int = 0
    """How many of the value's first characters still hold."""


def set_aside(
    text: Mapping[str, Distinct], roles: Mapping[str, str], person: Ints
) -> list[SetAside]:
    """`roles` has each field's usual name, and "identifier" for every field of that kind."""
    name_of = {role: name for name, role in reversed(list(roles.items()))}
    by_role = {role: text[name] for role, name in name_of.items()}
    crowds = Crowds(by_role, person)
    found = [
        one._replace(field=name_of[one.field])
        for one in _people(by_role, crowds, len(person))
        if one.field in name_of
    ]
    for name, role in roles.items():
        column = text[name]
        if role == "identifier":
            failed = column.rows_with(failed_checks(column.values))
            found.append(SetAside(name, failed, "a wrong check digit"))
            shared = crowds.sharing(column.of_row, column.present(), _CROWD_FOR_IDENTIFIER)
            found.append(SetAside(name, shared & ~failed, _SHARED))
        elif role in _NO_CONTACT:
            listed = column.rows_with(column.values.str.contains(_NO_CONTACT[role]))
            found.append(SetAside(name, listed, "a stand-in"))
            if role == "street":
                shared = crowds.sharing(*_homes(by_role), _CROWD_FOR_HOME, _SURNAMES_FOR_HOME)
            else:
                shared = crowds.sharing(column.of_row, column.present(), _CROWD_FOR_CONTACT)
            found.append(SetAside(name, shared & ~listed, _SHARED))
    return [one for one in found if one.rows.any()]


def _people(by_role: dict[str, Distinct], crowds: Crowds, count: int) -> Iterator[SetAside]:
    nothing = Distinct(pl.Series([""]), np.zeros(count, np.int64))
    given, surname = (by_role.get(role, nothing) for role in ("given_name", "surname"))
    no_given, no_surname = stand_ins(given, surname)
    if by_role.keys() >= {"given_name", "surname", "date_of_birth"}:
        invented = crowds.invented_names()
        no_given, no_surname = no_given | invented | crowds.newborn_names(), no_surname | invented
    yield SetAside("given_name", no_given, STAND_IN)
    yield SetAside("surname", no_surname, STAND_IN)
    # "Baby of Ann Lee" in one cell leaves "of Ann" as the middle name.
    middle = by_role.get("middle_name", nothing)
    left_over = middle.rows_with(middle.values.str.contains(r"^(?:of|boy|girl)\b"))
    yield SetAside("middle_name", left_over & no_given, STAND_IN)
    if "date_of_birth" in by_role:
        crowded, year_alone = crowds.default_dates()
        yield SetAside("date_of_birth", crowded, "a default date")
        yield SetAside("date_of_birth", year_alone, "a default day and month", keep=4)


def _homes(by_role: dict[str, Distinct]) -> tuple[Ints, Mask]:
    """A number for each row's home, and whether it has one.

    A street with no number is no one home, unless the column has numbers elsewhere.
    """
    street, place = by_role["street"], by_role.get("postcode", by_role.get("suburb"))
    filled = street.present()
    filled &= 2 * street.rows_with(street.values.str.contains(r"\d")).sum() >= filled.sum()
    if place is None:
        return street.of_row, filled
    return pairs_of(street, place)[-1], filled
