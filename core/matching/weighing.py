"""From candidates whose filters, one a field, are at hand, to their posterior."""

import numpy as np

from nearlink.core.base.arrays import Ints, Words, distinct, popcounts
from nearlink.core.compare.fieldwise import FieldFilters, field_similarities
from nearlink.core.compare.pairs import Pairs, random_pairs
from nearlink.core.compare.tags import compare_tags
from nearlink.core.matching.data_set import DataSet
from nearlink.core.model.comparisons import (
    ALIKE,
    CLOSE,
    DIFFERENT,
    EQUAL,
    MISSING,
    PART,
    Comparisons,
    levels_of,
    rarity_of,
)
from nearlink.core.model.pair_model import PairModel
from nearlink.core.model.posterior import Posterior, Weighed
from nearlink.core.schema.fields import DateField
from nearlink.core.schema.model import Schema

_MODEL_LEVELS = {
    "identifier": np.array([MISSING, DIFFERENT, CLOSE, EQUAL], np.uint8),
    "suffix": np.array([MISSING, DIFFERENT, MISSING, EQUAL], np.uint8),
}
# A year alone sets half the bits of a whole date.
_PARTIAL_DATE = 0.68


def weigh(candidates: Pairs, a: DataSet, b: DataSet, schema: Schema) -> Posterior:
    comparer = _Comparer(schema, a, b)
    usable = [np.flatnonzero(one.side.terms[:, 2]) for one in (a, b)]
    first, second = (
        len(distinct(one.person[rows])) for one, rows in zip((a, b), usable, strict=True)
    )
    random = comparer.compare(random_pairs(*usable))
    model = PairModel.from_sample(schema, random, first * second, min(first, second))
    people = Pairs(a.person[candidates.rows], b.person[candidates.columns], candidates.scores)
    weighed = Weighed.fitted(model, people, comparer.compare(candidates)).hopeful()
    sizes = int(a.person.max(initial=-1)) + 1, int(b.person.max(initial=-1)) + 1
    blank = sizes[0] - first, sizes[1] - second
    return Posterior(weighed, sizes, blank)


def _fingerprints(words: Words) -> Words:
    """One word a filter, which sorts many times faster."""
    mixed = np.zeros(len(words), np.uint64)
    for column in words.T:
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ column) * np.uint64(0x9E3779B97F4A7C15)
    return mixed


class _Comparer:
    """Equal values have equal filters, so their holders can be counted without a key."""

    def __init__(self, schema: Schema, a: DataSet, b: DataSet) -> None:
        self._schema, self._tags = schema, (a.tags, b.tags)
        self._filters = [FieldFilters(one.words, schema) for one in (a, b)]
        person = np.concatenate([2 * a.person.astype(np.int64), 2 * b.person.astype(np.int64) + 1])
        self._holders, self._usual, self._least_whole = [], [], []
        for index, field in enumerate(schema.clk_fields):
            length, least = len(schema.segment(field)), 1
            if isinstance(field, DateField) and field.tokens in ("digits", "parts"):
                least = int(-_PARTIAL_DATE * length * np.expm1(-schema.insertions(field) / length))
            words = np.concatenate([one.words[index] for one in self._filters])
            value = np.unique(_fingerprints(words), return_inverse=True)[1]
            holders = np.bincount(distinct(value << 32 | person) >> 32)[value].astype(np.int32)
            others = np.maximum(holders[popcounts(words) >= least] - 1, 1)
            self._holders.append(np.split(holders, [len(a.person)]))
            self._usual.append(float(others.mean()) if len(others) else 1)
            self._least_whole.append(least)

    def compare(self, pairs: Pairs) -> Comparisons:
        schema, (a, b), (rows, columns, _) = self._schema, self._filters, pairs
        levels = np.zeros((len(schema.fields), len(rows)), np.uint8)
        rarity = np.zeros(levels.shape, np.float16)
        similarities = field_similarities(a, rows, b, columns, schema)
        for index, field in enumerate(schema.clk_fields):
            at, (in_a, in_b) = schema.fields.index(field), self._holders[index]
            levels[at] = levels_of(similarities[index])
            if self._least_whole[index] > 1:
                self._compare_years(levels[at], index, pairs)
            rarity[at] = rarity_of(field, levels[at], in_a[rows], in_b[columns], self._usual[index])
        for field, one, other in zip(schema.beside_fields, *self._tags, strict=True):
            level = getattr(compare_tags(pairs, [one], [other]), field.kind)
            levels[schema.fields.index(field)] = _MODEL_LEVELS[field.kind][level]
        return Comparisons(levels, rarity)

    def _compare_years(self, levels: Ints, index: int, pairs: Pairs) -> None:
        """One year is no more than two alike dates, even where it is all that both records have."""
        a, b = self._filters
        least = np.minimum(a.sizes[index][pairs.rows], b.sizes[index][pairs.columns])
        at = np.flatnonzero((least > 0) & (least < self._least_whole[index]))
        shared = popcounts(a.words[index][pairs.rows[at]] & b.words[index][pairs.columns[at]])
        levels[at] = np.where(shared == least[at], ALIKE, np.minimum(levels[at], PART))
