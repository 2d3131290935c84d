"""Which of the usual fields a file can supply, and their text as written."""

from collections.abc import Collection

import polars as pl

from nearlink.core.cleaning.v1.addresses import ADDRESS_PARTS
from nearlink.core.cleaning.versions import Cleaning, cleaning_for
from nearlink.core.errors import InputError
from nearlink.core.schema.model import SCHEMA_VERSION
from nearlink.core.schema.presets import BESIDE_KINDS, KINDS
from nearlink.parties.geocoding.choice import choose_gazetteer
from nearlink.parties.geocoding.coordinates import coordinate_text
from nearlink.parties.tables.headers import Columns, HeaderMatcher, list_headers
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.parties.tables.reading import Source, read_table

ROWS_PREVIEWED = 2000
_MOSTLY = 0.8


def read_columns(
    source: Source,
    options: ReadOptions,
    own_fields: Collection[str] = (),
    needed: Collection[str] | None = None,
    most_rows: int | None = None,
) -> Columns:
    matcher = HeaderMatcher(options.columns, own_fields)
    table = read_table(source, matcher.is_known, options, most_rows)
    columns = matcher.match(table, needed)
    if not columns.indexes:
        raise InputError(
            f"{table.name} has no header that nearlink knows. Add a header row with names such "
            "as given_name and surname, or name the columns with --column FIELD=HEADER. "
            f"The first row is {list_headers(table)}."
        )
    columns.require_records()
    return columns


def preview_columns(source: Source, options: ReadOptions) -> Columns:
    return read_columns(source, options, needed=(), most_rows=ROWS_PREVIEWED)


def written_fields(
    columns: Columns, options: ReadOptions, cleaning: Cleaning
) -> dict[str, pl.Series]:
    """Each column by name, with full names and one-line addresses taken apart."""
    written = cleaning.regroup(columns.by_name())
    written |= cleaning.address_parts(written)
    if "full_name" in columns and not ("given_name" in columns and "surname" in columns):
        written = cleaning.split_names(written["full_name"]) | written
    return {name: text for name, text in written.items() if options.columns.get(name) != ""}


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


def has_years_alone(columns: Columns, options: ReadOptions) -> bool:
    dates = written_fields(columns, options, cleaning_for(SCHEMA_VERSION))["date_of_birth"]
    years = dates.str.contains(r"^(1[5-9]|20)\d\d([.,]0)?$").sum()
    return int(years) > _MOSTLY * int(dates.str.contains(r"\d").sum())
