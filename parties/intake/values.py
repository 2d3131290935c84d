"""Cleaning a whole column, each distinct value once."""

import re
from datetime import date

import numpy as np
import polars as pl

from nearlink.core.cleaning.distinct import Distinct
from nearlink.core.cleaning.v1.dates import DateOrderError, date_order, is_real_date
from nearlink.core.cleaning.v1.values import MAX_VALUE_CHARACTERS
from nearlink.core.cleaning.v3.dates import OriginError, origin_in
from nearlink.core.cleaning.versions import Cleaning
from nearlink.core.errors import InputError
from nearlink.parties.intake.report import A_SEX, Findings, say_codes

_EXPECTED = {
    "name": "a name",
    "sex": A_SEX,
    "phone": "a phone number",
    "identifier": "a whole number or code (a spreadsheet may have rounded it)",
}
_FORMAT_IN_HEADER = re.compile(r"(?i)(dd.?mm|mm.?dd).?yy")
_ORIGINS = {
    "days": "--date-format days-since-1960 for SAS or Stata, --date-format days-since-1970 for R, "
    "or --date-format excel",
    "seconds": "--date-format seconds-since-1960 for SAS, --date-format milliseconds-since-1960 "
    "for Stata, --date-format seconds-since-1970 for Unix, or --date-format spss",
}
_ORDERS = {"dmy": "day first", "mdy": "month first"}


def clean_text(
    name: str, kind: str, role: str, distinct: Distinct, findings: Findings, cleaning: Cleaning
) -> Distinct:
    cleaned = cleaning.clean_series(distinct.values, kind, role, distinct.copies())
    if role not in ("postcode", "street"):
        if role == "sex" and distinct.values.str.contains(r"^[12]([.,]0+)?$").any():
            findings.notes.append(f"{name} is read with 1 as male and 2 as female. See --codes.")
        if distinct.values.str.contains("\u00c3[\u0080-\u00bf]|\ufffd").any():
            findings.notes.append(f"{name} has garbled accents. Export it again as UTF-8.")
    text = f"text of up to {MAX_VALUE_CHARACTERS} characters"
    return _counted(
        name, distinct, cleaned, _EXPECTED.get(role, _EXPECTED.get(kind, text)), findings
    )


def refuse_zero_and_one(name: str, distinct: Distinct, findings: Findings) -> None:
    """With no 2 beside them, 0 is one of the sexes, however few rows have it."""
    codes = set(distinct.values.str.replace(r"[.,]0+$", ""))
    if {"0", "1"} <= codes and "2" not in codes:
        raise InputError(
            f"{findings.table.name}: {name} is 0 or 1, and either may be female. "
            f"To go on, {say_codes(name)}"
        )


def clean_dates(
    name: str,
    distinct: Distinct,
    header: str,
    date_format: str | None,
    findings: Findings,
    cleaning: Cleaning,
) -> Distinct:
    hint = _FORMAT_IN_HEADER.search(header)
    said = date_format or (hint and hint[0])
    values, origin = distinct.values.to_list(), origin_in(said) if said else None
    try:
        order = date_order(said) if said and not origin else None
        values = list(map(origin.spelt, values)) if origin else values
        dates = cleaning.read_dates(values, date.today().year, order)
    except OriginError as doubt:
        row = findings.rows(distinct.of_row == doubt.index)
        raise InputError(
            f"{findings.table.name}: {name} seems to count {doubt.unit} ({row}), and does not show "
            f"from when. Give {_ORIGINS[doubt.unit]}."
        ) from None
    except DateOrderError as doubt:
        row = findings.rows(distinct.of_row == doubt.index)
        cause = "mixes day-first and month-first" if doubt.mixed else "is ambiguous, with"
        which = "dates" if doubt.mixed else "dates that may be day-first or month-first"
        raise InputError(
            f"{findings.table.name}: {name} {cause} {which} ({row}). "
            "Give --date-format DD/MM/YYYY or --date-format MM/DD/YYYY."
        ) from None
    if dates.order in _ORDERS and not date_format:
        findings.notes.append(f"{name} is read {_ORDERS[dates.order]}.")
    if dates.short_years:
        findings.notes.append(f"{name} has two-digit years, read as within the last 100 years.")
    cleaned = _counted(name, distinct, pl.Series(dates.values, dtype=pl.String), "a date", findings)
    if said:
        impossible = np.array([_is_impossible(text or "") for text in dates.values])
        bad, filled = distinct.rows_with(impossible), cleaned.present()
        findings.refuse_if_many(name, bad, filled, f"dates in the format {said}")
    return cleaned


def _is_impossible(digits: str) -> bool:
    """Zeros stand for an unknown day or month, and say nothing about the order."""
    return len(digits) == 8 and "00" not in (digits[4:6], digits[6:]) and not is_real_date(digits)


def _counted(
    name: str, written: Distinct, cleaned: pl.Series, expected: str, findings: Findings
) -> Distinct:
    """`cleaned` has a value for each that was written, and null where that is unreadable."""
    column = written.mapped(cleaned.fill_null(""))
    findings.note_unreadable(name, written.rows_with(cleaned.is_null()), column.present(), expected)
    return column
