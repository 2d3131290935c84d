"""What a custodian tells the linkage unit of the strangers inside its own file: counts alone.

Under the CLK protocol the linkage unit measures this itself. It shows how high chance and
relatives score, which the threshold and the weights need, without opening any such pair.
"""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from nearlink.core.base.arrays import Filters, Floats, Ints, whole_rows
from nearlink.core.base.workers import Threads
from nearlink.core.compare.exhaustive import Search
from nearlink.core.compare.fieldwise import FieldFilters, field_similarities
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.compare.similarity import CENTRED, prepare
from nearlink.core.matching.candidates import Scale
from nearlink.core.matching.data_set import survey
from nearlink.core.matching.field_weights import Patterns
from nearlink.core.matching.weighing import random_pairs
from nearlink.core.schema.model import Schema
from nearlink.core.sealed.products import paired_products
from nearlink.core.sealed.sizes import BINS, ONE
from nearlink.core.sealed.tally import EDGES, bin_of
from nearlink.core.sealed.vectors import score_vectors

SCALE = Scale.of_similarity(stranger=0.0)
_PLACES = 8
_RANDOM_PAIRS = 200_000
_MOST_PAIRS = 1_000_000
_MOST_PATTERN_BYTES = 1_000_000
_Count = Annotated[int, Meta(ge=0, le=2**62)]


class PatternCounts(msgspec.Struct, frozen=True):
    """Each distinct pattern of agreement, a byte a field, and how many pairs have it."""

    levels: bytes = b""
    counts: list[_Count] = []

    @classmethod
    def of(cls, patterns: Patterns) -> "PatternCounts":
        distinct, counts = np.unique(whole_rows(patterns.levels.T), return_counts=True)
        room = _MOST_PATTERN_BYTES // (len(patterns.levels) + 4)
        kept = np.argsort(-counts, kind="stable")[:room]
        return cls(distinct[kept].tobytes(), counts[kept].tolist())

    def patterns(self, fields: int) -> Patterns:
        distinct = np.frombuffer(self.levels, np.uint8).reshape(len(self.counts), fields)
        levels = np.ascontiguousarray(np.repeat(distinct, np.array(self.counts, int), axis=0).T)
        return Patterns(levels, np.zeros(levels.shape, np.float32))


class Survey(msgspec.Struct, frozen=True, kw_only=True):
    records: _Count
    """People whose CLK is not blank."""
    blank_rows: _Count
    mean_fill: Annotated[float, Meta(ge=0, le=1)]
    looked_at: _Count
    counts: Annotated[list[_Count], Meta(min_length=BINS, max_length=BINS)]
    """The histogram of the best of those pairs."""
    best: PatternCounts = PatternCounts()
    alike: PatternCounts = PatternCounts()
    random: PatternCounts = PatternCounts()

    def scores(self) -> Floats:
        """The middle of each pair's bin, best first."""
        middles = np.minimum(1, EDGES + (EDGES[1] - EDGES[0]) / 2)
        return np.repeat(middles, self.counts)[::-1]

    def fits(self, schema: Schema) -> bool:
        top = Patterns.of(np.ones((1, 1))).levels.max()
        return sum(self.counts) <= _MOST_PAIRS and all(
            len(some.levels) == len(some.counts) * len(schema.clk_fields)
            and sum(some.counts) <= _MOST_PAIRS
            and max(some.levels, default=0) <= top
            for some in (self.best, self.alike, self.random)
        )


def survey_of(filters: Filters, schema: Schema, person: Ints | None = None) -> Survey:
    """`person` labels the rows. Someone's own variants are no strangers, so one stands for all."""
    blank_rows = int(np.count_nonzero(~filters.any(axis=1)))
    if person is not None:
        filters = filters[np.sort(np.unique(person, return_index=True)[1])]
    (side,) = prepare([filters], "centred")
    within = survey(side, Search(CENTRED, 0.0, _PLACES, Threads())).within
    counts = Survey(
        records=within.records,
        blank_rows=blank_rows,
        mean_fill=float(side.terms[:, 0].sum() / max(1, within.records) / schema.output_length),
        looked_at=within.looked_at,
        counts=np.bincount(bin_of(within.pairs.scores), minlength=BINS).tolist(),
    )
    if schema.layout != "fields" or not within.records:
        return counts
    fields = FieldFilters(side.words, schema)

    def counted(pairs: Pairs) -> PatternCounts:
        rows, columns, _ = pairs.take(pairs.rows != pairs.columns)
        return PatternCounts.of(
            Patterns.of(field_similarities(fields, rows, fields, columns, schema))
        )

    alike = within.pairs.scores >= SCALE.sure
    scores = paired_products(score_vectors(filters, schema), *within.pairs[:2]) / ONE
    return msgspec.structs.replace(
        counts,
        counts=np.bincount(bin_of(scores), minlength=BINS).tolist(),
        best=counted(within.pairs.take(~alike)),
        alike=counted(within.pairs.take(alike)),
        random=counted(random_pairs((len(filters), len(filters))).take(slice(_RANDOM_PAIRS))),
    )
