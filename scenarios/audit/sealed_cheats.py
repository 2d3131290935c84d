"""Linkage units that break the sealed protocol's rules, against its own honest custodians."""

from dataclasses import replace

import numpy as np

from nearlink.core.base.arrays import Ints, Shorts, aligned_shorts
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.matching.one_to_one import greedy
from nearlink.core.sealed.products import field_products, products
from nearlink.core.sealed.sizes import BLANK, ONE, Tiling, vector_length
from nearlink.protocol.plan import CHUNK_BYTES
from nearlink.protocol.sealed.questions import (
    Couple,
    Step,
    Topic,
    numbers_in,
    places_bytes,
    places_in,
    row_parts,
)
from nearlink.protocol.sealed.script import Ask
from nearlink.scenarios.attacks.sealed_view import SealedView
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.sealed_files import TwoFiles
from nearlink.scenarios.experiments.sealed_run import Custodians, unit_secret

# Hardly a pair scores under -0.25, so a stranger's score that is lowered by `_MARK` stands apart.
_MARK, _LOWEST_UNMARKED = np.int16(ONE * 3 // 4), -0.25 * ONE
_LINKED = 0.6


class Cheat:
    """One run's linkage unit. Every question that it asks passes the custodians' checks."""

    def __init__(self, lab: Lab, files: TwoFiles) -> None:
        self._schema, self._length = lab.schema, vector_length(lab.schema)
        self._couple = Couple(0, 1, len(files.first), len(files.second))
        self._custodians = Custodians([files.first, files.second], lab.schema, lab.seed)
        self._seed = unit_secret(lab.seed)

    def _ask(self, side: int, step: Step, part: int, payload: bytes = b"") -> bytes:
        return self._custodians.answer(Ask(side, Topic(step, self._couple, part), payload))

    def _matrix(self, side: int, step: Step, rows: int, payload: bytes = b"") -> Shorts:
        matrix = aligned_shorts(rows, self._length)
        for part, at in enumerate(row_parts(rows, self._length)):
            numbers = numbers_in(self._ask(side, step, part, payload))
            matrix[at.start : at.stop] = numbers.reshape(len(at), -1)
        return matrix

    def open_all(self, marked_rows: Ints) -> Pairs:
        """Spend every opening: on the links, then the best pairs of `marked_rows` or of all."""
        _, _, rows, columns = self._couple
        tiles = Tiling.of(rows, columns, self._schema, CHUNK_BYTES)
        x, y = self._matrix(0, Step.VECTORS, rows), self._matrix(1, Step.VECTORS, columns)
        found = []
        for part in range(len(tiles)):
            tile = tiles[part]
            own = products(
                x[tile.rows.start : tile.rows.stop], y[tile.columns.start : tile.columns.stop]
            )
            marked = np.isin(tile.rows, marked_rows)
            own[marked] -= _MARK
            share = np.full(tile.slots, BLANK, np.int16)
            share[: tile.pairs] = own.ravel() + numbers_in(self._ask(0, Step.CORRECTION, part))
            scores = self._through_the_shuffles(part, share)
            wanted = scores / ONE
            if marked.any():
                wanted[(scores < _LOWEST_UNMARKED) & (scores != BLANK)] += 2
                wanted[scores >= _LINKED * ONE] += 2
            places = np.sort(np.argpartition(wanted, -tile.openings)[-tile.openings :])
            earlier = places_in(self._ask(0, Step.OPEN, part, places_bytes(places)))
            slots = self._seed.under("P1", part).origins(tile.slots)[earlier]
            real = slots < tile.pairs
            row, column = np.divmod(slots[real], len(tile.columns))
            unmarked = scores[places[real]] + marked[row] * _MARK
            found.append((row + tile.rows.start, column + tile.columns.start, unmarked / ONE))
        return Pairs(*map(np.concatenate, zip(*found, strict=True))).ranked()

    def _through_the_shuffles(self, part: int, share: Shorts) -> Shorts:
        self._seed.under("P1", part).shuffled(share)
        share += self._seed.under("N", part).numbers(len(share))
        from_a = numbers_in(self._ask(0, Step.SHUFFLE_AGAIN, part, share.tobytes()))
        return from_a + numbers_in(self._ask(1, Step.SHUFFLE_TWICE, part, self._seed.key))

    def fingerprints(self) -> Shorts:
        """[comparison, row of the first file]: a number that is equal for equal values.

        Each row is given a blank partner, to which one vector of the unit's own is added.
        """
        _, _, rows, columns = self._couple
        masked = self._matrix(0, Step.FIELD_VECTORS, rows)
        table = self._matrix(1, Step.PARTNERS, rows + columns, self._seed.key)
        places = np.argsort(self._seed.under("S", 0).origins(rows + columns))[columns:]
        probe, found = self._seed.under("probe").numbers(self._length), []
        for part, at in enumerate(row_parts(rows, self._length)):
            offsets = self._seed.under("D", 0).rows(at, self._length)
            picks = places[at.start : at.stop]
            question = places_bytes(picks) + (table[picks] - offsets + probe).tobytes()
            own = field_products(masked[at.start : at.stop], offsets, self._schema)
            from_a = numbers_in(self._ask(0, Step.FIELD_PRODUCTS, part, question))
            from_b = numbers_in(self._ask(1, Step.FIELD_CORRECTION, part, self._seed.key))
            found.append(own + (from_a + from_b).reshape(own.shape))
        return np.hstack(found)


def with_pairs(view: SealedView, pairs: Pairs) -> SealedView:
    """The view of a unit that opened these in place of its own, and took its links from them."""
    links = pairs.take(greedy(pairs) & (pairs.scores >= _LINKED))
    opened = replace(view.opened, pairs=pairs, fields=None)
    return replace(view, opened=opened, links=np.column_stack([links.rows, links.columns]))
