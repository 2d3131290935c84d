"""The linkage unit's side of the second part: each field's score, for the opened pairs alone."""

from functools import partial

import numpy as np

from nearlink.core.base.arrays import Ints, Shorts, aligned_shorts
from nearlink.core.compare.fieldwise import compared_fields
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.matching.one_to_one import greedy
from nearlink.core.schema.model import Schema
from nearlink.core.sealed.masks import Masks
from nearlink.core.sealed.products import field_products
from nearlink.core.sealed.sizes import FIELD_ROUNDS, vector_length
from nearlink.protocol.sealed.questions import (
    Couple,
    Step,
    Topic,
    numbers_in,
    places_bytes,
    row_parts,
)
from nearlink.protocol.sealed.script import Ask, Errand, Script, Stage, computed
from nearlink.protocol.sealed.uploads import fetch_matrix


def compare_fields(
    couple: Couple, schema: Schema, seed: Masks, ranked: Pairs, name: str
) -> Script[tuple[Pairs, Ints]]:
    """The pairs that had a turn, and their [comparison, pair] products."""
    length = vector_length(schema)
    masked = yield from fetch_matrix(
        couple.a, Topic(Step.FIELD_VECTORS, couple), couple.a_rows, length
    )
    turns = yield from computed("Choosing partners", partial(_turns, ranked))
    found = []
    for number, pairs in enumerate(turns):
        products = yield from _Round(couple, schema, seed, number, masked).run(pairs, name)
        found.append(products[:, pairs.rows])
    return Pairs(*map(np.concatenate, zip(*turns, strict=True))), np.hstack(found)


def _turns(ranked: Pairs) -> list[Pairs]:
    """In one round, no record has two partners."""
    turns = []
    for _ in range(FIELD_ROUNDS):
        taken = greedy(ranked)
        turns.append(ranked.take(taken))
        ranked = ranked.take(~taken)
    return turns


class _Round:
    def __init__(
        self, couple: Couple, schema: Schema, seed: Masks, number: int, masked: Shorts
    ) -> None:
        self._couple, self._schema, self._seed, self._number = couple, schema, seed, number
        self._masked, self._length = masked, masked.shape[1]
        self._table_parts = row_parts(couple.a_rows + couple.b_rows, self._length)
        self._a_parts = row_parts(couple.a_rows, self._length)
        self._comparisons = len(compared_fields(schema))
        self._picked = aligned_shorts(*masked.shape)

    def run(self, pairs: Pairs, name: str) -> Script[Ints]:
        """[comparison, row of a]. A row with no partner gets a blank one, and so opens nothing."""
        couple, title = self._couple, f"round {self._number + 1} of {FIELD_ROUNDS}"
        partners = couple.b_rows + np.arange(couple.a_rows)
        partners[pairs.rows] = pairs.columns
        order = self._seed.under("S", self._number).origins
        places = np.argsort(
            (yield from computed("Shuffling", partial(order, couple.a_rows + couple.b_rows)))
        )[partners]
        yield Stage(
            f"Receiving partners, {title}", len(self._table_parts), partial(self._pick, places)
        )
        parts = yield Stage(
            f"Comparing fields, {title}",
            len(self._a_parts),
            partial(self._compare, places),
            f"{name}/fields/{self._number}",
        )
        blocks = [numbers_in(part).reshape(self._comparisons, -1) for part in parts]
        return np.hstack([np.zeros((self._comparisons, 0), np.int16), *blocks])

    def _pick(self, places: Ints, part: int) -> Errand:
        """Of S(Y') + K, keep the rows that are wanted."""
        held = self._table_parts[part]
        topic = Topic(Step.PARTNERS, self._couple, self._number * len(self._table_parts) + part)
        (table,) = yield [Ask(self._couple.b, topic, self._seed.key, 2 * len(held) * self._length)]
        rows = np.flatnonzero((places >= held.start) & (places < held.stop))
        self._picked[rows] = numbers_in(table).reshape(-1, self._length)[places[rows] - held.start]

    def _compare(self, places: Ints, part: int) -> Errand:
        couple, rows = self._couple, self._a_parts[part]
        at, size = slice(rows.start, rows.stop), 2 * self._comparisons * len(rows)
        part += self._number * len(self._a_parts)
        (offsets,) = yield [partial(self._seed.under("D", self._number).rows, rows, self._length)]
        question = places_bytes(places[at]) + (self._picked[at] - offsets).tobytes()
        from_a, from_b, own = yield [
            Ask(couple.a, Topic(Step.FIELD_PRODUCTS, couple, part), question, size),
            Ask(couple.b, Topic(Step.FIELD_CORRECTION, couple, part), self._seed.key, size),
            partial(field_products, self._masked[at], offsets, self._schema),
        ]
        return (own.reshape(-1) + numbers_in(from_a) + numbers_in(from_b)).tobytes()
