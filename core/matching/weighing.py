"""Match weights for candidates whose filters, one a field, are at hand."""

from dataclasses import replace

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, distinct, whole_rows
from nearlink.core.base.randomness import stream_bytes
from nearlink.core.compare.fieldwise import FieldFilters, field_similarities
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.compare.verdicts import verdicts_of
from nearlink.core.matching.candidates import LOG_ODDS, Candidates
from nearlink.core.matching.data_set import DataSet
from nearlink.core.matching.field_weights import FieldModel, Patterns
from nearlink.core.matching.levels import EXACT, RELATED, both_in_use
from nearlink.core.schema.model import Schema

_RANDOM_PAIRS = 400_000
_TWO_KNOWN_NAMES = -2.0


def weighed(found: Candidates, data: tuple[DataSet, DataSet], schema: Schema) -> Candidates:
    """The same candidates, scored by their log odds of being one person."""
    if not len(found.ranked.rows):
        return replace(found, scale=LOG_ODDS)
    sets = [
        FieldFilters(one.side.words if one.words is None else one.words, schema) for one in data
    ]
    holders, rarities = _frequencies(sets, [one.person for one in data])
    names = [i for i, f in enumerate(schema.clk_fields) if f.kind == "name" and schema.version > 1]

    def compare(pairs: Pairs, first: int, second: int) -> Patterns:
        similarity = field_similarities(
            sets[first], pairs.rows, sets[second], pairs.columns, schema
        )
        verdicts = verdicts_of(pairs, data[first].tags, data[second].tags)
        patterns = Patterns.of(similarity, rarities[first][:, pairs.rows], verdicts)
        for field in names:
            one, other = holders[first][field, pairs.rows], holders[second][field, pairs.columns]
            alike = (patterns.levels[field] >= RELATED) & (patterns.levels[field] < EXACT)
            patterns.rarity[field] += _TWO_KNOWN_NAMES * (alike & both_in_use(one, other))
        return patterns

    def scored(pairs: Pairs, patterns: Patterns) -> Pairs:
        return pairs._replace(scores=model.log_odds(patterns))

    inside = [compare(own.pairs, index, index) for index, own in enumerate(found.within)]
    people = [
        round(one.within.records * len(np.unique(one.person)) / len(one.person)) for one in data
    ]
    model = FieldModel(
        schema,
        (people[0], people[1]),
        strangers=compare(random_pairs(found.sizes), 0, 1),
        within=inside,
        looked_at=sum(own.looked_at for own in found.within),
    )
    between = compare(found.ranked, 0, 1)
    model.fit(data[0].person[found.ranked.rows], data[1].person[found.ranked.columns], between)
    a, b = (
        replace(
            own,
            pairs=scored(own.pairs, inside[index]).ranked(),
            alike=scored(own.alike, compare(own.alike, index, index)).ranked(),
        )
        for index, own in enumerate(found.within)
    )
    pairs = scored(found.ranked, between)
    return replace(
        found,
        ranked=pairs.ranked(),
        within=(a, b),
        scale=LOG_ODDS,
        strong=pairs.take(model.is_strong(between, pairs.scores)),
        ruled_out=model.ruled_out(pairs, between),
        identifiers_unrelated=model.identifiers_unrelated,
    )


def random_pairs(sizes: tuple[int, int]) -> Pairs:
    count = min(_RANDOM_PAIRS, sizes[0] * sizes[1])
    draws = np.frombuffer(stream_bytes(b"", "strangers", 8 * count), "<u4").reshape(2, count)
    return Pairs(draws[0] % sizes[0], draws[1] % sizes[1], np.zeros(count))


def _frequencies(sets: list[FieldFilters], persons: list[Ints]) -> tuple[list[Ints], list[Floats]]:
    """[field, row] for each set: how many people hold the value, and the log of its rarity.

    Equal values have equal filters, so they can be counted without a key.
    """
    holders, rarities = [], []
    person = np.concatenate([2 * own.astype(np.int64) + side for side, own in enumerate(persons)])
    for parts in zip(*(one.words for one in sets), strict=True):
        filters = np.concatenate(parts)
        value = np.unique(whole_rows(filters), return_inverse=True)[1]
        copies, present = (
            np.bincount(distinct(value << 32 | person) >> 32)[value],
            filters.any(axis=1),
        )
        usual = copies[present].mean() if present.any() else 1
        holders.append(copies.astype(np.int32))
        rarities.append(np.log(usual / copies).astype(np.float32))
    first_set = [len(persons[0])]
    return np.hsplit(np.stack(holders), first_set), np.hsplit(np.stack(rarities), first_set)
