"""Years of birth from ages, and the date on which a file's ages held."""

import math
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Floats
from nearlink.core.cleaning.distinct import Distinct
from nearlink.core.cleaning.v1.dates import is_real_date
from nearlink.core.cleaning.v3.ages import birth_years, in_years, read_ages
from nearlink.core.cleaning.versions import ByName, cleaning_for
from nearlink.core.errors import InputError
from nearlink.core.schema.fields import DateField
from nearlink.core.schema.model import SCHEMA_VERSION, Schema
from nearlink.parties.intake.fields import ROWS_PREVIEWED, read_columns, written_fields
from nearlink.parties.intake.likeness import date_columns
from nearlink.parties.intake.origins import read_for
from nearlink.parties.intake.report import Findings
from nearlink.parties.intake.values import clean_dates, clean_text
from nearlink.parties.tables.headers import Columns, age_moment, usual_name
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.reading import Source

_MOST_DATE_COLUMNS = 5
_STANDARD_ERRORS = 4
_NAMES = ("given_name", "surname")


def has_ages(columns: Columns, options: ReadOptions) -> bool:
    """In place of most dates of birth. Bands do not count, nor ages at an undated event."""
    if "age" not in columns:
        return False
    for name in columns.indexes.keys() & {"date_of_birth", "birth_year"}:
        dates, ages = (
            columns[one].head(ROWS_PREVIEWED).str.contains(r"\d") for one in (name, "age")
        )
        if 2 * dates.sum() >= ages.sum():
            return False
    if "age" in options.columns or options.age_on:
        return True
    ages, unreadable = read_ages(columns["age"].head(ROWS_PREVIEWED))
    undated_event = age_moment(columns.header("age")).isalpha() and "age_on" not in columns
    left_out = options.columns.get("date_of_birth") == ""
    return unreadable.sum() <= ages.is_not_null().sum() and not (undated_event or left_out)


def wants_ages(schema: Schema, columns: Columns, options: ReadOptions) -> bool:
    has_birth = any(usual_name(field.name) == "date_of_birth" for field in schema.fields)
    return schema.version > 2 and has_birth and has_ages(columns, options)


def _is_dated(columns: Columns, options: ReadOptions) -> bool:
    return bool(
        options.age_on or "age_on" in columns or age_moment(columns.header("age")).isdigit()
    )


def birth_years_in(
    columns: Columns, written: ByName, options: ReadOptions, findings: Findings
) -> pl.Series:
    if not _is_dated(columns, options):
        raise _undated(columns)
    ages, unreadable = read_ages(written["age"])
    findings.note_unreadable("age", unreadable.to_numpy(), ages.is_not_null().to_numpy(), "an age")
    on, words = _dates_of_ages(columns, options, findings)
    findings.notes.append(f"The year of birth comes from the age on {words}, and may be one out.")
    # With zeros, no date format takes a year for a count of days.
    years = birth_years(ages, on).str.replace(r"\d+", "${0}-00-00")
    dates = written.get("date_of_birth", years)
    return dates.zip_with(dates.str.contains(r"\d"), years)


def _dates_of_ages(
    columns: Columns, options: ReadOptions, findings: Findings
) -> tuple[pl.Series, str]:
    if "age_on" in columns and not options.age_on:
        header, cleaning = columns.header("age_on"), cleaning_for(SCHEMA_VERSION)
        said = options.date_format
        dates = clean_dates(
            "age_on", Distinct.of(columns["age_on"]), header, said, findings, cleaning
        )
        return in_years(dates.series()), f"the date in {header!r}"
    said = str(options.age_on or age_moment(columns.header("age")))
    digits = said.replace("-", "")
    if not (re.fullmatch(r"[12]\d{3}(\d{4})?", digits) and is_real_date(f"{digits}0101"[:8])):
        raise InputError(f"{said!r} is no date of ages. Give one such as --age-on 2026-06-30.")
    return in_years(pl.Series([digits])), said


def _undated(columns: Columns) -> InputError:
    return InputError(
        f"{columns.table.name} has ages and no date of birth, and nothing shows when they held. "
        "Give --age-on 2026-06-30 with that date, or --column age_on=HEADER for a date in each "
        "row. With no --schema, --column age= leaves them out."
    )


