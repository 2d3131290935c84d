"""From cleaned records to CLKs."""

import numpy as np

from nearlink.core.arrays import Filters, bytes_for
from nearlink.core.bloom import insert
from nearlink.core.evidence import identifiable
from nearlink.core.progress import Progress, silent
from nearlink.core.randomness import DeriveKey
from nearlink.core.records import Records
from nearlink.core.schema import Field, Schema
from nearlink.core.tokens import tokenise


def encode(
    records: Records,
    schema: Schema,
    derive: DeriveKey,
    noise_key: bytes | None = None,
    progress: Progress = silent,
) -> Filters:
    """One CLK a record. A record that could be anyone gets a blank one, which never links."""
    filters = np.zeros((records.count, bytes_for(schema.length)), np.uint8)
    for done, field in enumerate(schema.fields, 1):
        filters |= encode_field(records, field, schema, derive)
        progress("Encoding", done, len(schema.fields))
    filters[~identifiable(records, schema)] = 0
    return filters


def encode_field(records: Records, field: Field, schema: Schema, derive: DeriveKey) -> Filters:
    """The bits that one field sets, before any hardening."""
    filters = np.zeros((records.count, bytes_for(schema.length)), np.uint8)
    key = derive("field", field.key or field.name, "hmac")
    for tokens in tokenise(records, field, schema, derive):
        insert(filters, tokens, key, schema.segment(field))
    return filters
