"""From a custodian's file to cleaned records."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints, Mask, distinct
from nearlink.core.cleaning.distinct import Distinct
from nearlink.core.cleaning.versions import ByName, cleaning_for
from nearlink.core.encoding.identifiable import identifiable
from nearlink.core.records import Positions, Records
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.ages import birth_years_in, wants_ages
from nearlink.parties.intake.aliases import clean_aliases
from nearlink.parties.intake.fields import written_address, written_fields
from nearlink.parties.intake.locations import read_location
from nearlink.parties.intake.origins import (
    alias_columns,
    is_alias,
    origins_of,
    read_for,
    unused_columns,
)
from nearlink.parties.intake.report import Findings, IntakeReport
from nearlink.parties.intake.set_aside import drop_what_says_little
from nearlink.parties.intake.values import clean_dates, clean_text, refuse_zero_and_one
from nearlink.parties.tables.headers import Columns, usual_name
from nearlink.parties.tables.ids import checked_ids, person_labels
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.parties.tables.reading import Source

if TYPE_CHECKING:
    from nearlink.core.dedupe.people import People

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, repr=False)
class Intake:
    ids: list[str]
    """One a row. They repeat only where the person's number is the id."""
    records: Records
    """One a row, with labels for people from 0 up, in the order of their first rows."""
    report: IntakeReport
    notes: list[str]
    """Warnings with row numbers, for the custodian's own terminal."""
    origins: dict[str, str]
    """For each field, and "id", the columns that it was read from."""
    unused_headers: list[str]
    rows: Ints
    """Each record's row in the file."""
    person_numbers: list[str] | None = None
    """For each row, the custodian's own number for the person, if it named a column."""
    repeats: "People | None" = None
    """What `dedupe` found."""
    digest: bytes | None = None
    """Of the bytes that were parsed. None for a data frame."""
    gazetteer_digest: bytes | None = None


def load_records(
    source: Source,
    schema: Schema,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    find_repeats: bool = True,
) -> Intake:
    """Without `find_repeats`, `options.dedupe` is left to the caller."""
    columns = read_for(source, schema, options)
    table = columns.table
    findings = Findings(table, table.notes + columns.notes)
    written, others = _written(schema, columns, options, findings)
    text = _clean_fields(schema, columns, written, options, findings)
    places = [field.name for field in schema.fields if field.kind == "location"]
    positions = {
        name: read_location(
            name,
            columns,
            written_address(written) if name == places[0] else None,
            options,
            findings,
        )
        for name in places
    }
    ids = _read_ids(columns, findings)
    numbers = None
    person: Ints = np.arange(len(ids))
    if "person" in columns and "person" not in text:
        numbers, person = (
            Distinct.of(columns["person"]).column(),
            person_labels(columns["person"], table),
        )
    unnamed = drop_what_says_little(text, positions, schema, person, findings)
    aliases = clean_aliases(others, written, text, person, schema, options, findings)
    strings: dict[str, list[str]] = {name: column.column() for name, column in text.items()}
    records = Records(len(ids), strings, positions, person, aliases, unnamed)
    repeats = None
    if options.dedupe and find_repeats:
        from nearlink.core.dedupe.people import find_people  # Brings in numba, which loads slowly.

        repeats = find_people(records, schema)
        records = replace(records, person=repeats.person)
    report = _report(records, text, schema, findings, options.dedupe)
    origins = origins_of(schema, columns)
    unused = [table.headers[index] for index in unused_columns(schema, columns)]
    listed = {name: ", ".join(headers) or "row numbers" for name, headers in origins.items()}
    return Intake(
        ids,
        records,
        report,
        findings.named_notes(),
        listed,
        unused,
        table.rows,
        numbers,
        repeats,
        table.digest,
        findings.gazetteer_digest,
    )


