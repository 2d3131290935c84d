"""Decoys: envelopes that meet and read like non-matches, and belong to nobody.

B's are made from the custodians' key alone, so A can write partners that give any readings. A
takes those from its own different people. Every draw comes from the rows' contents and the
project's seed, so that decoys come back month after month as real pairs do.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Filters, Ints, Mask, Words, places_in_runs, run_starts
from nearlink.core.model.comparisons import DIFFERENT, EQUAL
from nearlink.core.sealed.addresses import FILLER
from nearlink.core.sealed.keystream import fractions, mixed
from nearlink.core.sealed.layout import (
    ABSENT,
    DETAIL,
    FIRST_FIXED,
    HASHES,
    OWN_ROLES,
    WHOLE,
    Block,
    Form,
    Layout,
)
from nearlink.core.sealed.shapes import Shapes
from nearlink.core.sealed.sizes import Sizes
from nearlink.core.sealed.sketches import Sketches
from nearlink.core.sealed.survey import seem_one_person

_INVENTED_SHARE = 0.25
_THINNED_SHARE = 0.5
_TYPO_SHARE = 0.1
_MOVES = _STAND_INS = 3
"""How many times each two housemates come again: with one living elsewhere, and with one
replaced by somebody else."""
_FEW_KEYS, _FEW_ROWS = 8, 1000
_UPPER_BANDS = np.uint64(1 << 63)
"""Set in a draw, it puts a pair where B takes out least, so that it stays a plain non-match."""
_BATCH = 1 << 16


class Decoys(NamedTuple):
    holders: Ints
    """For each of the decoys' addresses: a row of the other two, or `FILLER`."""
    readings: Filters
    """[row, comparison]. Two decoys that meet show what is equal in both."""
    tags: Words
    """Two that meet show the product of theirs."""
    housemates: Ints
    """For each band. From A, how many plain housemates it has; from B, 1 if they stay plain."""


class _Pairs(NamedTuple):
    readings: Filters
    meetings: Ints
    draws: Words
    names: Words
    """Equal for the variants of two people."""


def sample_for_decoys(sketches: Sketches, sizes: Sizes) -> Mask:
    """About as many of A's rows as B has."""
    sampled: Mask = fractions(sketches.content, 1) * sizes.a_rows < sizes.b_rows
    return sampled


