"""A custodian's survey: how the fields of its own different people agree, in counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask, distinct
from nearlink.core.model.comparisons import (
    ALIKE,
    DIFFERENT,
    EQUAL,
    FAINT,
    HISTORIES,
    LEVELS,
    MISSING,
    SLIGHT,
    count_levels,
)
from nearlink.core.sealed.layout import OWN_ROLES, Form, Layout

_FEWEST_ROWS = 20
"""A survey of fewer would describe single people, so it is sent empty."""
_FEWEST_PAIRS, _PAIRS_A_ROW, _MOST_PAIRS = 30_000, 20, 1_000_000
_EQUAL_TO_DIFFERENT, _EQUAL_TO_NEAR = 3, 50
_ODDS_OF_A_REPEAT = 1000
"""High, since each pair of two people that is left out makes agreement seem rarer than it is."""
# Shares of the levels, for a guess that needs no fit.
_WRITTEN_TWICE = np.array([0, 0, 0.005, 0.015, 0.03, 0.06, 0.07, 0.77])
_TWO_VALUES = np.array([0, 0.85, 0.11, 0.03, 0.007, 0.002, 0.0005, 0.0005])
_TWO_CATEGORIES = np.array([0, 0.5, 0, 0, 0, 0, 0, 0.5])
_REPLACED, _PRIOR_PAIRS = 0.05, 20


class Survey(NamedTuple):
    counts: Ints
    """[field, history, level]"""
    blank: int = 0
    """People of whom too little is known to compare them."""

    def to_bytes(self) -> bytes:
        return np.append(self.counts, self.blank).astype("<u4").tobytes()

    @classmethod
    def empty(cls, layout: Layout) -> "Survey":
        return cls(np.zeros(survey_shape(layout), np.int64))

    @classmethod
    def parse(cls, content: bytes | memoryview, layout: Layout) -> "Survey":
        numbers = np.frombuffer(content, "<u4").astype(np.int64)
        return cls(numbers[:-1].reshape(survey_shape(layout)), int(numbers[-1]))

    def could_be_of(self, rows: int) -> bool:
        totals = self.counts.sum(axis=(1, 2))
        return bool(totals.min() == totals.max() <= pairs_to_survey(rows) and self.blank <= rows)


def between_files(surveys: Sequence[Survey], layout: Layout) -> Ints:
    """The counts to expect of pairs that have a row in each file.

    Where one file is all Sr and the other all Jr, neither survey shows that two people can differ.
    Nor does a clean file show that a common value can be mistyped, as it is in some decoys.
    """
    counts: Ints = np.sum([survey.counts for survey in surveys], axis=0)
    for block, own in zip(layout.blocks, counts, strict=True):
        if block.form is Form.CATEGORY and not block.field.address:
            own[:, DIFFERENT] = np.maximum(own[:, DIFFERENT], own[:, EQUAL] // _EQUAL_TO_DIFFERENT)
        elif block.form in (Form.TEXT, Form.PLACE):
            near = own[:, SLIGHT:EQUAL]
            near[:] = np.maximum(near, own[:, EQUAL:] // _EQUAL_TO_NEAR)
    return counts


def survey_shape(layout: Layout) -> tuple[int, int, int]:
    return len(layout.blocks), HISTORIES, LEVELS


def pairs_to_survey(rows: int) -> int:
    """The most that the counts of one field may come to."""
    wanted = int(np.clip(_PAIRS_A_ROW * rows, _FEWEST_PAIRS, _MOST_PAIRS))
    return min(wanted, rows * (rows - 1) // 2) * (rows >= _FEWEST_ROWS)


def take_survey(slots: np.ndarray, person: Ints, order: Ints, layout: Layout) -> Survey:
    """Each row of `order` is paired with those far from it there, since copies are near."""
    rounds, first = np.divmod(np.arange(pairs_to_survey(len(order))), max(1, len(order)))
    rows, others = order[first], order[(first + len(order) // 2 - rounds) % max(1, len(order))]
    apart = person[rows] != person[others]
    levels = layout.levels(layout.readings_within(slots, rows[apart], others[apart]))
    # Repeats that nobody declared are not different people.
    counts = count_levels(layout.schema, levels)
    repeats = seem_one_person(levels, counts, layout, _ODDS_OF_A_REPEAT * len(order))
    blank = len(distinct(person)) - len(distinct(person[order]))
    return Survey(count_levels(layout.schema, levels[:, ~repeats]), blank)


def seem_one_person(levels: Ints, survey: Ints, layout: Layout, against: int) -> Mask:
    """Whether the evidence beats these odds, by a rough guess. Housemates never do."""
    own, shared, address = np.zeros((3, levels.shape[1]), np.float32)
    for block, counts, row in zip(layout.blocks, survey.sum(axis=1), levels, strict=True):
        weights = _weights(counts, block.form is Form.CATEGORY)[row]
        if block.field.address:
            address = np.maximum(address, weights)
        elif block.role in OWN_ROLES:
            own += weights
        else:
            shared += weights
    likely: Mask = own + shared + address > np.log(max(2, against))
    likely &= ~_differ_twice(levels, layout)
    return likely & (own > 0) if any(b.role in OWN_ROLES for b in layout.blocks) else likely


def _differ_twice(levels: Ints, layout: Layout) -> Mask:
    """In the given name or birth and in something else, as namesakes and most twins do."""
    roles = np.array([block.role for block in layout.blocks])
    best = {
        role: levels[roles == role].max(axis=0, initial=MISSING)
        for role in ("given", "birth", "sex", "family", "home", "personal")
    }
    differs = {role: (level > MISSING) & (level <= FAINT) for role, level in best.items()}
    differs["home"] = (best["home"] > MISSING) & (best["home"] <= ALIKE)
    twice: Mask = (differs["given"] | differs["birth"]) & (sum(differs.values()) >= 2)
    twice &= best["personal"] < EQUAL
    return twice


def _weights(counts: Ints, is_category: bool) -> Floats:
    chance = _TWO_CATEGORIES if is_category else _TWO_VALUES
    u = (counts + _PRIOR_PAIRS * chance) / (counts[DIFFERENT:].sum() + _PRIOR_PAIRS)
    weights = np.log(_REPLACED + _WRITTEN_TWICE / np.maximum(u, 1e-9))
    weights[MISSING] = 0
    return np.asarray(weights, np.float32)
