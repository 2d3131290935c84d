"""Taking values that say little out of a cleaned file, and telling the custodian."""

import numpy as np

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.cleaning.distinct import Distinct
from nearlink.core.cleaning.v2.set_aside import STAND_IN
from nearlink.core.cleaning.versions import cleaning_for
from nearlink.core.records import Positions
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.report import Findings
from nearlink.parties.tables.headers import usual_name

_TOWN_KM = 5.0


def roles_of(schema: Schema) -> dict[str, str]:
    roles = {}
    for field in schema.fields:
        role = "identifier" if field.kind == "identifier" else usual_name(field.name)
        if field.kind != "location" and (role == "date_of_birth") <= (field.kind == "date"):
            roles[field.name] = role
    return roles


def drop_what_says_little(
    text: dict[str, Distinct],
    positions: dict[str, Positions],
    schema: Schema,
    person: Ints,
    findings: Findings,
) -> dict[str, Mask]:
    """Changes `text` and `positions`. Returns, by field, the rows that had a stand-in name."""
    roles, unnamed = roles_of(schema), {}
    for name, rows, reason, keep in cleaning_for(schema.version).set_aside(text, roles, person):
        at = np.flatnonzero(rows)
        text[name] = text[name].changed(at, text[name].at(at).str.head(keep))
        findings.set_aside.setdefault(name, {})[reason] = int(rows.sum())
        outcome = "only its year counts" if keep else "it counts as missing"
        findings.note_rows(rows, f"{name} is set aside ({reason}), so {outcome}")
        if reason == STAND_IN and roles[name] != "middle_name":
            unnamed[name] = rows
        if roles[name] == "street" and positions:
            precision = next(iter(positions.values())).precision_km
            precision[rows] = np.maximum(precision[rows], _TOWN_KM)
    return unnamed
