"""The links and the near misses with their evidence, in the order in which to review them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.compare.pairs import Pairs
from nearlink.core.model.assessment import Evidence

NEAR_MISSES = 10_000


@dataclass(frozen=True, repr=False)
class Judged:
    """One entry a pair. Those likeliest to be wrong are first, and the decided ones last."""

    pairs: Ints
    """Rows of a set, a person, a set and a person."""
    probability: Floats
    linked: Mask
    decided: Mask
    wrong: Floats
    """The chance that linking it, or not, was a mistake."""
    evidence: dict[str, Floats]
    """Terms that add up to the log odds. A single CLK has none."""
    levels: dict[str, Ints]

    @classmethod
    def of(
        cls, pairs: Pairs, sides: tuple[int, int], evidence: Evidence, linked: Mask, decided: Mask
    ) -> "Judged":
        columns = np.broadcast_arrays(sides[0], pairs.rows, sides[1], pairs.columns)
        doubt = 1 - (evidence.probability + evidence.least_probability) / 2
        return cls(
            np.column_stack(columns).astype(np.int32),
            evidence.probability,
            linked,
            decided,
            np.where(linked, doubt, evidence.probability),
            {name: terms.astype(np.float32) for name, terms in evidence.weights.items()},
            evidence.levels,
        )

    @classmethod
    def in_order(cls, parts: Sequence["Judged"]) -> "Judged":
        decided, wrong = (
            np.concatenate([getattr(p, n) for p in parts]) for n in ("decided", "wrong")
        )
        order = np.lexsort((-wrong, decided))
        return cls(
            np.concatenate([part.pairs for part in parts])[order],
            np.concatenate([part.probability for part in parts])[order],
            np.concatenate([part.linked for part in parts])[order],
            decided[order],
            wrong[order],
            {n: np.concatenate([p.evidence[n] for p in parts])[order] for n in parts[0].evidence},
            {n: np.concatenate([p.levels[n] for p in parts])[order] for n in parts[0].levels},
        )
