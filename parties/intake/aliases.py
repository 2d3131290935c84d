"""Cleaning a row's other values, such as a maiden name, a former address or a second email."""

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints
from nearlink.core.cleaning.distinct import Distinct
from nearlink.core.cleaning.versions import ByName, DistinctByName, cleaning_for
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.fields import written_address
from nearlink.parties.intake.locations import former_location, nowhere
from nearlink.parties.intake.report import Findings
from nearlink.parties.intake.set_aside import roles_of
from nearlink.parties.tables.headers import usual_name
from nearlink.parties.tables.options import ReadOptions


def clean_aliases(
    aliases: list[ByName],
    written: ByName,
    text: DistinctByName,
    person: Ints,
    schema: Schema,
    options: ReadOptions,
    findings: Findings,
) -> tuple[Records, ...]:
    """`aliases` and `written` are by usual name. `text` has the rows' own cleaned fields."""
    cleaning, count = cleaning_for(schema.version), len(person)
    fields = {usual_name(field.name): field for field in schema.fields if field.name in text}
    home = next((field.name for field in schema.fields if field.kind == "location"), None)
    found, unreadable = [], np.zeros(count, bool)
    for alias in aliases:
        used = {role: column for role, column in alias.items() if role in fields}
        news = [(new != "") & (new != written.get(role, "")) for role, new in used.items()]
        if not news or not len(rows := pl.select(pl.any_horizontal(news)).to_series().arg_true()):
            continue
        at, own = rows.to_numpy(), {}
        for role, column in used.items():
            cleaned = cleaning.clean_series(column.gather(rows), fields[role].kind, role)
            unreadable[at] |= cleaned.is_null().to_numpy()
            own[fields[role].name] = cleaned.fill_null("")
        if schema.version > 2:
            variant = {name: column.at(at) for name, column in text.items()} | own
            distinct = {name: Distinct.of(column) for name, column in variant.items()}
            for name, idle, *_ in cleaning.set_aside(distinct, roles_of(schema), person[at]):
                if name in own:
                    own[name] = own[name].set(pl.Series(idle), "")
        positions = {}
        if home and (address := written_address(alias)):
            parts = {name: part.gather(rows) for name, part in address.items()}
            known = {name: part for name, part in parts.items() if (part != "").any()}
            positions[home] = nowhere(count)
            for axis, values in vars(former_location(known or parts, options)).items():
                getattr(positions[home], axis)[at] = values
        nothing = Distinct(pl.Series([""]), np.zeros(count, np.int64))
        whole = {name: nothing.changed(at, column).column() for name, column in own.items()}
        found.append(Records(count, dict(whole), positions))
    findings.note_rows(unreadable, "A former or further value is unreadable, and is not used")
    return tuple(found)
