"""The linkage unit's side of the steps. The letters are those of docs/sealed.md."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import msgspec
import numpy as np

from nearlink.core.base.arrays import Ints, Shorts, aligned_shorts
from nearlink.core.compare.fieldwise import compared_fields
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.summary import Opening
from nearlink.core.schema.model import Schema
from nearlink.core.sealed.evidence import Opened
from nearlink.core.sealed.floor import bins_needed
from nearlink.core.sealed.masks import Masks
from nearlink.core.sealed.products import products
from nearlink.core.sealed.sizes import BINS, BLANK, Tiling, vector_length
from nearlink.core.sealed.survey import Survey
from nearlink.core.sealed.tally import EDGES, Tally, bin_of
from nearlink.protocol.sealed.field_enquiry import compare_fields
from nearlink.protocol.sealed.opening import Opener
from nearlink.protocol.sealed.questions import (
    Couple,
    Step,
    Topic,
    numbers_in,
)
from nearlink.protocol.sealed.script import Ask, BadAnswerError, Errand, Script, Stage, computed
from nearlink.protocol.sealed.uploads import fetch_matrix


def enquire(
    rows: Sequence[int], schema: Schema, scoring: Scoring, secret: Masks, tile_pairs: int
) -> Script[dict[tuple[int, int], Opened]]:
    """What is opened of each two custodians' files. `secret` is the linkage unit's own."""
    opened = {}
    for first, second in combinations(range(len(rows)), 2):
        couple = Couple.of({first: rows[first], second: rows[second]})
        enquiry = _Enquiry(couple, schema, scoring, secret.under(*couple), tile_pairs)
        found = yield from enquiry.run()
        opened[first, second] = found if couple.a == first else _turned(found, schema)
    return opened


class _Enquiry:
    def __init__(
        self, couple: Couple, schema: Schema, scoring: Scoring, seed: Masks, tile_pairs: int
    ) -> None:
        """`seed` is shared with b alone."""
        self._couple, self._schema, self._scoring, self._seed = couple, schema, scoring, seed
        self._tiles = Tiling.of(couple.a_rows, couple.b_rows, schema, tile_pairs)
        self._by_field = schema.layout == "fields"

    def run(self) -> Script[Opened]:
        couple, name = self._couple, f"{self._couple.a}-{self._couple.b}"
        a, b = yield Stage("Hearing the surveys", 2, self._survey)
        tallies = yield from self._tally_tiles(f"{name}/tally")
        counts, wanted, floor, clear = yield from computed(
            "Choosing", partial(self._choose, tallies, a, b)
        )
        opener = Opener(couple, self._tiles, self._seed, tallies)
        pairs, screened_out = yield from opener.run(name, floor, clear)
        opening = Opening(
            pairs=couple.a_rows * couple.b_rows,
            opened=len(pairs.rows),
            did_not_fit=int(counts[wanted:].sum()) - len(pairs.rows) - screened_out,
            floor=float(EDGES[floor]),
        )
        opened = Opened((couple.a_rows, couple.b_rows), (a, b), counts, opening, pairs)
        if not self._by_field:
            return opened
        fields = yield from compare_fields(couple, self._schema, self._seed, pairs, name)
        return replace(opened, fields=fields)

    def _survey(self, side: int) -> Errand:
        custodian = self._couple[side]
        (answer,) = yield [Ask(custodian, Topic(Step.SURVEY, self._couple))]
        try:
            survey = msgspec.msgpack.decode(answer, type=Survey)
        except (msgspec.DecodeError, ValueError, RecursionError):
            raise BadAnswerError(custodian) from None
        if not survey.fits(self._schema) or survey.records > self._couple[2 + side]:
            raise BadAnswerError(custodian)
        return survey

    def _tally_tiles(self, name: str) -> Script[list[bytes]]:
        """A generator of its own, so that the masked vectors are freed when it ends."""
        couple, length = self._couple, vector_length(self._schema)
        topic = Topic(Step.VECTORS, couple)
        x = yield from fetch_matrix(couple.a, topic, couple.a_rows, length)
        y = yield from fetch_matrix(couple.b, topic, couple.b_rows, length)
        return (yield Stage("Comparing", len(self._tiles), partial(self._tally, x, y), name))

    def _tally(self, x: Shorts, y: Shorts, part: int) -> Errand:
        couple, tile, seed = self._couple, self._tiles[part], self._seed
        rows, columns = (
            x[tile.rows.start : tile.rows.stop],
            y[tile.columns.start : tile.columns.stop],
        )
        correction, product = yield [
            Ask(couple.a, Topic(Step.CORRECTION, couple, part), b"", 2 * tile.pairs),
            partial(products, rows, columns),
        ]

        def first_shuffle() -> bytes:
            """P1(U) + N"""
            share = aligned_shorts(tile.slots)
            np.add(product.reshape(-1), numbers_in(correction), out=share[: tile.pairs])
            share[tile.pairs :] = BLANK
            seed.under("P1", part).shuffled(share)
            share += seed.under("N", part).numbers(tile.slots)
            return share.tobytes()

        (share,) = yield [first_shuffle]
        from_a, from_b = yield [
            Ask(couple.a, Topic(Step.SHUFFLE_AGAIN, couple, part), share, 2 * tile.slots),
            Ask(couple.b, Topic(Step.SHUFFLE_TWICE, couple, part), seed.key, 2 * tile.slots),
        ]
        (tally,) = yield [lambda: Tally.of(numbers_in(from_a) + numbers_in(from_b), tile.openings)]
        if len(tally.blank_places) != tile.slots - tile.pairs:
            raise BadAnswerError(couple.a)  # Either may be at fault, and only they could tell.
        return tally.to_bytes()

    def _choose(self, tallies: list[bytes], a: Survey, b: Survey) -> tuple[Ints, int, int, int]:
        """The histogram, and the lowest bins that are wanted, have room and are clear matches."""
        counts = sum((Tally.from_bytes(one).counts for one in tallies), np.zeros(BINS, np.int64))
        above = np.cumsum(counts[::-1])[::-1]
        room = int(np.count_nonzero(above > self._tiles.most_opened))
        if self._scoring.threshold is None or self._by_field:
            wanted, clear = bins_needed(counts, (a, b), self._couple.a_rows, self._tiles.screened)
        else:
            wanted = clear = max(int(bin_of(self._scoring.threshold)), int(bin_of(0.0)) + 1)
        return counts, wanted, max(wanted, min(room, int(bin_of(1.0)) - 1)), clear


def _turned(opened: Opened, schema: Schema) -> Opened:
    """The same, with the two files the other way round."""
    ways = compared_fields(schema)
    mirrored = [ways.index((second, first)) for first, second in ways]

    def turn(pairs: Pairs) -> Pairs:
        return Pairs(pairs.columns, pairs.rows, pairs.scores)

    return replace(
        opened,
        sizes=opened.sizes[::-1],
        surveys=opened.surveys[::-1],
        pairs=turn(opened.pairs).ranked(),
        fields=opened.fields and (turn(opened.fields[0]), opened.fields[1][mirrored]),
    )
