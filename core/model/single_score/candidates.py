"""What a search of two sets of CLKs found."""

from collections.abc import Callable
from dataclasses import dataclass, field

from nearlink.core.base.arrays import Ints
from nearlink.core.compare.pairs import Pairs

_SURE = 0.85


@dataclass(frozen=True)
class Within:
    """The best-scoring pairs inside one file."""

    pairs: Pairs
    looked_at: int
    records: int
    """Those that are not blank."""
    alike: Pairs = field(default_factory=Pairs.none)
    """The pairs left out of `pairs` for scoring as one person would: duplicates or namesakes."""


@dataclass(frozen=True)
class Scale:
    non_match: float
    """What two unrelated records score."""
    sure: float
    """From here up a pair is one person, so a runner-up is a duplicate and not a non-match."""

    @classmethod
    def of_similarity(cls, non_match: float) -> "Scale":
        return cls(non_match, non_match + _SURE * (1 - non_match))


def _as_they_are(links: Pairs, threshold: float) -> Pairs:
    return links


@dataclass(frozen=True)
class Candidates:
    ranked: Pairs
    sizes: tuple[int, int]
    """Rows in each data set, blank ones too."""
    within: tuple[Within, Within]
    scale: Scale
    measure: str
    floor: float = 0.0
    """Lower scores were not looked at."""
    blocking_loss: float | None = None
    complete: Callable[[Pairs, float], Pairs] = _as_they_are
    """From the greedy links of these pairs at a threshold, those of all pairs."""
    persons: tuple[Ints, Ints] | None = None
    """Each row's person. None where rows are people."""
    strong: Pairs = field(default_factory=Pairs.none)
    """The pairs whose own evidence is enough for a sure link."""
    ruled_out: Pairs = field(default_factory=Pairs.none)
    """Pairs alike enough to link, but for signs of two people, which a mistake can also give."""
    identifiers_unrelated: bool = False
    """The two files' identifiers were found to be of different kinds, and were not used."""
