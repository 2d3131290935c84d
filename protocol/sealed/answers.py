"""A custodian's side of the steps. An answer depends on its question alone, so it can be repeated.

The letters are those of docs/sealed.md. `Masks` labels bind each one to its purpose and part.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import msgspec
import numpy as np

from nearlink.core.base.arrays import Filters, Ints, Mask, Shorts, bytes_for
from nearlink.core.compare.fieldwise import compared_fields
from nearlink.core.schema.model import Schema
from nearlink.core.sealed.masks import Masks
from nearlink.core.sealed.products import field_products, products
from nearlink.core.sealed.sizes import FIELD_ROUNDS, Tile, Tiling, vector_length
from nearlink.core.sealed.survey import survey_of
from nearlink.core.sealed.vectors import field_vectors, score_vectors
from nearlink.protocol.sealed.questions import (
    SEED_BYTES,
    Couple,
    Step,
    Topic,
    flags_bytes,
    flags_in,
    numbers_in,
    places_bytes,
    places_in,
    row_parts,
)


class UnfitQuestionError(Exception):
    """The protocol has no such question for this custodian."""


@dataclass(frozen=True)
class Answer:
    work: Callable[[], bytes]
    once: str | None = None
    """Names the masks that this uses on the question's payload. No other payload may have them."""


class Holding:
    """One custodian's CLKs, in the order that the linkage unit numbers them."""

    def __init__(self, filters: Filters, schema: Schema, person: Ints | None) -> None:
        self.schema, self.rows, self._lock = schema, len(filters), threading.Lock()
        self.survey = cache(lambda: msgspec.msgpack.encode(survey_of(filters, schema, person)))
        self._vectors = {
            False: cache(partial(score_vectors, filters, schema)),
            True: cache(partial(field_vectors, filters, schema)),
        }

    def vectors(self, by_field: bool = False) -> Shorts:
        with self._lock:
            return self._vectors[by_field]()