def _written(
    schema: Schema, columns: Columns, options: ReadOptions, findings: Findings
) -> tuple[ByName, list[ByName]]:
    """The text that each field is cleaned from, and that of each alias."""
    cleaning, fields = cleaning_for(schema.version), [field.name for field in schema.fields]
    written = written_fields(columns, options, cleaning)
    if wants_ages(schema, columns, options):
        written["date_of_birth"] = birth_years_in(columns, written, options, findings)
    # A former value may be a field of its own, or of no use to this schema.
    aliases = alias_columns(schema, columns)
    useful = {name: text for name, text in written.items() if name in aliases or not is_alias(name)}
    derived, others = cleaning.derive(useful, columns.indexes, fields)
    return written | derived, others


def _read_ids(columns: Columns, findings: Findings) -> list[str]:
    if "id" in columns:
        may_repeat = columns.indexes["id"] == columns.indexes.get("person")
        return checked_ids(columns["id"], columns.table, may_repeat)
    findings.notes.append(
        "There is no id column, so the ids are row numbers, counting the records from 1. "
        "--column id=HEADER names one."
    )
    return [str(number) for number in range(1, len(columns.table.rows) + 1)]


def _clean_fields(
    schema: Schema,
    columns: Columns,
    written: dict[str, pl.Series],
    options: ReadOptions,
    findings: Findings,
) -> dict[str, Distinct]:
    fields = [field for field in schema.fields if field.kind != "location"]
    sources = {field.name: columns.find(field.name, written) for field in fields}
    cleaning, cleaned = cleaning_for(schema.version), {}
    names = {}
    for field in fields:
        name, source = field.name, sources[field.name]
        column = Distinct.of(written[source])
        if field.kind == "date":
            header = columns.header(source) if source in columns else ""
            said = options.date_format if header else None
            cleaned[name] = clean_dates(name, column, header, said, findings, cleaning)
        else:
            role = usual_name(name)
            cleaned[name] = clean_text(name, field.kind, role, column, findings, cleaning)
            if role == "sex" and schema.version > 2:
                refuse_zero_and_one(name, column, findings)
        if field.kind == "name":
            names[name] = column
    return cleaned | cleaning.settle_names(names, cleaned)


def _report(
    records: Records, text: dict[str, Distinct], schema: Schema, findings: Findings, dedupe: bool
) -> IntakeReport:
    sparse = ~identifiable(records, schema)
    repeats = _repeats(text, records.positions, records.count) & ~sparse
    findings.note_rows(sparse, "Too little is known to identify anyone, so these never link")
    people = len(distinct(records.person))
    if not dedupe and people == records.count:
        findings.note_rows(repeats, "These repeat an earlier record, and each can link only once")
    absent = {name: int((~column.present()).sum()) for name, column in text.items()}
    absent |= {name: int((~records.present(name)).sum()) for name in records.positions}
    for name, count in absent.items():
        if count == records.count and name not in ("suffix", "second_surname"):
            findings.notes.append(f"{name} is missing in every record.")
    unreadable = {name: findings.unreadable.get(name, 0) for name in absent}
    return IntakeReport(
        rows=records.count,
        missing={name: max(0, count - unreadable[name]) for name, count in absent.items()},
        unreadable=unreadable,
        geocoding=findings.geocoding,
        duplicates=int(repeats.sum()),
        too_sparse=int(sparse.sum()),
        set_aside=findings.set_aside,
        people=people,
        encoding=findings.table.encoding,
    )


def _repeats(text: dict[str, Distinct], positions: dict[str, Positions], count: int) -> Mask:
    """Rows are compared by a 64-bit hash of their values."""
    parts = [column.of_row.astype(np.uint64) for column in text.values()]
    for one in positions.values():
        parts += [np.nan_to_num(axis).view(np.uint64) for axis in (one.latitude, one.longitude)]
    hashes = np.zeros(count, np.uint64)
    for part in parts:
        hashes = hashes * _ODD_MULTIPLIER + part
    # Few rows have a twin, and a plain sort finds those quickly.
    ordered = np.sort(hashes)
    repeats = (
        pl.Series(hashes)
        .is_in(pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode())
        .to_numpy(writable=True)
    )
    rows = np.flatnonzero(repeats)
    repeats[rows[np.unique(hashes[rows], return_index=True)[1]]] = False
    return repeats
