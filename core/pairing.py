"""Linking two data sets: find candidates, choose a threshold, match, and sum up."""

from dataclasses import dataclass, replace

import numpy as np

from nearlink.core.arrays import Floats, Ints, Mask
from nearlink.core.compare.blocking import compare_blocked
from nearlink.core.compare.exhaustive import Search, compare_all, sample_rows
from nearlink.core.compare.shortlists import Pairs, Shortlists
from nearlink.core.compare.similarity import Side, score_pairs
from nearlink.core.duplicates import echoes
from nearlink.core.fellegi_sunter import FieldModel
from nearlink.core.matching import finish_greedy, greedy, optimal
from nearlink.core.progress import silent
from nearlink.core.schema import Schema
from nearlink.core.scoring import Comparison, Scoring
from nearlink.core.threshold import ErrorCurve, Scale, Within

BLOCK_ABOVE_PAIRS = 2e10
# Below this many on one side, the sample that tunes the blocking is much of the whole job.
BLOCK_ABOVE_RECORDS = 20_000
_WITHIN_PAIRS, _FEWEST_WITHIN_RECORDS = 100_000_000, 4000
_SURE = 0.85
_LOG_ODDS = Scale(stranger=-10, sure=9)
_CLOSE_CALL = 0.05
_BINS = 50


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


class Pairing:
    """The candidates between two data sets. `per_field` is the schema of one filter a field."""

    def __init__(
        self, a: DataSet, b: DataSet, wanted: Search, scoring: Scoring, per_field: Schema | None
    ) -> None:
        self._sides, self._wanted, self._scoring = (a.side, b.side), wanted, scoring
        self._scale = _similarity_scale(a.side, b.side, wanted.measure)
        self._same_person = self._scale.sure
        self._within = (self._strangers(a.within), self._strangers(b.within))
        self._by_field = per_field is not None
        self._lists, self._loss = self._find_candidates()
        self._ranked = self._lists.pairs()
        if per_field is not None and len(self._ranked.rows):
            self._weigh_fields(per_field)

    def _strangers(self, within: Within) -> Within:
        return replace(within, pairs=within.pairs.take(within.pairs.scores < self._same_person))

    def _error_curve(self, ranked: Pairs, taken: Mask) -> ErrorCurve:
        kept = ~echoes(ranked, taken, self._sides, self._wanted.measure, self._same_person)
        return ErrorCurve(ranked.take(kept), taken[kept], self._within, self._scale)

    def _find_candidates(self) -> tuple[Shortlists, float | None]:
        sizes = [own.records for own in self._within]
        large = sizes[0] * sizes[1] > BLOCK_ABOVE_PAIRS and min(sizes) > BLOCK_ABOVE_RECORDS
        if large and not self._scoring.exhaustive:
            return compare_blocked(*self._sides, self._wanted, self._links_worth_finding)
        return compare_all(*self._sides, self._wanted), None

    def _links_worth_finding(self, ranked: Pairs) -> tuple[Pairs, float]:
        """A threshold near zero asks for chance links, which blocking does not chase."""
        taken = greedy(ranked)
        threshold = self._error_curve(ranked, taken).best_threshold()
        if self._scoring.threshold is not None and not self._by_field:
            halfway = (self._scale.stranger + 1) / 2
            threshold = max(self._scoring.threshold, min(threshold, halfway))
        return ranked.take(taken), threshold

    def _weigh_fields(self, schema: Schema) -> None:
        model = FieldModel(schema, self._sides, self._within)
        model.fit(self._ranked)
        self._ranked = model.rescore(self._ranked)
        a, b = (
            replace(own, pairs=model.rescore(own.pairs, index, index))
            for index, own in enumerate(self._within)
        )
        self._within, self._scale = (a, b), _LOG_ODDS

    def solve(self, sides: tuple[int, int], measure: str) -> tuple[Pairs, Comparison]:
        taken = greedy(self._ranked)
        curve = self._error_curve(self._ranked, taken)
        given = self._scoring.threshold
        if given is None:
            threshold = curve.best_threshold()
        else:
            threshold = _log_odds(given) if self._by_field else given
        links = self._match(taken, threshold)
        precision, recall = curve.precision_and_recall(threshold)
        best = self._shown(self._ranked.scores[taken])
        runners_up = self._shown(self._ranked.scores[_runners_up(self._ranked, taken)])
        edges = np.linspace(0, 1, _BINS + 1)
        comparison = Comparison(
            sides=sides,
            measure=measure,
            threshold=float(self._shown(np.array(threshold))) if given is None else given,
            automatic=given is None,
            links=len(links.rows),
            close_calls=self._close_calls(links, threshold),
            estimated_precision=precision,
            estimated_recall=None if self._wanted.floor else recall,
            estimated_blocking_loss=self._loss,
            bin_edges=edges.tolist(),
            best_counts=np.histogram(best, edges)[0].tolist(),
            runner_up_counts=np.histogram(runners_up, edges)[0].tolist(),
        )
        return links._replace(scores=self._shown(links.scores)), comparison

    def _match(self, taken: Mask, threshold: float) -> Pairs:
        passing = self._ranked.scores >= threshold
        if self._scoring.solver == "optimal":
            return optimal(self._ranked.take(passing), threshold)
        links = self._ranked.take(taken & passing)
        if self._by_field or self._loss is not None:
            return links
        return finish_greedy(links, self._lists, *self._sides, self._wanted.measure, threshold)

    def _shown(self, scores: Floats) -> Floats:
        """Users see a match weight as a probability."""
        return (1 + np.tanh(scores / 2)) / 2 if self._by_field else scores

    def _close_calls(self, links: Pairs, threshold: float) -> int:
        """Links that barely beat the threshold, or another candidate of either record."""
        a, b = (np.full(len(side.words), -1) for side in self._sides)
        a[links.rows], b[links.columns] = links.columns, links.rows
        rivals = self._ranked.take(a[self._ranked.rows] != self._ranked.columns)
        to_beat = np.full(len(links.rows), threshold)
        for size, ends, own in (
            (len(a), rivals.rows, links.rows),
            (len(b), rivals.columns, links.columns),
        ):
            best_rival = np.full(size, -np.inf)
            np.maximum.at(best_rival, ends, rivals.scores)
            to_beat = np.maximum(to_beat, best_rival[own])
        margin = _CLOSE_CALL * (self._scale.sure - self._scale.stranger)
        return int(np.count_nonzero(links.scores < to_beat + margin))


def _runners_up(ranked: Pairs, taken: Mask) -> Ints:
    """Each record's best candidate that it was not matched with."""
    passed_over = np.flatnonzero(~taken)
    return passed_over[np.unique(ranked.rows[passed_over], return_index=True)[1]]


def _log_odds(probability: float) -> float:
    inside = min(max(probability, 1e-15), 1 - 1e-15)
    return float(np.log(inside / (1 - inside)))


def _similarity_scale(a: Side, b: Side, measure: int) -> Scale:
    rows, columns = sample_rows(a, 40), sample_rows(b, 40)
    scores = score_pairs(measure, a, rows.repeat(len(columns)), b, np.tile(columns, len(rows)))
    # One record a side, or copies of one, show nothing of strangers.
    strangers = scores[scores < 0.95]
    stranger = max(0.0, float(np.median(strangers))) if len(strangers) > 1 else 0.0
    return Scale(stranger, stranger + _SURE * (1 - stranger))
