"""Generated tables as cleaned records, for experiments that need no files."""

import polars as pl

from nearlink.core.encoding.columns import clean_column
from nearlink.core.records import Positions, Records
from nearlink.core.schema.model import Schema
from nearlink.scenarios.people.extracts import IDENTIFIER_HEADER

GENERATED_FIELDS = (
    *("given_name", "surname", "date_of_birth", "sex"),
    *("street", "suburb", "postcode", "state", "location"),
)


def records_of(table: pl.DataFrame, schema: Schema) -> Records:
    records = Records(len(table))
    for field in schema.fields:
        if field.kind == "location":
            degrees = (table[name].to_numpy() for name in ("latitude", "longitude"))
            records.positions[field.name] = Positions.exact(*degrees)
            continue
        values = table[IDENTIFIER_HEADER if field.kind == "identifier" else field.name].fill_null(
            ""
        )
        if field.kind == "date":
            records.text[field.name] = values.str.replace_all("-", "").to_list()
        else:
            records.text[field.name] = clean_column(values.to_list(), field, schema.version)
    return records
