"""Which of the usual fields a file can supply, and their text as written."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from nearlink.core.cleaning.v1.addresses import ADDRESS_PARTS
from nearlink.core.cleaning.versions import Cleaning, cleaning_for
from nearlink.core.errors import InputError
from nearlink.core.schema.model import SCHEMA_VERSION
from nearlink.core.schema.presets import BESIDE_KINDS, KINDS
from nearlink.parties.geocoding.coordinates import coordinate_text
from nearlink.parties.geocoding.gazetteer import choose_gazetteer
from nearlink.parties.intake.likeness import date_columns
from nearlink.parties.tables.headers import (
    Columns,
    HeaderMatcher,
    age_moment,
    header_key,
    list_headers,
)
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.parties.tables.reading import Source, read_table

ROWS_PREVIEWED = 2000


def read_columns(
    source: Source,
    options: ReadOptions,
    own_fields: Collection[str] = (),
    needed: Collection[str] | None = None,
    most_rows: int | None = None,
    version: int = SCHEMA_VERSION,
    *,
    may_be_empty: bool = False,
) -> Columns:
    matcher = HeaderMatcher(options.columns, own_fields, version=version)
    table = read_table(source, matcher.is_known, options, most_rows)
    columns = matcher.match(table, needed)
    if not columns.indexes:
        raise InputError(
            f"{table.name} has no header that nearlink knows. Add a header row with names such "
            "as given_name and surname, or name the columns with --column FIELD=HEADER. "
            f"The first row is {list_headers(table)}."
        )
    if may_be_empty and table.cells.is_empty():
        return columns
    columns.require_records()
    if not options.age_on and (header := _date_of_ages(columns)):
        dated = replace(options, columns={**options.columns, "age_on": header})
        return read_columns(source, dated, own_fields, needed, most_rows, version)
    return columns


def _date_of_ages(columns: Columns) -> str | None:
    """Beside "age_at_admission", the header "admission_date"."""
    if "age" not in columns or "age_on" in columns:
        return None
    event, table = age_moment(columns.header("age")), columns.table
    stems = (event[:4], "dod") if event == "death" else (event[:4],)
    found = [
        table.headers[index]
        for index in (date_columns(columns) if event.isalpha() else ())
        if any(stem in header_key(table.headers[index]) for stem in stems)
    ]
    return found[0] if len(found) == 1 else None


def preview_columns(source: Source, options: ReadOptions) -> Columns:
    return read_columns(source, options, needed=(), most_rows=ROWS_PREVIEWED)


def written_fields(
    columns: Columns, options: ReadOptions, cleaning: Cleaning
) -> dict[str, pl.Series]:
    """Each column by name, with full names and one-line addresses taken apart."""
    written = cleaning.regroup(_decoded(columns, options))
    written |= cleaning.address_parts(written)
    if "full_name" in columns and not ("given_name" in columns and "surname" in columns):
        written = cleaning.split_names(written["full_name"]) | written
    return {name: text for name, text in written.items() if options.columns.get(name) != ""}


def _decoded(columns: Columns, options: ReadOptions) -> dict[str, pl.Series]:
    written = columns.by_name()
    for field, meanings in options.codes.items():
        name = columns.find(field)
        codes = written[name].str.replace(r"^(-?\d+)[.,]0+$", "$1").str.to_lowercase()
        words = {str(code).lower(): str(word) for code, word in meanings.items()}
        written[name] = codes.replace(words).zip_with(codes.is_in(list(words)), written[name])
    return written


def written_address(written: dict[str, pl.Series]) -> dict[str, pl.Series]:
    return {name: written[name] for name in ADDRESS_PARTS if name in written}


def available_fields(source: Source, options: ReadOptions = DEFAULT_OPTIONS) -> set[str]:
    """The preset fields that a file can supply, judged from its header and first rows."""
    return fields_in(preview_columns(source, options), options)


def fields_in(columns: Columns, options: ReadOptions) -> set[str]:
    written = written_fields(columns, options, cleaning_for(SCHEMA_VERSION))
    found = written.keys() & {*KINDS, *BESIDE_KINDS}
    for name in found & BESIDE_KINDS.keys():
        # Most names have no suffix, but a column of nothing is not worth sending.
        if name not in columns and not (written[name] != "").any():
            found.remove(name)
    if "middle_name" not in columns:
        found.discard("middle_name")
    address = written_address(written)
    if options.columns.get("location") != "" and (
        coordinate_text(columns)
        or (options.gazetteer and address.keys() - {"state"})
        or choose_gazetteer(None, address) is not None
    ):
        found.add("location")
    return found
