"""The linkage unit's whole job: CLKs in, groups out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from nearlink.core.base.arrays import Filters, Floats, Ints, Mask, as_words, popcounts
from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.workers import Threads, Workers
from nearlink.core.compare.exhaustive import Search
from nearlink.core.compare.fieldwise import for_searching
from nearlink.core.compare.shortlists import PLACES
from nearlink.core.compare.similarity import MEASURES, prepare
from nearlink.core.compare.tags import read_tags
from nearlink.core.errors import InputError
from nearlink.core.matching.data_set import DataSet, survey
from nearlink.core.matching.decision import Scored, decide
from nearlink.core.matching.groups import build_groups, sure_groups
from nearlink.core.matching.judged import Judged
from nearlink.core.matching.known import Known
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.search import find_candidates
from nearlink.core.matching.summary import LinkageSummary
from nearlink.core.schema.model import Schema, Similarity

# Looking below a given threshold fills in the report, but slows the search.
_FEW_PAIRS = 200_000_000
# In a file this large, a mover's old neighbours would fill their shortlist.
_CROWDED = 100_000


@dataclass(frozen=True)
class Linkage:
    groups: Ints
    """One row a person, best first. One column a data set: their label there, or -1."""
    scores: Floats
    summary: LinkageSummary
    sure: Mask
    """Each group's grade: sure, or else possible."""
    judged: Judged


def link_filters(
    filters: Sequence[Filters],
    scoring: Scoring,
    schema: Schema | None = None,
    workers: Workers | None = None,
    progress: Progress = silent,
    persons: Sequence[Ints] | None = None,
    known: Known | None = None,
) -> Linkage:
    """Without a schema the filters are taken for plain CLKs, and scored with Dice.

    `persons` has, for each set, each CLK's label from 0 up. Without it, the label is the row.
    """
    if len({rows.shape[1] for rows in filters}) != 1:
        raise InputError("The CLKs differ in length. Encode every file with the same schema.")
    similarity = scoring.similarity_under(schema)
    per_field = schema if schema and schema.layout == "fields" else None
    few = len(filters[0]) * len(filters[1]) <= _FEW_PAIRS
    floor = 0.0 if per_field or few else scoring.threshold or 0.0
    labels = [np.asarray(person, np.int32) for person in persons or ()]
    # Another person's variants must not fill a shortlist.
    places = PLACES + max(
        (min(PLACES, np.bincount(p).max(initial=1)) // 2 for p in labels[1:]), default=0
    )
    if per_field and not _is_crowded(filters):  # The model ranks them afresh.
        places += PLACES
    wanted = Search(MEASURES[similarity], floor, int(places), workers or Threads(), progress)
    sets = _data_sets(filters, labels, schema, similarity, wanted)
    found = {
        (first, second): find_candidates(
            sets[first], sets[second], wanted, scoring, schema, similarity
        )
        for first, second in combinations(range(len(sets)), 2)
    }
    length = schema.output_length if schema else 8 * filters[0].shape[1]
    sizes = [popcounts(one.words) for one in sets]
    return link_candidates(
        found,
        scoring,
        records=[len(size) for size in sizes],
        blank_records=[int(np.count_nonzero(size == 0)) for size in sizes],
        mean_fill=[float(size.sum() / max(1, np.count_nonzero(size)) / length) for size in sizes],
        known=known,
    )


def link_candidates(
    found: Mapping[tuple[int, int], Scored],
    scoring: Scoring,
    records: list[int],
    blank_records: list[int],
    mean_fill: list[float],
    known: Known | None = None,
) -> Linkage:
    """`found` has each two data sets. The counts, one a set, are only passed to the summary."""
    known = known or Known.nothing()
    decided = {sides: decide(one, scoring, sides, known) for sides, one in found.items()}
    links = {sides: one.links for sides, one in decided.items()}
    sure = {sides: one.links.take(one.sure) for sides, one in decided.items()}
    groups, scores = build_groups(links, len(records), known)
    summary = LinkageSummary(
        records=records,
        blank_records=blank_records,
        mean_fill=mean_fill,
        groups=len(groups),
        comparisons=[one.comparison for one in decided.values()],
    )
    judged = Judged.in_order([one.judged for one in decided.values()])
    return Linkage(groups, scores, summary, sure_groups(groups, sure), judged)


def _is_crowded(filters: Sequence[Filters]) -> bool:
    return max(map(len, filters)) > _CROWDED


def _data_sets(
    rows: Sequence[Filters],
    labels: Sequence[Ints],
    schema: Schema | None,
    similarity: Similarity,
    wanted: Search,
) -> list[DataSet]:
    clks = [some[:, : schema.clk_bytes] for some in rows] if schema else rows
    per_field = schema if schema and schema.layout == "fields" else None
    crowded = _is_crowded(rows)
    searched = [for_searching(some, per_field, crowded) for some in clks] if per_field else clks
    sets = []
    for index, side in enumerate(prepare(searched, similarity)):
        person = labels[index] if labels else np.arange(len(side.words), dtype=np.int32)
        words = as_words(clks[index]) if per_field else side.words
        tags = read_tags(rows[index], schema) if schema else []
        sets.append(DataSet(side, words, person, survey(side, wanted, person), tags))
    return sets