def with_dated_ages(
    files: Sequence[Source], options: Sequence[ReadOptions], schema: Schema
) -> list[ReadOptions]:
    """Where one user holds all the files, people of one name in two show the date of the ages."""
    each = list(options)
    expected = any(isinstance(f, DateField) and f.tokens == "near_year" for f in schema.fields)
    if not expected or not all(isinstance(one, pl.DataFrame) or one.is_file() for one in files):
        return each
    try:
        previews = [
            read_for(f, schema, one, ROWS_PREVIEWED) for f, one in zip(files, each, strict=True)
        ]
    except InputError:  # It is for the file's custodian to report.
        return each
    undated = [
        at
        for at, (columns, one) in enumerate(zip(previews, each, strict=True))
        if has_ages(columns, one) and not _is_dated(columns, one)
    ]
    if len(undated) == len(files):  # Only the time between the files matters.
        first = undated.pop(0)
        each[first] = replace(each[first], age_on=str(date.today().year))
    if undated:
        known = [at for at in range(len(files)) if at not in undated]
        births = pl.concat([_births(files[at], each[at]) for at in known]).unique(
            "name", keep="first"
        )
        for at in undated:
            each[at] = _fitted(files[at], each[at], previews[at], births)
    return each


def dating_notes(
    files: Sequence[Source], given: Sequence[ReadOptions], dated: Sequence[ReadOptions]
) -> list[str]:
    """What `with_dated_ages` chose, as the flag that a custodian on its own would need."""
    return [
        f"{file} does not say when its ages held, so it is read with {shlex.join(flags)}."
        for file, before, after in zip(files, given, dated, strict=True)
        if (flags := set(after.to_arguments()) - set(before.to_arguments()))
    ]


def _births(file: Source, options: ReadOptions) -> pl.DataFrame:
    """When each person was born whose name nobody else in the file has."""
    columns, cleaning = read_columns(file, options, needed=()), cleaning_for(SCHEMA_VERSION)
    written, findings = written_fields(columns, options, cleaning), Findings(columns.table, [])
    if has_ages(columns, options):
        born = _dates_of_ages(columns, options, findings)[0] - read_ages(written["age"])[0]
    else:
        name = columns.find("date_of_birth", written)
        header = columns.header(name) if name in columns else ""
        said = options.date_format if header else None
        dates = clean_dates(name, Distinct.of(written[name]), header, said, findings, cleaning)
        born = in_years(dates.series())
    parts = [
        clean_text(n, "name", n, Distinct.of(written[n]), findings, cleaning).series()
        for n in _NAMES
        if n in written
    ]
    name_of = pl.concat_str(parts or [pl.lit("")], separator="|")
    people = pl.DataFrame({"born": born}).with_columns(name=name_of).drop_nulls()
    spread = pl.col("born").max() - pl.col("born").min()
    alone = people.group_by("name").agg(pl.col("born").mean(), spread=spread)
    return alone.filter(pl.col("spread") < 1.5).drop("spread")


def _fitted(
    file: Source, options: ReadOptions, preview: Columns, births: pl.DataFrame
) -> ReadOptions:
    """The one date, or the column of dates, under which most namesakes have one birth."""

    def lags(reading: ReadOptions) -> Floats:
        both = _births(file, reading).join(births, on="name", suffix="_there")
        return (both["born_there"] - both["born"]).to_numpy()

    start = date(2000, 1, 1)
    most, lag = _peak(lags(replace(options, age_on=start.isoformat())))
    best = replace(options, age_on=(start + timedelta(round(365.25 * lag))).isoformat())
    for index in date_columns(preview)[:_MOST_DATE_COLUMNS]:
        header = preview.table.headers[index]
        reading = replace(options, columns={**options.columns, "age_on": header})
        try:
            count, lag = _peak(lags(reading))
        except InputError:
            continue
        if count >= most and count and abs(lag) < 1:
            most, best = count, reading
    if not most:
        raise _undated(preview)
    return best


def _peak(lags: Floats) -> tuple[int, float]:
    """The most within one year, and their middle. None count if chance could gather as many."""
    lags = np.sort(lags)
    if not len(lags):
        return 0, 0.0
    counts = np.searchsorted(lags, lags + 1, "right") - np.arange(len(lags))
    most = int(counts.max())
    start = lags[counts.argmax()]
    rival = int(counts[np.abs(lags - start) > 2].max(initial=0))
    if most < rival + _STANDARD_ERRORS * math.sqrt(rival + 1):
        return 0, 0.0
    return most, float(np.median(lags[np.abs(lags - start - 0.5) <= 1]))
