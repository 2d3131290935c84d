"""Cleaning for values that come from no file: generated people, and the probe."""

from collections.abc import Sequence

import polars as pl

from nearlink.core.cleaning.versions import cleaning_for
from nearlink.core.schema.fields import Field
from nearlink.core.schema.model import SCHEMA_VERSION


def clean_column(values: Sequence[str], field: Field, version: int = SCHEMA_VERSION) -> list[str]:
    """Clean a name, text or category column. What is missing or unreadable becomes ""."""
    column = pl.Series(values, dtype=pl.String)
    cleaned = cleaning_for(version).clean_series(column, field.kind, field.name)
    return cleaned.fill_null("").to_list()
