"""The classes of pair, and all that the model assumes before it sees the files.

docs/model.md gives the reason for each number.
"""

from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.model.comparisons import (
    AFTER_ALIKE,
    AFTER_CLOSE,
    AFTER_DIFFERENT,
    CONTEXT_OF,
    CONTEXTS,
    DIFFERENT,
    EQUAL,
    LEVELS,
    MISSING,
    groups_of,
    has_two_levels,
)
from nearlink.core.schema.fields import Role
from nearlink.core.schema.model import Schema

# How many pairs a prior is worth, for levels and for what relatives share.
PRIOR_PAIRS, PRIOR_RELATIVES = 20, 4
COUNT_SPREAD, HOUSEMATES_SPREAD = 1.5, 3
"""Standard deviations of the logarithm of a class's count."""
FIRM_LEVELS, FIRM_COUNTS = 5000, 100
"""Past so many matches a prior grows with them, or any misfit would turn into certainty."""

SAME_VALUE: dict[Role, float] = {
    "given": 0.96,
    "family": 0.96,
    "birth": 0.99,
    "sex": 0.99,
    "generation": 0.99,
    "personal": 0.99,
    "household": 0.7,
    "home": 0.6,
}
"""How often one person's two records mean the same value."""
_SAME_AFTER_A_MOVE = 0.2
HOMES = np.array([[0.6, 0.1, 0.3], [1e-6, 0.5, 0.5]])
"""One home, one area, and neither: for a person or relatives, and for those who only look alike."""
LEAST_AGREEMENT = 0.5
LEAST_CLEAR, CLEAR_ODDS = 0.25, 10
"""This share of the matches stand clear, by about these odds."""
_TYPING = np.array([0, 0, 0.005, 0.015, 0.03, 0.06, 0.07, 0.82])
"""The levels of one value that is written twice."""
_UNEQUAL = np.array([0, 0.85, 0.11, 0.029, 0.008, 0.002, 0.001, 0])
"""The levels of two values."""
_EQUAL_BY_CHANCE: dict[Role, float] = {
    "given": 3e-3,
    "family": 1e-3,
    "birth": 1e-4,
    "sex": 0.5,
    "generation": 0.5,
    "personal": 1e-7,
    "household": 1e-5,
    "home": 1e-4,
}
ALIKE_IN_A_FAMILY = 0.02
"""Twins get names that rhyme, and numbers in a row."""
MOST_TOGETHER = 3.0
"""Disagreements, or coincidences, come together up to so much more often than independence says."""
REPEATED = 0.01
"""How many further rows of its person a linked record meets."""
ODDS_MAY_BE_OFF = 2.0
UNSEEN_AT_MOST, UNSEEN_BEYOND_PATCHY, OFTEN_PATCHY = 0.003, 3, 0.015
"""Matches that no search finds: a share of all, and so many for each doubtful one with gaps,
once those are this share of the matches.
"""

_RARE, _IN_A_FAMILY = 0.002, 0.007


class PairClass(NamedTuple):
    name: str
    shares: dict[Role, float]
    """The chance that the two have one value for a role."""
    related: bool = False
    per_person: float = _RARE
    per_family_pair: float = 0
    """Its expected count, by the smaller file's people and by housemates of one surname."""
    needs: Role | None = None
    """With no field of this role, it would be one person by another name, and is left out."""
    counted_by: tuple[Role, ...] = ()
    """With no field of these roles, the files cannot count it, so it is as many as expected."""


_AT_HOME: dict[Role, float] = {"home": 1, "household": 0.5, "personal": 0.01}
_NAMES: dict[Role, float] = {"given": 1, "family": 1, "sex": 1}
ONE_PERSON, HOUSEMATES = 0, 1
CLASSES = (
    PairClass("one person", dict.fromkeys(SAME_VALUE, 1)),
    PairClass("housemates", _AT_HOME | {"family": 0.7}, related=True, per_person=0.2),
    PairClass(
        "twins",
        _AT_HOME | {"family": 0.9, "birth": 1, "sex": 0.25},
        related=True,
        per_family_pair=_IN_A_FAMILY,
        counted_by=("sex", "personal"),
    ),
    PairClass(
        "parent and child of one name",
        _AT_HOME | _NAMES,
        related=True,
        per_family_pair=_IN_A_FAMILY,
        counted_by=("birth", "generation", "personal"),
    ),
    PairClass("namesakes", _NAMES | {"home": 0.5}, needs="birth"),
    PairClass("born on one day", {"birth": 1, "home": 0.5}, needs="family"),
    PairClass("alike but for an identifier", _NAMES | {"birth": 1}, needs="personal"),
)


def level_shares(counts: Floats) -> Floats:
    """Along the last axis, among the pairs that have the field. A missing one is no evidence."""
    shares: Floats = counts / counts[..., DIFFERENT:].sum(axis=-1, keepdims=True)
    shares[..., MISSING] = 1
    return shares


def from_random_pairs(schema: Schema, counts: Ints) -> tuple[Floats, Floats, Floats]:
    """u alone, u after each history, and the prior for m: a value is kept or replaced."""
    alone = np.ones((len(counts), LEVELS))
    u, m = np.ones((2, len(counts), CONTEXTS, LEVELS))
    only = np.eye(LEVELS)
    for role, fields in groups_of(schema):
        same = np.full((CONTEXTS, 1), SAME_VALUE[role])
        if role == "home":
            same[[AFTER_DIFFERENT, AFTER_ALIKE]] = _SAME_AFTER_A_MOVE
        for at in fields:
            typing, unequal, equal = _TYPING, _UNEQUAL, _EQUAL_BY_CHANCE[role]
            if has_two_levels(schema.fields[at]):
                typing, unequal, equal = only[EQUAL], only[DIFFERENT], _EQUAL_BY_CHANCE["sex"]
            usual = alone[at] = _sampled(
                counts[at].sum(axis=0), (1 - equal) * unequal + equal * only[EQUAL]
            )
            for context in range(CONTEXTS):
                # Until the sample shows otherwise, a field repeats one that it follows.
                repeats = same[context] * (
                    context >= AFTER_CLOSE and role not in ("given", "family")
                )
                prior = repeats * typing + (1 - repeats) * usual
                u[at, context] = _sampled(counts[at, context == CONTEXT_OF].sum(axis=0), prior)
            m[at] = same * typing + (1 - same) * (usual if role == "sex" else u[at])
    m[..., MISSING] = 1
    return (
        np.maximum(alone, 1e-12),
        np.maximum(_sampled(counts, u[:, CONTEXT_OF]), 1e-12),
        np.maximum(m, 1e-12),
    )


def _sampled(counts: Ints, prior: Floats) -> Floats:
    """A level too rare for the sample to show keeps its prior."""
    floor = np.minimum(prior, 1 / (counts[..., DIFFERENT:].sum(axis=-1, keepdims=True) + 1))
    return np.asarray(np.maximum(level_shares(counts + PRIOR_PAIRS * prior), floor))
