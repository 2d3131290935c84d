"""A date of birth in three columns, and dates that give only their year."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from nearlink.core.cleaning.v1 import dates
from nearlink.core.cleaning.v1.values import is_placeholder

DATE_PARTS = ("birth_year", "birth_month", "birth_day")
_MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTHS = {f"{number:02}": name for number, name in enumerate(_MONTH_NAMES.split(), 1)}
_DEFAULT_DATES = frozenset({"19010101", "18000101", "11111111", "19000000"})


def joined_date(columns: Mapping[str, pl.Series]) -> pl.Series:
    """Text that reads the same whatever order a file's other dates have."""
    nothing = pl.repeat("", len(columns["birth_year"]), eager=True)
    parts = pl.DataFrame({name: _part(columns.get(name, nothing)) for name in DATE_PARTS})
    year, month, day = pl.col("birth_year"), pl.col("birth_month"), pl.col("birth_day")
    month, day = month.replace("99", ""), day.replace("99", "")
    named = month.str.contains(r"\p{L}") | (year.str.len_chars() == 2)
    text = (
        pl.when((year == "") | ((month == "") & (day == "")))
        .then(year)
        .when(month == "")
        .then(year + "-00-" + day)
        .when(day == "")
        .then(year + "-" + month)
        .when(named)
        .then(day + " " + month.replace(_MONTHS) + " " + year)
        .otherwise(year + "-" + month + "-" + day)
    )
    return parts.select(text).to_series()


def _part(column: pl.Series) -> pl.Series:
    unknown = [value for value in column.unique().to_list() if is_placeholder(value)]
    whole = column.set(column.is_in(unknown), "").str.replace(r"^(\d+)[.,]0*$", "$1")
    return whole.str.replace(r"^(0|9999)$", "").str.replace(r"^(\d)$", "0$1")


def read_dates(values: Sequence[str], this_year: int, order: str | None = None) -> dates.Dates:
    read = dates.read_dates(values, this_year, order)
    return replace(read, values=[digits and _known_part(digits) for digits in read.values])


def _known_part(digits: str) -> str:
    if digits in _DEFAULT_DATES:
        return ""
    return digits[:4] if digits[4:] in ("0000", "9999", "00") else digits
