"""Decoys: envelopes that meet and read like non-matches, and belong to nobody.

B's are made from the custodians' key alone, so A can write partners that give any readings. A
takes those from its own different people. Every draw comes from the rows' contents and the
project's seed, so that decoys come back month after month as real pairs do.
"""

from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Filters, Ints, Mask, Words, places_in_runs, run_starts
from nearlink.core.sealed.addresses import FILLER
from nearlink.core.sealed.keystream import fractions, mixed
from nearlink.core.sealed.layout import ABSENT, FIRST_FIXED, HASHES, OWN_ROLES, Form, Layout
from nearlink.core.sealed.shapes import Shapes
from nearlink.core.sealed.sizes import Sizes
from nearlink.core.sealed.sketches import Sketches
from nearlink.core.sealed.survey import seem_one_person

_MOST_BANDS = 64
_INVENTED_SHARE = 0.25
_THINNED_SHARE = 0.5
_TYPO_SHARE = 0.1


class Decoys(NamedTuple):
    holders: Ints
    """For each of the decoys' addresses: a row of the other two, or `FILLER`."""
    readings: Filters
    """[row, comparison]. Two decoys that meet show what is equal in both."""
    tags: Words
    """Two that meet show the product of theirs."""
    invented: int = 0


def sample_for_decoys(sketches: Sketches, sizes: Sizes) -> Mask:
    """About as many of A's rows as B has."""
    sampled: Mask = fractions(sketches.content, 1) * sizes.a_rows < sizes.b_rows
    return sampled


def decoys_of_b(sketches: Sketches, layout: Layout, sizes: Sizes) -> Decoys:
    """Each band lacks what a share of B's rows lack, or a gap would prove a pair real."""
    bands = _bands(sizes)
    own = [at for at, block in enumerate(layout.blocks) if block.role in OWN_ROLES]
    starts = [layout.blocks[at].start for at in layout.compared[:, 1]]
    present = sketches.slots[:, starts][sketches.order] != ABSENT
    if not len(present):
        present = np.ones((1, len(starts)), bool)
    present = present[np.lexsort((*present.T, present.sum(axis=1) + present[:, own].sum(axis=1)))]
    typical = present[(2 * np.arange(bands) + 1) * len(present) // (2 * bands)]
    holders = np.minimum(np.arange(sizes.decoys) // max(1, sizes.decoys // bands), bands - 1)
    return Decoys(holders, typical * layout.every_slot, np.ones(bands, np.uint64))


def decoys_of_a(
    sketches: Sketches,
    layout: Layout,
    sizes: Sizes,
    shapes: Shapes,
    rivals: list[Words],
    survey: Ints,
) -> Decoys:
    each = [_met(sketches, layout, rivals), _invented(sketches, layout, sizes, shapes)]
    readings, meetings, draws, people = map(np.concatenate, zip(*each, strict=True))
    # A's own repeats would spend the budget among the best pairs.
    meetings *= ~seem_one_person(layout.levels(readings), survey, layout, sizes.a_rows)
    _add_typos(readings, layout, draws)
    # Where the other file has one of the two as well, that one takes about half of their keys.
    halved = (meetings + (fractions(draws, 2) < 0.5)) // 2
    meetings = np.where(fractions(draws, 3) < _THINNED_SHARE, halved, meetings)

    bands = _bands(sizes)
    order = np.flatnonzero(meetings)
    order = order[np.argsort(draws[order])]
    meetings, room = meetings[order], sizes.decoys // bands
    band = (draws[order] / 2.0**64 * bands).astype(np.int64)
    band = np.minimum(band, bands - 1)
    before = run_starts(meetings)
    places = before[:-1] - before[np.searchsorted(band, band)]
    fits = places + meetings <= room
    order, meetings, places = order[fits], meetings[fits], (band * room + places)[fits]
    holders = np.full(sizes.decoys, FILLER)
    holders[np.repeat(places, meetings) + places_in_runs(meetings)] = np.repeat(
        np.arange(len(order)), meetings
    )
    return Decoys(holders, readings[order], people[order], int((order >= len(each[0][0])).sum()))


def _add_typos(readings: Filters, layout: Layout, draws: Words) -> None:
    """If A's file were the only clean one, a relative with a typo would never be a decoy."""
    plain = layout.ungraded(readings)
    for at, block in enumerate(layout.blocks):
        if block.form in (Form.TEXT, Form.PLACE):
            equal = np.flatnonzero(plain[:, at] == layout.all_equal[at])
            chance = fractions(draws[equal], 100 + at) / _TYPO_SHARE
            counts = np.interp(chance[chance < 1], [0, 1], [HASHES // 2, HASHES + 1])
            readings[equal[chance < 1], at] = FIRST_FIXED + counts.astype(np.uint8)


def _bands(sizes: Sizes) -> int:
    """A power of two, each with room for a pair that meets under every key."""
    return min(_MOST_BANDS, 1 << max(0, (sizes.decoys // sizes.shapes).bit_length() - 1))


def _met(
    sketches: Sketches, layout: Layout, rivals: list[Words]
) -> tuple[Filters, Ints, Words, Words]:
    """Each pair's readings, how many keys it met under, a draw, and a name for its two people."""
    pairs, meetings = np.unique(np.concatenate(rivals).view(np.int64), return_counts=True)
    rows, others = pairs >> 32, pairs & 0xFFFFFFFF
    draws = mixed(mixed(sketches.content[rows]) + sketches.content[others])
    people = sketches.person[rows].astype(np.int64) << 32 | sketches.person[others]
    readings = layout.readings_within(sketches.slots, rows, others)
    return readings, meetings, draws, people.view(np.uint64)


def _invented(
    sketches: Sketches, layout: Layout, sizes: Sizes, shapes: Shapes
) -> tuple[Filters, Ints, Words, Words]:
    """The same for made-up housemates, since a file of mothers has none and its babies are."""
    order = sketches.order
    chosen = fractions(sketches.content[order], 4) * sizes.a_rows < _INVENTED_SHARE * sizes.b_rows
    rows, donors = order[chosen], np.roll(order, 1)[chosen]
    own = np.zeros(layout.sketch_bytes, bool)
    for block in layout.blocks:
        own[block.start : block.stop] = block.role in (*OWN_ROLES, "sex", "generation")
    slots = sketches.slots[rows]
    housemates = np.where(own, sketches.slots[donors], slots)
    agrees = np.ascontiguousarray(((slots == housemates) & (slots != ABSENT)).T)
    meetings = np.sum([agrees[columns].all(axis=0) for columns in shapes.columns], axis=0)
    pairs = np.arange(len(rows))
    readings = layout.readings_within(np.vstack([slots, housemates]), pairs, pairs + len(rows))
    people = (sketches.person[rows].astype(np.int64) << 32 | 0xFFFFFFFF).view(np.uint64)
    # An honest unit must not take them for one person, so they differ plainly, and go in the upper
    # bands, where B takes out least.
    meetings *= layout.are_plain_housemates(layout.levels(readings))
    return readings, meetings, mixed(sketches.content[rows]) | np.uint64(1 << 63), people
