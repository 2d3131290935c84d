"""The linkage unit's whole job: CLKs in, groups out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from nearlink.core.base.arrays import Filters, Floats, Ints, Mask
from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.workers import Threads, Workers
from nearlink.core.compare.exhaustive import Search
from nearlink.core.compare.similarity import MEASURES, prepare
from nearlink.core.errors import InputError
from nearlink.core.linkage.candidates import Candidates
from nearlink.core.linkage.decision import decide
from nearlink.core.linkage.groups import build_groups
from nearlink.core.linkage.persons import by_person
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
    """One row a person, best first. One column a data set: their label there, or -1."""
    scores: Floats
    summary: LinkageSummary
    sure: Mask
    """Each group's grade: sure, or else possible."""


def link_filters(
    filters: Sequence[Filters],
    scoring: Scoring,
    schema: Schema | None = None,
    workers: Workers | None = None,
    progress: Progress = silent,
    persons: Sequence[Ints] | None = None,
) -> Linkage:
    """Without a schema the filters are taken for plain CLKs, and scored with Dice.

    `persons` has, for each set, each CLK's label from 0 up. Without it, the label is the row.
    """
    if len({rows.shape[1] for rows in filters}) != 1:
        raise InputError("The CLKs differ in length. Encode every file with the same schema.")
    similarity = scoring.similarity or (schema.similarity if schema else "dice")
    per_field = schema if schema and schema.layout == "fields" else None
    few = len(filters[0]) * len(filters[1]) <= _FEW_PAIRS
    floor = 0.0 if per_field or few else scoring.threshold or 0.0
    wanted = Search(MEASURES[similarity], floor, _PLACES, workers or Threads(), progress)
    sets = [survey(side, wanted) for side in prepare(filters, similarity)]
    measure = "match probability" if per_field else similarity
    labels = [np.asarray(person, np.int32) for person in persons or ()]
    found = {}
    for first, second in combinations(range(len(sets)), 2):
        pairs = find_candidates(sets[first], sets[second], wanted, scoring, per_field, measure)
        if labels and not all(map(_is_the_row, (labels[first], labels[second]))):
            pairs = replace(pairs, persons=(labels[first], labels[second]))
        found[first, second] = pairs
    length = schema.output_length if schema else 8 * filters[0].shape[1]
    sizes = [one.side.terms[:, 0] for one in sets]
    return link_candidates(
        found,
        scoring,
        records=[len(size) for size in sizes],
        blank_records=[int(np.count_nonzero(size == 0)) for size in sizes],
        mean_fill=[float(size.sum() / max(1, np.count_nonzero(size)) / length) for size in sizes],
    )


def link_candidates(
    found: Mapping[tuple[int, int], Candidates],
    scoring: Scoring,
    records: list[int],
    blank_records: list[int],
    mean_fill: list[float],
) -> Linkage:
    """`found` has each two data sets. The counts, one a set, are only passed to the summary."""
    links, comparisons = {}, []
    for sides, candidates in found.items():
        links[sides], comparison = decide(by_person(candidates), scoring, sides)
        comparisons.append(comparison)
    groups, scores = build_groups(links, len(records))
    summary = LinkageSummary(
        records=records,
        blank_records=blank_records,
        mean_fill=mean_fill,
        groups=len(groups),
        comparisons=comparisons,
    )
    bar = max(float(one.shown(np.array(one.scale.sure))) for one in found.values())
    return Linkage(groups, scores, summary, scores >= bar)


def _is_the_row(person: Ints) -> bool:
    return np.array_equal(person, np.arange(len(person)))