class Answerer:
    """One custodian's part in one couple."""

    def __init__(
        self, holding: Holding, side: int, couple: Couple, shared: Masks, tile_pairs: int
    ) -> None:
        self._holding, self._couple, self._is_a = holding, couple, side == couple.a
        self._shared = shared.under(*couple)
        self._schema, self._length = holding.schema, vector_length(holding.schema)
        self._tiles = Tiling.of(couple.a_rows, couple.b_rows, holding.schema, tile_pairs)
        self._own_parts = row_parts(holding.rows, self._length)
        self._a_parts = row_parts(couple.a_rows, self._length)
        self._table_parts = row_parts(couple.a_rows + couple.b_rows, self._length)
        self._table_order = cache(self._draw_table_order)

    def answer(self, topic: Topic, payload: bytes) -> Answer:
        """Checks the question at once. The arithmetic is left for `work`."""
        part, tiles = topic.part, len(self._tiles)
        rounds = FIELD_ROUNDS if self._schema.layout == "fields" else 0
        seed, own = Masks(payload), f"{topic.step}/{part}"
        match topic.step, self._is_a:
            case Step.SURVEY, _:
                _require(part == 0 and not payload)
                return Answer(self._holding.survey)
            case Step.VECTORS, _:
                _require(part < len(self._own_parts) and not payload)
                return Answer(lambda: self._masked(self._own_parts[part]).tobytes())
            case Step.CORRECTION, True:
                _require(part < tiles and not payload)
                return Answer(partial(self._correction, part))
            case Step.SHUFFLE_TWICE, False:
                _require(part < tiles and len(payload) == SEED_BYTES)
                return Answer(partial(self._shuffle_twice, part, seed), "seed")
            case Step.SHUFFLE_AGAIN, True:
                _require(part < tiles and len(payload) == 2 * self._tiles[part].slots)
                return Answer(partial(self._shuffle_again, part, numbers_in(payload)), own)
            case Step.OPEN | Step.OPEN_SCREENED, True:
                _require(part < tiles)
                tile = self._tiles[part]
                room = tile.openings if topic.step == Step.OPEN else tile.screened_openings
                _require(0 < len(payload) == 4 * room)
                places = places_in(payload)
                _require(places[-1] < tile.slots and all(np.diff(places) > 0))
                return Answer(partial(self._open, part, places), own)
            case Step.SCREEN_TWICE, False:
                _require(self._tiles.screened and part < tiles and len(payload) == SEED_BYTES)
                mask = partial(seed.under("N'", part).flags, self._tiles[part].slots)
                return Answer(lambda: self._screen(part, mask()), "seed")
            case Step.SCREEN_AGAIN, True:
                _require(self._tiles.screened and part < tiles)
                slots = self._tiles[part].slots
                _require(len(payload) == bytes_for(slots))
                return Answer(lambda: self._screen(part, flags_in(payload, slots)), own)
            case Step.FIELD_VECTORS, True:
                _require(rounds > 0 and part < len(self._a_parts) and not payload)
                return Answer(lambda: self._masked(self._a_parts[part], by_field=True).tobytes())
            case Step.PARTNERS, False:
                _require(part < rounds * len(self._table_parts) and len(payload) == SEED_BYTES)
                return Answer(partial(self._partners, part, seed), "seed")
            case Step.FIELD_PRODUCTS, True:
                _require(part < rounds * len(self._a_parts))
                rows = len(self._a_parts[part % len(self._a_parts)])
                _require(len(payload) == rows * (4 + 2 * self._length))
                return Answer(partial(self._field_products, part, payload), own)
            case Step.FIELD_CORRECTION, False:
                _require(part < rounds * len(self._a_parts) and len(payload) == SEED_BYTES)
                return Answer(partial(self._field_correction, part, seed), "seed")
        raise UnfitQuestionError

    def tiles_done(self, topic: Topic) -> tuple[int, int] | None:
        """How far the tiles are, if this question was the last step of one."""
        last = topic.step in (Step.SHUFFLE_AGAIN, Step.SHUFFLE_TWICE)
        return (topic.part + 1, len(self._tiles)) if last else None

    def _mask(self, of_a: bool, rows: range, by_field: bool = False) -> Shorts:
        label = "R'" if by_field else "R" if of_a else "Q"
        return self._shared.under(label).rows(rows, self._length)

    def _masked(self, rows: range, by_field: bool = False) -> Shorts:
        masked = self._mask(self._is_a, rows, by_field)
        masked += self._holding.vectors(by_field)[rows.start : rows.stop]
        return masked

    def _by_columns(self, left: Shorts, tile: Tile, right: Callable[[range], Shorts]) -> Shorts:
        """A thin tile has many columns, whose vectors are made a few at a time."""
        parts = row_parts(len(tile.columns), self._length)
        made = [products(left, right(tile.columns[part.start : part.stop])) for part in parts]
        return (made[0] if len(made) == 1 else np.hstack(made)).reshape(-1)

    def _correction(self, part: int) -> bytes:
        """M - X Qt"""
        tile = self._tiles[part]
        own = self._holding.vectors()[tile.rows.start : tile.rows.stop]
        share = self._shared.under("M", part).numbers(tile.pairs)
        share -= self._by_columns(own, tile, partial(self._mask, False))
        return share.tobytes()

    def _shuffle_twice(self, part: int, seed: Masks) -> bytes:
        """P2(P1(V) - N) - Z, where V = -R (Y + Q)t - M. It is worked out as its negative."""
        tile = self._tiles[part]
        share = self._shared.under("M", part).numbers(tile.slots)
        share[: tile.pairs] += self._by_columns(self._mask(True, tile.rows), tile, self._masked)
        share[tile.pairs :] = 0
        seed.under("P1", part).shuffled(share)
        share += seed.under("N", part).numbers(tile.slots)
        return np.negative(self._second_shuffle(part, share), out=share).tobytes()

    def _shuffle_again(self, part: int, share: Shorts) -> bytes:
        """P2(P1(U) + N) + Z"""
        return self._second_shuffle(part, share.copy()).tobytes()

    def _second_shuffle(self, part: int, share: Shorts) -> Shorts:
        self._shared.under("P2", part).shuffled(share)
        share += self._shared.under("Z", part).numbers(len(share))
        return share

    def _screen(self, part: int, share: Mask) -> bytes:
        """P2(share) xor Z'"""
        self._shared.under("P2", part).shuffled(share)
        return flags_bytes(share ^ self._shared.under("Z'", part).flags(len(share)))

    def _open(self, part: int, places: Ints) -> bytes:
        return places_bytes(self._shared.under("P2", part).origins(self._tiles[part].slots)[places])

    def _draw_table_order(self, seed: Masks, round_: int) -> Ints:
        return seed.under("S", round_).origins(self._couple.a_rows + self._couple.b_rows)

    def _partners(self, part: int, seed: Masks) -> bytes:
        """S(Y') + K, where Y' is followed by a blank row for each of a's."""
        round_, part = divmod(part, len(self._table_parts))
        places = self._table_parts[part]
        rows = self._table_order(seed, round_)[places.start : places.stop]
        table, real = (
            self._shared.under("K", round_).rows(places, self._length),
            rows < self._holding.rows,
        )
        table[real] += self._holding.vectors(by_field=True)[rows[real]]
        return table.tobytes()

    def _field_products(self, part: int, payload: bytes) -> bytes:
        """X' . (Y'[partner] - D) + M'"""
        round_, rows = part // len(self._a_parts), self._a_parts[part % len(self._a_parts)]
        places, picked = places_in(payload[: 4 * len(rows)]), numbers_in(payload[4 * len(rows) :])
        masks = self._shared.under("K", round_).scattered_rows(places, self._length)
        own = self._holding.vectors(by_field=True)[rows.start : rows.stop]
        share = field_products(own, picked.reshape(masks.shape) - masks, self._schema)
        return (share + self._field_mask(part, rows)).tobytes()

    def _field_correction(self, part: int, seed: Masks) -> bytes:
        """-R' . D - M'"""
        round_, rows = part // len(self._a_parts), self._a_parts[part % len(self._a_parts)]
        offsets = seed.under("D", round_).rows(rows, self._length)
        share = field_products(self._mask(True, rows, by_field=True), offsets, self._schema)
        return (-share - self._field_mask(part, rows)).tobytes()

    def _field_mask(self, part: int, rows: range) -> Shorts:
        comparisons = len(compared_fields(self._schema))
        return self._shared.under("M'", part).numbers(comparisons, len(rows))


def _require(condition: object) -> None:
    if not condition:
        raise UnfitQuestionError
