"""The comparison levels of identifiers and suffixes, from the tags that follow each CLK."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Filters, Ints, Mask, Words, places_in_runs
from nearlink.core.compare.pairs import Pairs
from nearlink.core.schema.beside import WHOLE_TAG_BYTES
from nearlink.core.schema.model import Schema

MISSING, DIFFERENT, NEAR, EQUAL = range(4)
"""For a suffix, NEAR is for one that only one of the two has."""
_PAIRS_PER_BATCH = 1 << 15
# A file may repeat a person on any number of rows. Each row meets only so many of them.
_MOST_WITH_ONE_TAG = 16


class TagLevels(NamedTuple):
    """One a pair."""

    identifier: Ints
    suffix: Ints

    @classmethod
    def none(cls, count: int) -> "TagLevels":
        return cls(np.zeros(count, np.uint8), np.zeros(count, np.uint8))

    def without_identifier(self) -> "TagLevels":
        return self._replace(identifier=np.zeros_like(self.identifier))

    def take(self, pairs: Mask | Ints) -> "TagLevels":
        return TagLevels(self.identifier[pairs], self.suffix[pairs])


@dataclass(frozen=True, repr=False)
class FieldTags:
    kind: str
    whole: Words
    """0 where the value is missing."""
    near: Ints


def read_tags(rows: Filters, schema: Schema) -> list[FieldTags]:
    found, start = [], schema.clk_bytes
    for field in schema.beside_fields:
        whole, near = np.hsplit(rows[:, start : start + field.beside_bytes], [WHOLE_TAG_BYTES])
        whole_tags = np.ascontiguousarray(whole).view(np.uint64).ravel()
        found.append(FieldTags(field.kind, whole_tags, near.copy().view(np.uint16)))
        start += field.beside_bytes
    return found


def compare_tags(pairs: Pairs, a: list[FieldTags], b: list[FieldTags]) -> TagLevels:
    """Of several identifiers, the one that agrees best counts."""
    found = TagLevels.none(len(pairs.rows))
    for one, other in zip(a, b, strict=True):
        left, right = one.whole[pairs.rows], other.whole[pairs.columns]
        both = (left != 0) & (right != 0)
        level = np.where(left == right, EQUAL, DIFFERENT).astype(np.uint8) * both
        if one.kind == "suffix":
            level[~both & (left != right)] = NEAR
        else:
            for batch in _batches(np.flatnonzero(level == DIFFERENT)):
                x, y = one.near[pairs.rows[batch]], other.near[pairs.columns[batch]]
                level[batch[_share_a_tag(x, y)]] = NEAR
        combined = found.suffix if one.kind == "suffix" else found.identifier
        np.maximum(combined, level, out=combined)
    return found


def _batches(pairs: Ints) -> Iterator[Ints]:
    return (pairs[at : at + _PAIRS_PER_BATCH] for at in range(0, len(pairs), _PAIRS_PER_BATCH))


def _share_a_tag(x: Ints, y: Ints) -> Mask:
    shared, others = np.zeros(x.shape[::-1], bool), np.ascontiguousarray(y.T)
    for tags in np.ascontiguousarray(x.T[x.any(axis=0)]):
        shared |= others == tags
    found: Mask = (shared & (others != 0)).any(axis=0)
    return found


def equal_identifiers(a: list[FieldTags], b: list[FieldTags]) -> Pairs:
    """Pairs with an identifier in common, whatever their CLKs score. They may repeat."""
    rows, columns = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for one, other in zip(a, b, strict=True):
        if one.kind == "identifier":
            order = np.argsort(other.whole, kind="stable")
            first = np.searchsorted(other.whole[order], one.whole)
            last = np.searchsorted(other.whole[order], one.whole, "right")
            counts = np.minimum(last - first, _MOST_WITH_ONE_TAG) * (one.whole != 0)
            rows.append(np.repeat(np.arange(len(counts)), counts))
            columns.append(order[np.repeat(first, counts) + places_in_runs(counts)])
    left, right = (np.concatenate(ends).astype(np.int32) for ends in (rows, columns))
    return Pairs(left, right, np.zeros(len(left)))
