"""From cleaned records to CLKs."""

import hashlib
import secrets
from dataclasses import replace

import numpy as np

from nearlink.core.base.arrays import Filters, bytes_for
from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.randomness import DeriveKey, framed
from nearlink.core.encoding.bloom import insert
from nearlink.core.encoding.identifiable import identifiable
from nearlink.core.encoding.tokens import tokenise
from nearlink.core.hardening.base import Setting
from nearlink.core.records import Column, Records, numbered
from nearlink.core.schema.beside import BesideField
from nearlink.core.schema.fields import Field
from nearlink.core.schema.model import Schema

_LETTERS = 6
_FIRST_SYMBOL = 0x2800  # Braille, which cleaning leaves in no real name.


def encode(
    records: Records,
    schema: Schema,
    derive: DeriveKey,
    noise_key: bytes | None = None,
    progress: Progress = silent,
) -> Filters:
    """One row a record: its CLK, and any tags. A record that could be anyone gets a blank one.

    `noise_key` must be the custodian's own secret, for these records only. None draws a new one.
    """
    steps = len(schema.clk_fields) + len(schema.hardening)
    filters = np.zeros((records.count, bytes_for(schema.length)), np.uint8)
    for done, field in enumerate(schema.clk_fields, 1):
        _add_field(filters, records, field, schema, derive)
        progress("Encoding", done, steps)
    length, noise_key = schema.length, noise_key or secrets.token_bytes(32)
    for index, defence in enumerate(schema.hardening):
        key = derive("hardening", str(index), defence.type)
        filters = defence.apply(filters, Setting(length, records, key, noise_key))
        length = defence.length_after(length)
        progress("Encoding", len(schema.clk_fields) + index + 1, steps)
    if schema.beside_fields:
        filters = np.hstack([filters, *(_tags(records, f, derive) for f in schema.beside_fields)])
    filters[~identifiable(records, schema)] = 0
    return filters


def encode_field(records: Records, field: Field, schema: Schema, derive: DeriveKey) -> Filters:
    """The bits that one field sets, before any defence changes the filter."""
    filters = np.zeros((records.count, bytes_for(schema.length)), np.uint8)
    _add_field(filters, records, field, schema, derive)
    return filters


def _add_field(
    filters: Filters, records: Records, field: Field, schema: Schema, derive: DeriveKey
) -> None:
    if field.beside_bytes:
        return
    if schema.layout == "single" and field.name in records.unnamed:
        records = _with_fillers(records, field.name, schema)
    for defence in schema.hardening:
        records = defence.before_hashing(records)
    key = derive("field", field.key or field.name, "hmac")
    for tokens in tokenise(records, field, schema, derive):
        insert(filters, tokens, key, schema.segment(field))


def _tags(records: Records, field: BesideField, derive: DeriveKey) -> Filters:
    key, size = derive("field", field.key or field.name, "tag"), field.beside_bytes
    values, value_of = numbered(records.text[field.name])
    tags = b"".join(field.tags_of(value, key) if value else bytes(size) for value in values)
    return np.frombuffer(tags, np.uint8).reshape(-1, size)[value_of]


def _with_fillers(records: Records, name: str, schema: Schema) -> Records:
    """Letters that depend on the rest of the record take the place of a stand-in name.

    With the name's bits left empty, two unrelated babies born on one day in one town would have
    most of their bits in common.
    """
    others = [records.text[f.name] for f in schema.clk_fields if f.kind in ("name", "date")]
    rows, fillers = np.flatnonzero(records.unnamed[name] & ~records.present(name)), []
    for row in rows.tolist():
        digest = hashlib.sha256(framed(name, *(other[row] for other in others))).digest()
        fillers.append("".join(chr(_FIRST_SYMBOL + byte) for byte in digest[:_LETTERS]))
    values, value_of = numbered(records.text[name])
    both, index_of = numbered(values + fillers)
    value_of[rows] = index_of[len(values) :]
    return replace(records, text=records.text | {name: Column.of_codes(both, value_of)})
