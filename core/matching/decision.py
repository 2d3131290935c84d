"""From candidates to links: choose a threshold, match one to one, and sum up."""

import numpy as np

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.matching.candidates import Candidates
from nearlink.core.matching.estimates import estimate
from nearlink.core.matching.one_to_one import greedy, optimal
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.summary import Comparison, Doubt
from nearlink.core.matching.threshold import ErrorCurve

_CLOSE_CALL = 0.05
_BINS = 50


def decide(found: Candidates, scoring: Scoring, sides: tuple[int, int]) -> tuple[Pairs, Comparison]:
    ranked, given = found.ranked, scoring.threshold
    taken = greedy(ranked)
    curve = error_curve(found, taken)
    threshold = automatic = curve.best_threshold()
    if given is not None:
        threshold = _log_odds(given) if found.in_log_odds else given
    passing = ranked.scores >= threshold
    if scoring.solver == "optimal":
        links = optimal(ranked.take(passing), threshold)
    else:
        links = found.complete(ranked.take(taken & passing), threshold)
    precision, recall, doubts = estimate(
        curve, links.scores, threshold, automatic, _kept_apart(found.ruled_out, links)
    )
    best = found.shown(ranked.scores[taken])
    runners_up = found.shown(ranked.scores[_runners_up(ranked, taken)])
    edges = np.linspace(0, 1, _BINS + 1)
    unseen = Doubt.UNSEEN_SCORES in doubts
    comparison = Comparison(
        sides=sides,
        measure=found.measure,
        threshold=float(found.shown(np.array(threshold))) if given is None else given,
        automatic=given is None,
        links=len(links.rows),
        close_calls=_close_calls(found, links, threshold),
        estimated_precision=precision.likely if precision else None,
        estimated_recall=recall.likely if recall else None,
        estimated_blocking_loss=found.blocking_loss,
        bin_edges=edges.tolist(),
        best_counts=np.histogram(best, edges)[0].tolist(),
        runner_up_counts=np.histogram(runners_up, edges)[0].tolist(),
        precision_range=precision.range if precision else None,
        recall_range=recall.range if recall else None,
        doubts=doubts,
        identifiers_unrelated=found.identifiers_unrelated,
        automatic_threshold=None if unseen else float(found.shown(np.array(automatic))),
    )
    return links._replace(scores=found.shown(links.scores)), comparison


def error_curve(found: Candidates, taken: Mask) -> ErrorCurve:
    return ErrorCurve(found, taken)


def _kept_apart(ruled_out: Pairs, links: Pairs) -> int:
    """How many more links there would be, had no pair been ruled out."""
    free = ruled_out.take(
        ~np.isin(ruled_out.rows, links.rows) & ~np.isin(ruled_out.columns, links.columns)
    )
    return min(len(np.unique(free.rows)), len(np.unique(free.columns)))


def _close_calls(found: Candidates, links: Pairs, threshold: float) -> int:
    """Links that barely beat the threshold, or another candidate of either record."""
    partners = np.full(found.sizes[0], -1)
    partners[links.rows] = links.columns
    rivals = found.ranked.take(partners[found.ranked.rows] != found.ranked.columns)
    to_beat = np.full(len(links.rows), threshold)
    for size, ends, own in zip(found.sizes, rivals[:2], links[:2], strict=True):
        best_rival = np.full(size, -np.inf)
        np.maximum.at(best_rival, ends, rivals.scores)
        to_beat = np.maximum(to_beat, best_rival[own])
    margin = _CLOSE_CALL * (found.scale.sure - found.scale.stranger)
    return int(np.count_nonzero(links.scores < to_beat + margin))


def _runners_up(ranked: Pairs, taken: Mask) -> Ints:
    """Each record's best candidate that it was not matched with."""
    passed_over = np.flatnonzero(~taken)
    return passed_over[np.unique(ranked.rows[passed_over], return_index=True)[1]]


def _log_odds(probability: float) -> float:
    inside = min(max(probability, 1e-15), 1 - 1e-15)
    return float(np.log(inside / (1 - inside)))
