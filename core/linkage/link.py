"""The linkage unit's whole job: CLKs in, groups out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from nearlink.core.base.arrays import Filters, Floats, Ints
from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.workers import Threads, Workers
from nearlink.core.compare.exhaustive import Search
from nearlink.core.compare.similarity import MEASURES, prepare
from nearlink.core.errors import InputError
from nearlink.core.linkage.decision import decide
from nearlink.core.linkage.groups import build_groups
from nearlink.core.linkage.scoring import Scoring
from nearlink.core.linkage.search import find_candidates, survey
from nearlink.core.linkage.summary import LinkageSummary
from nearlink.core.schema.model import Schema

_PLACES = 8
# Looking below a given threshold fills in the report, but slows the search.
_FEW_PAIRS = 200_000_000


@dataclass(frozen=True)
class Linkage:
    groups: Ints
    """One row a person, best first. One column a data set: the record's row, or -1."""
    scores: Floats
    summary: LinkageSummary


def link_filters(
    filters: Sequence[Filters],
    scoring: Scoring,
    schema: Schema | None = None,
    workers: Workers | None = None,
    progress: Progress = silent,
) -> Linkage:
    """Without a schema the filters are taken for plain CLKs, and scored with Dice."""
    if len({rows.shape[1] for rows in filters}) != 1:
        raise InputError("The CLKs differ in length. Encode every file with the same schema.")
    similarity = scoring.similarity or (schema.similarity if schema else "dice")
    per_field = schema if schema and schema.layout == "fields" else None
    few = len(filters[0]) * len(filters[1]) <= _FEW_PAIRS
    floor = 0.0 if per_field or few else scoring.threshold or 0.0
    wanted = Search(MEASURES[similarity], floor, _PLACES, workers or Threads(), progress)
    sets = [survey(side, wanted) for side in prepare(filters, similarity)]
    measure = "match probability" if per_field else similarity
    links, comparisons = {}, []
    for first, second in combinations(range(len(sets)), 2):
        found = find_candidates(sets[first], sets[second], wanted, scoring, per_field, measure)
        links[first, second], comparison = decide(found, scoring, (first, second))
        comparisons.append(comparison)
    groups, scores = build_groups(links, len(sets))
    length = schema.output_length if schema else 8 * filters[0].shape[1]
    sizes = [one.side.terms[:, 0] for one in sets]
    summary = LinkageSummary(
        records=[len(size) for size in sizes],
        blank_records=[int(np.count_nonzero(size == 0)) for size in sizes],
        mean_fill=[float(size.sum() / max(1, np.count_nonzero(size)) / length) for size in sizes],
        groups=len(groups),
        comparisons=comparisons,
    )
    return Linkage(groups, scores, summary)
