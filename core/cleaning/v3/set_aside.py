"""Version 2's values that say little, with this version's checks of identifiers."""

from collections.abc import Mapping

import polars as pl

from nearlink.core.base.arrays import Ints
from nearlink.core.cleaning.distinct import Distinct
from nearlink.core.cleaning.v2 import set_aside as v2
from nearlink.core.cleaning.v2.common_values import Crowds
from nearlink.core.cleaning.v2.set_aside import SetAside
from nearlink.core.cleaning.v3.identifiers import CARD, WRONG_CHECK, failed_checks, no_ones_numbers

# A Medicare card has room for nine people.
_CROWDS = {"identifier": 3, CARD: 10}


def set_aside(
    text: Mapping[str, Distinct], roles: Mapping[str, str], person: Ints
) -> list[SetAside]:
    others = {name: role for name, role in roles.items() if role not in _CROWDS}
    found = v2.set_aside(text, others, person)
    by_role = {role: text[name] for name, role in reversed(list(others.items()))}
    for name in (name for name in roles if name not in others):
        values = text[name].series()
        if roles[name] == CARD:
            reasons = [(WRONG_CHECK, failed_checks(values).to_numpy())]
        else:
            reasons = list(no_ones_numbers(values))
        for _, rows in reasons:
            values = values.set(pl.Series(rows), "")
        left = Distinct.of(values)
        shared = Crowds(by_role, person).sharing(left.of_row, left.present(), _CROWDS[roles[name]])
        reasons.append(("shared by many people", shared))
        found += [SetAside(name, rows, reason) for reason, rows in reasons if rows.any()]
    return found
