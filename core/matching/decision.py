"""From scored pairs to links: apply what is known, match one to one, and sum up."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.compare.pairs import Pairs
from nearlink.core.matching.judged import NEAR_MISSES, Judged
from nearlink.core.matching.known import Known
from nearlink.core.matching.one_to_one import greedy, optimal
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.summary import Comparison
from nearlink.core.model.assessment import Assessment, Doubt, Evidence

_BINS = 50


class Scored(Protocol):
    """The candidates between two sets of people, and the model that was fitted to them."""

    @property
    def ranked(self) -> Pairs: ...
    @property
    def people(self) -> tuple[int, int]: ...
    @property
    def measure(self) -> str: ...
    @property
    def threshold(self) -> float: ...
    @property
    def margin(self) -> float:
        """How much higher a score is when it is clearly better."""

    @property
    def blocking_loss(self) -> float | None: ...
    @property
    def identifiers_unrelated(self) -> bool: ...
    def shown(self, scores: Floats) -> Floats:
        """As users see them, from 0 to 1."""

    def score_of(self, shown: float) -> float: ...
    def complete(self, links: Pairs, threshold: float) -> Pairs:
        """From the greedy links of the candidates, those of all pairs."""

    def with_decisions(self, same: Pairs, different: Pairs, standing: Pairs) -> "Scored": ...
    def sure(self, links: Pairs) -> Mask: ...
    def evidence(self, pairs: Pairs) -> Evidence: ...
    def assess(self, links: Pairs, threshold: float) -> Assessment: ...


@dataclass(frozen=True, repr=False)
class Decision:
    links: Pairs
    """Best first, with the scores that users see."""
    sure: Mask
    judged: Judged
    comparison: Comparison


def decide(found: Scored, scoring: Scoring, sides: tuple[int, int], known: Known) -> Decision:
    same, different = known.decided(sides)
    if known:
        found = found.with_decisions(same, different, known.standing(sides))
    ranked, given = found.ranked, scoring.threshold
    threshold = found.threshold if given is None else found.score_of(given)
    taken = greedy(ranked)
    if known:
        leaning = known.leaning(ranked, sides, threshold, found.margin)
        leaning.scores[np.isin(ranked.codes(), same.codes())] = ranked.scores.max(initial=0) + 1e3
        chosen = _solve(leaning.ranked(), threshold, scoring)
        links = ranked.take(np.isin(ranked.codes(), chosen.codes()))
    elif scoring.solver == "optimal":
        links = _solve(ranked, threshold, scoring)
    else:
        links = found.complete(ranked.take(taken & (ranked.scores >= threshold)), threshold)

    said = found.assess(links, threshold)
    best = found.shown(ranked.scores[taken])
    runners_up = found.shown(ranked.scores[_runners_up(ranked, taken)])
    edges, automatic = np.linspace(0, 1, _BINS + 1), float(found.shown(np.array(found.threshold)))
    comparison = Comparison(
        sides=sides,
        measure=found.measure,
        threshold=automatic if given is None else given,
        automatic=given is None,
        links=len(links.rows),
        close_calls=_close_calls(found, links, threshold),
        estimated_precision=said.precision.likely if said.precision else None,
        estimated_recall=said.recall.likely if said.recall else None,
        estimated_blocking_loss=found.blocking_loss,
        bin_edges=edges.tolist(),
        best_counts=np.histogram(best, edges)[0].tolist(),
        runner_up_counts=np.histogram(runners_up, edges)[0].tolist(),
        precision_range=said.precision.range if said.precision else None,
        recall_range=said.recall.range if said.recall else None,
        shared_range=(int(said.shared.low), min(int(np.ceil(said.shared.high)), *found.people)),
        doubts=said.doubts,
        identifiers_unrelated=found.identifiers_unrelated,
        automatic_threshold=None if Doubt.UNSEEN_SCORES in said.doubts else automatic,
        learnt=said.learnt,
    )
    listed = links.joined(_near_misses(ranked, links))
    decided, linked = (
        np.isin(listed.codes(), same.codes()),
        np.arange(len(listed.rows)) < len(links.rows),
    )
    return Decision(
        links._replace(scores=found.shown(links.scores)),
        found.sure(links) | decided[linked],
        Judged.of(listed, sides, found.evidence(listed), linked, decided),
        comparison,
    )


def _solve(ranked: Pairs, threshold: float, scoring: Scoring) -> Pairs:
    passing = ranked.take(ranked.scores >= threshold)
    return (
        optimal(passing, threshold)
        if scoring.solver == "optimal"
        else passing.take(greedy(passing))
    )


def _near_misses(ranked: Pairs, links: Pairs) -> Pairs:
    """The best pairs that were not linked, but for those whose people both have another link."""
    free = ~np.isin(ranked.rows, links.rows) | ~np.isin(ranked.columns, links.columns)
    return ranked.take(np.flatnonzero(free)[:NEAR_MISSES])


def _close_calls(found: Scored, links: Pairs, threshold: float) -> int:
    """Links that barely beat the threshold, or another candidate of either record."""
    rivals = found.ranked.take(~found.ranked.among(links))
    to_beat = np.maximum(threshold, rivals.best_beside(links, found.people))
    return int(np.count_nonzero(links.scores < to_beat + found.margin / 2))


def _runners_up(ranked: Pairs, taken: Mask) -> Ints:
    """Each record's best candidate that it was not matched with."""
    passed_over = np.flatnonzero(~taken)
    first = np.full(ranked.rows.max(initial=0) + 1, len(taken))
    np.minimum.at(first, ranked.rows[passed_over], passed_over)
    return first[first < len(taken)]
