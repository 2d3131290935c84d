"""The lesson's people: ours, or a class's own, dealt into a clinic's list and a register's."""

from importlib.resources import as_file, files
from pathlib import Path

import numpy as np
import polars as pl

from nearlink.core.cleaning.versions import cleaning_for
from nearlink.core.errors import InputError
from nearlink.parties.console import note
from nearlink.parties.intake.fields import fields_in, read_columns, written_fields
from nearlink.parties.intake.load import load_records
from nearlink.parties.tables.headers import Columns
from nearlink.parties.tables.options import DEFAULT_OPTIONS
from nearlink.parties.tables.raw_table import name_rows
from nearlink.scenarios.people.mistakes import add_mistakes
from nearlink.scenarios.people.rates import ErrorRates
from nearlink.scenarios.walkthrough.places import SYDNEY, suburbs_around
from nearlink.scenarios.walkthrough.schemas import (
    ADDRESS_TEXT,
    COLUMNS,
    DEGREES,
    TEXT_FIELDS,
    VERSION,
    lesson_schema,
)

FEWEST, MOST = 3, 60
_DEAL = ("both", "both", "clinic", "both", "register")
_MISTAKES = ErrorRates(typos=0.2, nicknames=0.3, changed_surnames=0.1, missing=0)
_HELP = "docs/teaching.md shows the file's form."


def read_cast(path: Path | None, seed: int) -> dict[str, pl.DataFrame]:
    """Each custodian's table, with an `id`. Two records with one `person` are the same person."""
    if path is None:
        with as_file(files(__package__) / "cast.csv") as ours:
            return read_cast(ours, seed)
    rng = np.random.default_rng(seed)
    columns = read_columns(path, DEFAULT_OPTIONS, ["list"], most_rows=2 * MOST + 1)
    if len(columns.table.rows) > 2 * MOST:
        raise InputError(f"{path} has too many rows. The lesson takes {MOST} people in each list.")
    people = _with_homes(_read_people(path, columns), rng).with_columns(
        list=_lists(columns), person=_person_labels(columns)
    )
    if (unplaced := people["latitude"].is_null()).any():
        note(
            f"note: {columns.table.name}, {name_rows(columns.table.rows[unplaced.to_numpy()])}: "
            "the address cannot be placed on the map, so the Move chapter has no distance for it. "
            "Add the columns latitude and longitude, or leave out every address to get invented "
            "ones."
        )
    copies = _second_records(people.filter(list="both"), people, rng)
    clinic = people.filter(pl.col("list") != "register")
    register = pl.concat([people.filter(list="register"), copies])
    return {
        "a": _numbered(clinic, "clinic", "P", path),
        "b": _numbered(register, "register", "R", path),
    }


def _read_people(path: Path, columns: Columns) -> pl.DataFrame:
    """Names and addresses as written, and the rest as a custodian would understand it."""
    found = fields_in(columns, DEFAULT_OPTIONS) & {*TEXT_FIELDS, "location"}
    if not {"given_name", "surname"} <= found:
        raise InputError(f"{path} needs the columns given_name and surname. {_HELP}")
    try:
        records = load_records(path, lesson_schema(fields=found)).records
    except InputError as error:
        raise InputError(f"{error} The lesson has no options for reading: {_HELP}") from None
    written = written_fields(columns, DEFAULT_OPTIONS, cleaning_for(VERSION))
    blank = pl.Series([""] * records.count)
    written = {name: written.get(name, blank).fill_null("") for name in TEXT_FIELDS}
    cleaned = {name: pl.Series(records.text.get(name, blank)) for name in TEXT_FIELDS}
    nameless = (cleaned["given_name"] == "") | (cleaned["surname"] == "")
    _refuse(columns, nameless, "Give a given name and a surname")
    whole_date = cleaned["date_of_birth"].str.contains(r"^\d{8}$")
    _refuse(columns, ~whole_date & (written["date_of_birth"] != ""), "Write the date as 1984-03-09")
    unknown_sex = (cleaned["sex"] == "") & (written["sex"] != "")
    _refuse(columns, unknown_sex, "Write the sex as F, M or X, or leave it empty")
    at, nowhere = records.positions.get("location"), np.full(records.count, np.nan)
    return pl.DataFrame(written).with_columns(
        date_of_birth=cleaned["date_of_birth"].str.replace(r"(\d{4})(\d\d)", "$1-$2-"),
        sex=cleaned["sex"].str.to_uppercase(),
        postcode=cleaned["postcode"].str.to_uppercase(),
        latitude=pl.Series(at.latitude if at else nowhere).fill_nan(None).round(6),
        longitude=pl.Series(at.longitude if at else nowhere).fill_nan(None).round(6),
    )


def _refuse(columns: Columns, wrong: pl.Series, remedy: str) -> None:
    if wrong.any():
        rows = name_rows(columns.table.rows[wrong.to_numpy()])
        raise InputError(f"{columns.table.name}, {rows}: {remedy}.")


def _with_homes(people: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """A file with no addresses at all gets invented ones."""
    if people["latitude"].is_not_null().any() or any((people[n] != "").any() for n in ADDRESS_TEXT):
        return people
    suburbs = suburbs_around(SYDNEY).select(*ADDRESS_TEXT, *DEGREES)
    return people.with_columns(suburbs[rng.choice(len(suburbs), len(people), replace=False)])


def _lists(columns: Columns) -> pl.Series:
    if "list" not in columns:
        return pl.Series(np.resize(_DEAL, len(columns.table.rows)))
    lists = columns["list"].str.to_lowercase()
    _refuse(columns, ~lists.is_in(_DEAL), "Write the list as clinic, register or both")
    return lists


def _person_labels(columns: Columns) -> pl.Series:
    """A row with no label is nobody else."""
    table = columns.table
    headers = [header.lower() for header in table.headers]
    own = pl.Series([f"row {row}" for row in table.rows])
    if "person" not in headers or "list" not in columns:
        return own
    given = table.column(headers.index("person")).str.to_lowercase()
    return own.zip_with(given == "", given)


def _second_records(
    shared: pl.DataFrame, everyone: pl.DataFrame, rng: np.random.Generator
) -> pl.DataFrame:
    """The register's records of people in both lists. Every third has moved in with somebody."""
    # Only the names are taken from this, since a class's dates and postcodes may be of any form.
    stand_ins = {"date_of_birth": pl.lit("2000-01-02"), "postcode": pl.lit("2000")}
    misspelt = add_mistakes(shared.with_columns(state=pl.lit(""), **stand_ins), _MISTAKES, rng)
    mistaken = shared.with_columns(misspelt["given_name"], misspelt["surname"])
    moved = pl.Series(np.arange(len(shared)) % 3 == 0)
    hosts = everyone[rng.integers(len(everyone), size=len(shared))]
    return mistaken.with_columns(
        hosts[name].zip_with(moved, shared[name]) for name in (*ADDRESS_TEXT, *DEGREES)
    )


def _numbered(people: pl.DataFrame, name: str, prefix: str, path: Path) -> pl.DataFrame:
    if not FEWEST <= len(people) <= MOST:
        raise InputError(
            f"{path} gives the {name} {len(people)} people, and each list needs {FEWEST} to "
            f"{MOST}. {_HELP}"
        )
    if len(repeated := people.filter(pl.col("person").is_duplicated())):
        raise InputError(
            f"{path} has the person {repeated['person'][0]!r} twice in the {name}. Give each "
            "person one row in each list."
        )
    ids = pl.Series("id", [f"{prefix}{101 + row}" for row in range(len(people))])
    return people.select(ids, "person", *COLUMNS)
