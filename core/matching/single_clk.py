"""Candidates that have a single CLK's score, and what can be said of their links."""

from dataclasses import replace

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.compare.pairs import Pairs
from nearlink.core.matching.one_to_one import greedy
from nearlink.core.model.assessment import Assessment, Evidence
from nearlink.core.model.single_score.candidates import Candidates, Within
from nearlink.core.model.single_score.estimates import assess
from nearlink.core.model.single_score.threshold import ErrorCurve

# A share of the scale from a non-match's score to a sure one.
_CLEARLY_BETTER = 0.1


class SingleClk:
    def __init__(self, found: Candidates, curve: ErrorCurve | None = None) -> None:
        self._found = found = _by_person(found)
        self._curve = curve or ErrorCurve(found, greedy(found.ranked))
        self.ranked, self.people, self.measure = found.ranked, found.sizes, found.measure
        self.threshold = self._curve.best_threshold()
        self.margin = _CLEARLY_BETTER * (found.scale.sure - found.scale.non_match)
        self.blocking_loss = found.blocking_loss
        self.identifiers_unrelated = found.identifiers_unrelated

    def shown(self, scores: Floats) -> Floats:
        return scores

    def score_of(self, shown: float) -> float:
        return shown

    def complete(self, links: Pairs, threshold: float) -> Pairs:
        return self._found.complete(links, threshold)

    def with_decisions(self, same: Pairs, different: Pairs, standing: Pairs) -> "SingleClk":
        """The fit stays that of the scores alone."""
        same = same._replace(scores=np.ones(len(same.rows)))
        standing = standing._replace(scores=np.full(len(standing.rows), self.threshold))
        pairs = same.joined(self.ranked).joined(standing).distinct()
        ranked = pairs.take(~np.isin(pairs.codes(), different.codes())).ranked()
        return SingleClk(replace(self._found, ranked=ranked), self._curve)

    def sure(self, links: Pairs) -> Mask:
        """Those that could be sure on their own evidence, and have no close rival."""
        rivals = self.ranked.take(~self.ranked.among(links))
        leads = links.scores >= rivals.best_beside(links, self.people) + self.margin
        strong = self._found.strong
        return links.among(strong.take(strong.among(links))) & leads

    def evidence(self, pairs: Pairs) -> Evidence:
        """The chance is that of a link with this score. A pair that a better one beat has less."""
        right = self._curve.mixture.right()[self._curve.tallies.band_of(pairs.scores)]
        best = self.ranked.best_beside(pairs, self.people)
        right *= np.where(pairs.scores < best, np.exp((pairs.scores - best) / self.margin) / 2, 1)
        return Evidence(right, right)

    def assess(self, links: Pairs, threshold: float) -> Assessment:
        out = self._found.ruled_out
        free = out.take(~np.isin(out.rows, links.rows) & ~np.isin(out.columns, links.columns))
        kept_apart = min(len(np.unique(free.rows)), len(np.unique(free.columns)))
        return assess(self._curve, links.scores, threshold, self.threshold, kept_apart)


def _by_person(found: Candidates) -> Candidates:
    """Two people score what their best two variants do."""
    if found.persons is None:
        return found
    a, b = found.persons
    return replace(
        found,
        ranked=_best_of_each(found.ranked, a, b),
        sizes=(int(a.max(initial=-1)) + 1, int(b.max(initial=-1)) + 1),
        within=(_within(found.within[0], a), _within(found.within[1], b)),
        complete=lambda links, _: links,
        persons=None,
        ruled_out=_best_of_each(found.ruled_out, a, b),
        strong=_best_of_each(found.strong, a, b),
    )


def _best_of_each(pairs: Pairs, a: Ints, b: Ints) -> Pairs:
    return Pairs(a[pairs.rows], b[pairs.columns], pairs.scores).ranked().distinct()


def _within(within: Within, person: Ints) -> Within:
    pairs, alike = (_best_of_each(some, person, person) for some in (within.pairs, within.alike))
    share = len(np.unique(person)) / max(1, len(person))
    return replace(
        within,
        pairs=pairs.take(pairs.rows != pairs.columns),
        alike=alike.take(alike.rows != alike.columns),
        looked_at=round(within.looked_at * share**2),
        records=round(within.records * share),
    )
