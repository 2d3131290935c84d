"""One custodian's rows, as the linkage unit holds them."""

from dataclasses import dataclass, field, replace

import numpy as np

from nearlink.core.base.arrays import Ints, Words
from nearlink.core.base.progress import silent
from nearlink.core.compare.exhaustive import Search, compare_all, sample_rows
from nearlink.core.compare.pairs import Pairs
from nearlink.core.compare.similarity import Side
from nearlink.core.compare.tags import FieldTags
from nearlink.core.model.single_score.candidates import Within

_WITHIN_PAIRS, _FEWEST_WITHIN_RECORDS = 100_000_000, 4000


@dataclass(frozen=True, repr=False)
class DataSet:
    side: Side
    """What the search compares."""
    words: Words
    """The filters as they were sent."""
    person: Ints
    within: Within
    tags: list[FieldTags] = field(default_factory=list)

    @property
    def has_variants(self) -> bool:
        return not np.array_equal(self.person, np.arange(len(self.person)))


def survey(side: Side, wanted: Search, person: Ints) -> Within:
    """Compare a sample of a file with the rest of it, to see what non-matches score."""
    records = int(np.count_nonzero(side.terms[:, 2]))
    rows = sample_rows(side, max(_FEWEST_WITHIN_RECORDS, _WITHIN_PAIRS // max(1, records)))
    own_rows = int(np.bincount(person).max(initial=1))
    and_itself = replace(
        wanted, places=wanted.places + min(own_rows, wanted.places), progress=silent
    )
    pairs = compare_all(side.take(rows), side, and_itself).pairs()
    pairs = Pairs(rows[pairs.rows], pairs.columns, pairs.scores)
    others = pairs.take(person[pairs.rows] != person[pairs.columns])
    return Within(others, len(rows) * max(0, records - 1), records)
