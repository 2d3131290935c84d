"""A few distinct variants of each person, which is all that a custodian sends."""

from dataclasses import dataclass

from nearlink.core.base.arrays import Filters, Ints
from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.randomness import DeriveKey
from nearlink.core.encoding.encoder import encode
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema


@dataclass(frozen=True, repr=False)
class Variants:
    filters: Filters
    person: Ints
    """For each CLK, its label in `Records.person`. Every person has at least one CLK."""


def pick_variants(records: Records, schema: Schema) -> Records:
    """They depend on the records alone, and on no key."""
    return records


def encode_people(
    records: Records,
    schema: Schema,
    derive: DeriveKey,
    noise_key: bytes | None = None,
    progress: Progress = silent,
) -> Variants:
    variants = pick_variants(records, schema)
    return Variants(encode(variants, schema, derive, noise_key, progress), variants.person)
