"""A few distinct variants of each person, which is all that a custodian sends."""

from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Filters, Ints, Mask, factorise, places_in_runs
from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.randomness import DeriveKey
from nearlink.core.encoding.encoder import encode
from nearlink.core.records import Records, joint_codes
from nearlink.core.schema.model import Schema

MOST_VARIANTS = 8


@dataclass(frozen=True, repr=False)
class Variants:
    filters: Filters
    person: Ints
    """For each CLK, its label in `Records.person`. Every person has at least one CLK."""


def encode_people(
    records: Records,
    schema: Schema,
    derive: DeriveKey,
    noise_key: bytes | None = None,
    progress: Progress = silent,
) -> Variants:
    variants = pick_variants(records, schema)
    return Variants(encode(variants, schema, derive, noise_key, progress), variants.person)


def pick_variants(records: Records, schema: Schema) -> Records:
    """Each person's distinct rows, with gaps filled from their others. No key is involved."""
    records = records.with_aliases()
    person = factorise(records.person)[1]
    if person.max(initial=-1) + 1 == records.count:
        return records
    pieces = [[field.name] for field in schema.fields if not field.address]
    pieces += filter(None, [[field.name for field in schema.fields if field.address]])
    dates = {field.name for field in schema.fields if field.kind == "date"}
    sources, values = [], []
    for names in pieces:
        codes = joint_codes([records.codes(name) for name in names])
        detail = np.logical_or.reduce([records.present(name) for name in names]).astype(np.int8)
        if names[0] in dates:
            detail += np.fromiter(map(len, records.text[names[0]]), np.int64) > 6
        sources.append(_fullest_rows(person, codes, detail))
        values.append(codes[sources[-1]])
    rows = _chosen_rows(person, values)
    variants = records.take(rows)
    for names, source in zip(pieces, sources, strict=True):
        filled = records.only(names).take(source[rows])
        variants.text.update(filled.text)
        variants.positions.update(filled.positions)
    return variants


def _fullest_rows(person: Ints, codes: Ints, detail: Ints) -> Ints:
    """Each row itself or, if others of the person say more, the one with their usual value."""
    pair = joint_codes([person, codes])
    order = np.lexsort((-np.bincount(pair)[pair], -detail, person))
    best = order[np.unique(person[order], return_index=True)[1]][person]
    return np.where(detail < detail[best], best, np.arange(len(person)))


def _chosen_rows(person: Ints, values: list[Ints]) -> Ints:
    """Where there are too many, first those that bring a value that many rows have."""
    _, rows, copies = np.unique(
        joint_codes([person, *values]), return_index=True, return_counts=True
    )
    order = np.lexsort((-rows, -copies))
    rows, worth = rows[order], np.zeros(len(rows), np.int64)
    for codes in values:
        pair = joint_codes([person, codes])
        worth = np.maximum(worth, np.bincount(pair)[pair[rows]] * _first_of_each(pair[rows]))
    rows = rows[np.lexsort((-worth, person[rows]))]
    return np.sort(rows[places_in_runs(np.bincount(person[rows])) < MOST_VARIANTS])


def _first_of_each(codes: Ints) -> Mask:
    first = np.zeros(len(codes), bool)
    first[np.unique(codes, return_index=True)[1]] = True
    return first
