"""A column's tokens, ready to hash."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Ints, run_starts, whole_rows
from nearlink.core.base.randomness import DeriveKey
from nearlink.core.cleaning.versions import cleaning_for
from nearlink.core.encoding.locations import distinct_columns, hash_regions
from nearlink.core.records import Positions, Records, numbered
from nearlink.core.schema.fields import Field, LocationField
from nearlink.core.schema.model import Schema


@dataclass(frozen=True, repr=False)
class Tokens:
    """A column's tokens, stored once for each distinct value.

    Record r has value `v = value_of[r]`. Its tokens are the entries of `vocabulary` numbered
    `ids[starts[v]:starts[v + 1]]`, and they share `insertions` between them.
    """

    vocabulary: list[bytes]
    value_of: Ints
    starts: Ints
    ids: Ints
    insertions: int

    def repeats(self) -> Ints:
        """For each value, how many bits each of its tokens sets."""
        counts = np.maximum(np.diff(self.starts), 1)
        nearest: Ints = np.maximum(1, (2 * self.insertions + counts) // (2 * counts))
        return nearest

    def of(self, record: int) -> list[bytes]:
        value = self.value_of[record]
        return [self.vocabulary[i] for i in self.ids[self.starts[value] : self.starts[value + 1]]]


def tokenise(records: Records, field: Field, schema: Schema, derive: DeriveKey) -> Iterator[Tokens]:
    """A field's tokens. A location gives one batch a width, to keep memory small."""
    insertions = schema.insertions(field)
    if isinstance(field, LocationField):
        key = derive("field", field.name, "lsh")
        yield from _location_tokens(records.positions[field.name], field, key, insertions)
        return
    values, value_of = numbered(records.text[field.name])
    vocabulary, counts, ids = field.split(values, cleaning_for(schema.version).tokens)
    yield Tokens(vocabulary, value_of, run_starts(counts), ids, insertions)


def _location_tokens(
    positions: Positions, field: LocationField, key: bytes, count: int
) -> Iterator[Tokens]:
    known = np.flatnonzero(~np.isnan(positions.latitude))
    if not len(known):
        return
    placed = positions.take(known)
    functions = iter(range(count))
    for regions in hash_regions(placed.latitude, placed.longitude, field, key, count):
        vocabulary: list[bytes] = []
        ids = []
        for cells in regions.cells:
            firsts, cell_of = distinct_columns(np.ascontiguousarray(cells))
            ids.append(len(vocabulary) + cell_of)
            rows = np.column_stack([np.full(len(firsts), next(functions)), cells[:, firsts].T])
            vocabulary += whole_rows(rows.astype(">i4", order="C")).tolist()
        # Value 0 has no token. A coarse position must not claim a cell finer than itself.
        value_of = np.zeros(len(positions.latitude), np.int64)
        value_of[known] = (regions.of_point + 1) * (placed.precision_km <= regions.width_km)
        starts = len(ids) * np.concatenate(([0], np.arange(len(ids[0]) + 1)))
        yield Tokens(vocabulary, value_of, starts, np.column_stack(ids).ravel(), len(ids))
