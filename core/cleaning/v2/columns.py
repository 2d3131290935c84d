"""Version 2's steps for whole columns, before and during cleaning."""

import polars as pl

from nearlink.core.base.arrays import Ints
from nearlink.core.cleaning.v1 import values
from nearlink.core.cleaning.v2.dates import joined_date
from nearlink.core.cleaning.v2.identifiers import clean_identifiers
from nearlink.core.cleaning.v2.names import clean_names, clean_suffix, cut_suffix


def regroup(columns: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """Join a date from its parts, and move suffixes out of the names."""
    made = dict(columns)
    if "street_number" in columns:
        made["street_number"] = columns["street_number"].str.replace(r"^(\d+)[.,]0+$", "$1")
    if "birth_year" in columns and "date_of_birth" not in columns:
        made["date_of_birth"] = joined_date(columns)
    for name in ("surname", "given_name", "full_name"):
        if name in columns:
            made[name], found = cut_suffix(columns[name])
            known = made.get("suffix")
            made["suffix"] = found if known is None else known.zip_with(known != "", found)
    return made


def clean_series(written: pl.Series, kind: str, role: str, copies: Ints | None = None) -> pl.Series:
    # A database may export whole numbers with decimals. 555.0000 could be a phone number.
    whole = r"^(\d)[.,]0+$" if role == "sex" else r"^(\d{5,})[.,]0+$"
    written = values.replace_rare(written.fill_null(""), whole, "$1")
    if kind == "identifier":
        return clean_identifiers(written)
    if kind == "suffix":
        return clean_suffix(written)
    if kind == "name":
        return clean_names(written, role)
    return values.clean_series(written, kind, role, copies)
