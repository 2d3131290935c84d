"""Finding the candidates between two data sets whose CLKs are at hand."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nearlink.core.base.progress import silent
from nearlink.core.compare.blocking import compare_blocked
from nearlink.core.compare.exhaustive import Search, compare_all, sample_rows
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.compare.similarity import Side, score_pairs
from nearlink.core.linkage.candidates import Candidates, Scale, Within
from nearlink.core.linkage.decision import error_curve
from nearlink.core.linkage.duplicates import echoes
from nearlink.core.linkage.one_to_one import finish_greedy, greedy
from nearlink.core.linkage.scoring import Scoring
from nearlink.core.linkage.weighing import weighed
from nearlink.core.schema.model import Schema

BLOCK_ABOVE_PAIRS = 2e10
# Below this many on one side, the sample that tunes the blocking is much of the whole job.
BLOCK_ABOVE_RECORDS = 20_000
_WITHIN_PAIRS, _FEWEST_WITHIN_RECORDS = 100_000_000, 4000


@dataclass(frozen=True)
class DataSet:
    side: Side
    within: Within


def survey(side: Side, wanted: Search) -> DataSet:
    """Compare a sample of a file with the rest of it, to see what strangers score."""
    records = int(np.count_nonzero(side.terms[:, 2]))
    rows = sample_rows(side, max(_FEWEST_WITHIN_RECORDS, _WITHIN_PAIRS // max(1, records)))
    and_itself = replace(wanted, places=wanted.places + 1, progress=silent)
    pairs = compare_all(side.take(rows), side, and_itself).pairs()
    pairs = Pairs(rows[pairs.rows], pairs.columns, pairs.scores)
    others = pairs.take(pairs.rows != pairs.columns)
    return DataSet(side, Within(others, len(rows) * max(0, records - 1), records))


def find_candidates(
    a: DataSet, b: DataSet, wanted: Search, scoring: Scoring, per_field: Schema | None, measure: str
) -> Candidates:
    """`per_field` is the schema of one filter a field."""
    sides, scale = (a.side, b.side), _similarity_scale(a.side, b.side, wanted.measure)
    found = Candidates(
        ranked=Pairs.none(),
        sizes=(len(a.side.words), len(b.side.words)),
        within=(_strangers(a.within, scale), _strangers(b.within, scale)),
        scale=scale,
        measure=measure,
        floor=wanted.floor,
        echoes=partial(echoes, sides=sides, measure=wanted.measure, sure=scale.sure),
    )
    sizes = [own.records for own in found.within]
    large = sizes[0] * sizes[1] > BLOCK_ABOVE_PAIRS and min(sizes) > BLOCK_ABOVE_RECORDS
    if large and not scoring.exhaustive:
        given = None if per_field else scoring.threshold
        lists, loss = compare_blocked(*sides, wanted, partial(_links_worth_finding, found, given))
        found = replace(found, ranked=lists.pairs(), blocking_loss=loss)
    else:
        lists = compare_all(*sides, wanted)
        found = replace(found, ranked=lists.pairs())
        if not per_field:
            return replace(
                found,
                complete=lambda links, at: finish_greedy(links, lists, *sides, wanted.measure, at),
            )
    return weighed(found, sides, per_field) if per_field else found


def _strangers(within: Within, scale: Scale) -> Within:
    alike = within.pairs.scores >= scale.sure
    return replace(within, pairs=within.pairs.take(~alike), alike=within.pairs.take(alike))


def _links_worth_finding(
    found: Candidates, given: float | None, ranked: Pairs
) -> tuple[Pairs, float]:
    """A threshold near zero asks for chance links, which blocking does not chase."""
    taken = greedy(ranked)
    threshold = error_curve(replace(found, ranked=ranked), taken).best_threshold()
    if given is not None:
        threshold = max(given, min(threshold, (found.scale.stranger + 1) / 2))
    return ranked.take(taken), threshold


def _similarity_scale(a: Side, b: Side, measure: int) -> Scale:
    rows, columns = sample_rows(a, 40), sample_rows(b, 40)
    scores = score_pairs(measure, a, rows.repeat(len(columns)), b, np.tile(columns, len(rows)))
    # One record a side, or copies of one, show nothing of strangers.
    strangers = scores[scores < 0.95]
    stranger = max(0.0, float(np.median(strangers))) if len(strangers) > 1 else 0.0
    return Scale.of_similarity(stranger)
