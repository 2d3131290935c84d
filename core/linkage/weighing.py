"""Match weights for candidates whose filters, one a field, are at hand."""

from dataclasses import replace

import numpy as np

from nearlink.core.base.arrays import Floats, count_copies
from nearlink.core.base.randomness import stream_bytes
from nearlink.core.compare.fieldwise import FieldFilters, field_similarities
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.compare.similarity import Side
from nearlink.core.linkage.candidates import LOG_ODDS, Candidates
from nearlink.core.linkage.field_weights import FieldModel, Patterns
from nearlink.core.schema.model import Schema

_RANDOM_PAIRS = 400_000


def weighed(found: Candidates, sides: tuple[Side, Side], schema: Schema) -> Candidates:
    """The same candidates, scored by their log odds of being one person."""
    if not len(found.ranked.rows):
        return replace(found, scale=LOG_ODDS)
    sets = [FieldFilters(side.words, schema) for side in sides]
    rarities = _rarities(sets)

    def compare(pairs: Pairs, first: int, second: int) -> Patterns:
        similarity = field_similarities(
            sets[first], pairs.rows, sets[second], pairs.columns, schema
        )
        return Patterns.of(similarity, rarities[first][:, pairs.rows])

    def rescored(pairs: Pairs, patterns: Patterns) -> Pairs:
        return pairs._replace(scores=model.log_odds(patterns)).ranked()

    inside = [compare(own.pairs, index, index) for index, own in enumerate(found.within)]
    model = FieldModel(
        schema,
        (found.within[0].records, found.within[1].records),
        strangers=compare(_random_pairs(found.sizes), 0, 1),
        within=inside,
        looked_at=sum(own.looked_at for own in found.within),
    )
    between = compare(found.ranked, 0, 1)
    model.fit(found.ranked.rows, found.ranked.columns, between)
    a, b = (
        replace(
            own,
            pairs=rescored(own.pairs, inside[i]),
            alike=rescored(own.alike, compare(own.alike, i, i)),
        )
        for i, own in enumerate(found.within)
    )
    return replace(found, ranked=rescored(found.ranked, between), within=(a, b), scale=LOG_ODDS)


def _random_pairs(sizes: tuple[int, int]) -> Pairs:
    count = min(_RANDOM_PAIRS, sizes[0] * sizes[1])
    draws = np.frombuffer(stream_bytes(b"", "strangers", 8 * count), "<u4").reshape(2, count)
    return Pairs(draws[0] % sizes[0], draws[1] % sizes[1], np.zeros(count))


def _rarities(sets: list[FieldFilters]) -> list[Floats]:
    """Equal values have equal filters, so their frequencies can be counted without a key."""
    fields = []
    for parts in zip(*(one.words for one in sets), strict=True):
        filters = np.concatenate(parts)
        copies, present = count_copies(filters), filters.any(axis=1)
        usual = copies[present].mean() if present.any() else 1
        fields.append(np.log(usual / copies).astype(np.float32))
    return np.split(np.stack(fields), [len(sets[0].sizes[0])], axis=1)
