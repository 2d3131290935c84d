"""What a model says of some links, with no truth to hand."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import msgspec
import numpy as np

from nearlink.core.base.arrays import Floats, Ints

Range = tuple[float, float]
WORTH_SAYING = 0.05
"""A share of the links, or of the matches, that is worth a warning."""
STANDARD_ERRORS = 1.6


class Doubt(StrEnum):
    """Why a range is wide or low."""

    FEW_LINKS = "few_links"
    WEAK_FIELDS = "weak_fields"
    REPEATS = "repeats"
    LOW_THRESHOLD = "low_threshold"
    HIGH_THRESHOLD = "high_threshold"
    HIDDEN_MATCHES = "hidden_matches"
    UNSEEN_SCORES = "unseen_scores"
    UNOPENED = "unopened"
    RULED_OUT = "ruled_out"
    BLANKS = "blanks"


class Bounds(NamedTuple):
    low: float
    likely: float
    high: float

    @classmethod
    def of_shares(cls, low: float, likely: float, high: float) -> "Bounds":
        high = float(np.clip(high, 0, 1))
        low = float(np.clip(low, 0, high))
        return cls(low, float(np.clip(likely, low, high)), high)

    @property
    def range(self) -> Range:
        """Rounded outwards."""
        return float(np.floor(1000 * self.low) / 1000), float(np.ceil(1000 * self.high) / 1000)


def count_noise(expected: float) -> float:
    """How far a count of rare events may stray from what is expected."""
    return float(STANDARD_ERRORS * np.sqrt(expected) + 1)


class Learnt(msgspec.Struct, frozen=True, kw_only=True):
    """What the model of pairs learnt. Run stores keep it."""

    classes: dict[str, float]
    """How many pairs it took for each class."""
    weights: dict[str, dict[str, float]]
    """By field and level, for the field alone: the log of m over u."""
    converged: bool


@dataclass(frozen=True)
class Assessment:
    precision: Bounds | None
    """None with no links."""
    recall: Bounds | None
    """None with no links and no sign of a match."""
    shared: Bounds
    """How many matches there are, linked or not."""
    doubts: list[Doubt]
    learnt: Learnt | None = None


@dataclass(frozen=True, repr=False)
class Evidence:
    """One entry a pair."""

    probability: Floats
    least_probability: Floats
    """If the odds are as far off as the ranges allow."""
    weights: dict[str, Floats] = field(default_factory=dict)
    """Terms that add up to the log odds. A single CLK has none."""
    levels: dict[str, Ints] = field(default_factory=dict)
