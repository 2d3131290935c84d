"""Cleaning for values that come from no file: generated people, and the probe."""

from collections.abc import Sequence

import polars as pl

from nearlink.core.cleaning.v1.values import clean_series
from nearlink.core.schema.fields import Field


def clean_column(values: Sequence[str], field: Field) -> list[str]:
    """Clean a name, text or category column. What is missing or unreadable becomes ""."""
    column = pl.Series(values, dtype=pl.String)
    return clean_series(column, field.kind, field.name).fill_null("").to_list()