def decoys_of_b(sketches: Sketches, layout: Layout, sizes: Sizes) -> Decoys:
    """Each band lacks what a share of B's rows lack, or a gap would prove a pair real."""
    bands = sizes.bands
    own = [at for at, block in enumerate(layout.blocks) if block.role in OWN_ROLES]
    starts = [layout.blocks[at].start for at in layout.compared[:, 1]]
    present = sketches.slots[:, starts][sketches.order] != ABSENT
    if not len(present):
        present = np.ones((1, len(starts)), bool)
    present = present[np.lexsort((*present.T, present.sum(axis=1) + present[:, own].sum(axis=1)))]
    typical = present[(2 * np.arange(bands) + 1) * len(present) // (2 * bands)]
    holders = np.minimum(np.arange(sizes.decoys) // max(1, sizes.decoys // bands), bands - 1)
    housemate = np.where(np.isin(np.arange(len(layout.blocks)), own), DIFFERENT, EQUAL)
    stay_plain = layout.are_plain_housemates((typical[:, : len(housemate)] * housemate).T)
    return Decoys(holders, typical * layout.every_slot, np.ones(bands, np.uint64), 1 * stay_plain)


def decoys_of_a(
    sketches: Sketches,
    layout: Layout,
    sizes: Sizes,
    shapes: Shapes,
    rivals: list[Words],
    survey: Ints,
) -> Decoys:
    maker = _Maker(sketches, layout, shapes)
    codes, meetings = np.unique(np.concatenate(rivals).view(np.int64), return_counts=True)
    rows, others = codes >> 32, codes & 0xFFFFFFFF
    met = maker.met(rows, others, meetings)
    homes = [at for at, block in enumerate(layout.blocks) if block.role == "home"]
    levels = layout.levels(met.readings)
    # Copies of twins, or of one person's repeats, would come among the pairs that a unit needs.
    at_home = ~seem_one_person(levels, survey, layout, sizes.a_rows)
    at_home &= (levels[homes] == EQUAL).any(axis=0)
    invented = maker.invented(_INVENTED_SHARE * sizes.b_rows / sizes.a_rows)
    housemates = rows[at_home], others[at_home]
    each = [invented, met, *maker.moved(*housemates), *maker.replaced(*housemates)]
    if sizes.b_rows < _FEW_ROWS:  # Too few of a small file's own relatives have every kind.
        sampled = sketches.order[sample_for_decoys(sketches, sizes)[sketches.order]]
        each += maker.moved(sampled, sampled, replace=True)
    readings, meetings, draws, names = map(np.concatenate, zip(*each, strict=True))
    # A's own repeats would spend the budget among the best pairs.
    meetings *= ~seem_one_person(layout.levels(readings), survey, layout, sizes.a_rows)
    _add_typos(readings, layout, draws)
    # Where the other file has one of the two as well, that one takes about half of their keys.
    halved = (meetings + (fractions(draws, 2) < 0.5)) // 2
    meetings = np.where(fractions(draws, 3) < _THINNED_SHARE, halved, meetings)
    kept, holders = _place(meetings, draws, sizes)
    plain = kept[layout.are_plain_housemates(layout.levels(readings[kept]))]
    plain = plain[np.unique(names[plain], return_index=True)[1]]
    counts = np.bincount(_band_of(draws[plain], sizes), minlength=sizes.bands)
    return Decoys(holders, readings[kept], names[kept], counts)


def _band_of(draws: Words, sizes: Sizes) -> Ints:
    return (draws >> np.uint64(32)).astype(np.int64) * sizes.bands >> 32


def _place(meetings: Ints, draws: Words, sizes: Sizes) -> tuple[Ints, Ints]:
    """The pairs that fit in the band that their draws name, and which of them has each address."""
    bands = sizes.bands
    order = np.flatnonzero(meetings)
    order = order[np.argsort(draws[order], kind="stable")]
    meetings, room = meetings[order], sizes.decoys // bands
    band = _band_of(draws[order], sizes)
    before = run_starts(meetings)
    places = before[:-1] - before[np.searchsorted(band, band)]
    fits = places + meetings <= room
    order, meetings, places = order[fits], meetings[fits], (band * room + places)[fits]
    holders = np.full(sizes.decoys, FILLER)
    addresses = np.repeat(places, meetings) + places_in_runs(meetings)
    holders[addresses] = np.repeat(np.arange(len(order)), meetings)
    return order, holders


def _add_typos(readings: Filters, layout: Layout, draws: Words) -> None:
    """If A's file were the only clean one, a relative with a typo would never be a decoy."""
    plain = layout.ungraded(readings)
    for at, block in enumerate(layout.blocks):
        if block.form in (Form.TEXT, Form.PLACE):
            equal = np.flatnonzero(plain[:, at] == layout.all_equal[at])
            chance = fractions(draws[equal], 100 + at) / _TYPO_SHARE
            counts = np.interp(chance[chance < 1], [0, 1], [HASHES // 2, HASHES + 1])
            readings[equal[chance < 1], at] = FIRST_FIXED + counts.astype(np.uint8)


class _Maker:
    """Pairs of different people, from one file's rows."""

    def __init__(self, sketches: Sketches, layout: Layout, shapes: Shapes) -> None:
        self._sketches, self._layout, self._shapes = sketches, layout, shapes
        self._own = [b for b in layout.blocks if b.role in (*OWN_ROLES, "sex", "generation")]

    def met(self, rows: Ints, others: Ints, meetings: Ints) -> _Pairs:
        readings = self._layout.readings_within(self._sketches.slots, rows, others)
        return _Pairs(readings, meetings, *self._draws_and_names(rows, others, 0))

    def invented(self, share: float) -> _Pairs:
        """Made-up housemates, since a file of mothers has none and its babies are."""
        order, layout = self._sketches.order, self._layout
        chosen = fractions(self._sketches.content[order], 4) < share
        rows, donors = order[chosen], np.roll(order, 1)[chosen]
        readings, meetings = self._altered(rows, rows, (self._own, donors))
        # An honest unit must not take them for one person, so they differ plainly.
        meetings *= layout.are_plain_housemates(layout.levels(readings))
        draws, names = self._draws_and_names(rows, rows, 0)
        return _Pairs(readings, meetings, draws | _UPPER_BANDS, names)

    def moved(self, rows: Ints, others: Ints, replace: bool = False) -> Iterator[_Pairs]:
        """The other file may be of another time. One takes a near or far neighbour's address."""
        address = [block for block in self._layout.blocks if block.field.address]
        if not len(rows):
            return
        by_place = self._by_place(address)
        place_of = np.zeros(len(self._sketches.slots), np.int64)
        place_of[by_place] = np.arange(len(by_place))
        for move in range(1, 1 + _MOVES):
            draws, names = self._draws_and_names(rows, others, move)
            doors = (len(by_place) ** fractions(draws, 5)).astype(np.int64) + 1
            donors = by_place[(place_of[others] + (-1) ** move * doors) % len(by_place)]
            somebody = self._own * replace, self._anybody(draws)
            readings, meetings = self._altered(rows, others, (address, donors), somebody)
            # Keys with less in them have more holders, who take some.
            meetings = (meetings * fractions(draws, 6) + fractions(draws, 7)).astype(np.int64)
            yield _Pairs(readings, meetings, draws, names)

    def replaced(self, rows: Ints, others: Ints) -> Iterator[_Pairs]:
        """Housemates who are both in both files meet under few keys, and only through a typo."""
        for copy in range(1 + _MOVES, 1 + _MOVES + _STAND_INS):
            draws, names = self._draws_and_names(rows, others, copy)
            readings, meetings = self._altered(rows, others, (self._own, self._anybody(draws)))
            few = (_FEW_KEYS ** fractions(draws, 6)).astype(np.int64)
            in_upper_bands = _UPPER_BANDS if copy > 1 + _MOVES else np.uint64(0)
            yield _Pairs(readings, np.minimum(meetings, few), draws | in_upper_bands, names)

    def _anybody(self, draws: Words) -> Ints:
        order = self._sketches.order
        rows: Ints = order[np.searchsorted(self._sketches.content[order], draws) - 1]
        return rows

    def _by_place(self, address: list[Block]) -> Ints:
        """The rows, in an order that keeps neighbours together."""
        columns = [block.start + WHOLE for block in address if block.role == "area"]
        for block in address:
            if block.form is Form.PLACE:
                columns = [*range(block.start + DETAIL + 1, block.stop, 2)]
        order = self._sketches.order
        return order[np.lexsort(self._sketches.slots[:, columns][order].T)] if columns else order

    def _altered(
        self, rows: Ints, others: Ints, *changes: tuple[list[Block], Ints]
    ) -> tuple[Filters, Ints]:
        """The readings and shared keys of pairs, where the other has some fields of donors."""
        layout, slots = self._layout, self._sketches.slots
        readings = np.empty((len(rows), len(layout.spans)), np.uint8)
        meetings = np.zeros(len(rows), np.int64)
        for start in range(0, len(rows), _BATCH):
            batch = slice(start, start + _BATCH)
            one, other = slots[rows[batch]], slots[others[batch]]
            for blocks, donors in changes:
                for block in blocks:
                    span = slice(block.start, block.stop)
                    other[:, span] = slots[donors[batch], span]
            agrees = np.ascontiguousarray(((one == other) & (one != ABSENT)).T)
            for columns in self._shapes.columns:
                meetings[batch] += agrees[columns].all(axis=0)
            pairs = np.arange(len(one))
            readings[batch] = layout.readings_within(
                np.vstack([one, other]), pairs, pairs + len(one)
            )
        return readings, meetings

    def _draws_and_names(self, rows: Ints, others: Ints, copy: int) -> tuple[Words, Words]:
        content, person = self._sketches.content, self._sketches.person.astype(np.int64)
        draws = mixed(mixed(content[rows] + np.uint64(copy)) + content[others])
        return draws, (copy << 56 | person[rows] << 28 | person[others]).view(np.uint64)
