"""Each candidate's chance of being one person, and the threshold, grades and ranges from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.compare.pairs import Pairs
from nearlink.core.model import priors
from nearlink.core.model.assessment import (
    STANDARD_ERRORS,
    WORTH_SAYING,
    Assessment,
    Bounds,
    Doubt,
    Evidence,
    count_noise,
)
from nearlink.core.model.comparisons import EQUAL, MISSING, Comparisons
from nearlink.core.model.pair_model import PairModel
from nearlink.core.model.rivals import among_rivals

SURE = 0.99
HOPELESS, DECIDED = -10.0, 200.0
"""Log odds under which a pair is not kept, and those of a pair that a reviewer joined."""
_OFF = float(np.log(priors.ODDS_MAY_BE_OFF))


@dataclass(frozen=True, repr=False)
class Weighed:
    """Pairs of people, scored by their log odds, and the comparisons behind those."""

    model: PairModel
    pairs: Pairs
    comparisons: Comparisons

    @classmethod
    def fitted(cls, model: PairModel, pairs: Pairs, comparisons: Comparisons) -> "Weighed":
        """Two people who were compared more than once count once, by their best records."""
        best = pairs.best_of_each(pairs.scores)
        if len(best) < len(pairs.rows):
            best = pairs.best_of_each(model.log_odds(comparisons))
            pairs, comparisons = pairs.take(best), comparisons.take(best)
        scores = model.fit(comparisons).log_odds(comparisons)
        return cls(model, pairs._replace(scores=scores), comparisons)

    def hopeful(self) -> "Weighed":
        return self.take(self.pairs.scores > HOPELESS)

    def take(self, which: Ints | Mask) -> "Weighed":
        return Weighed(self.model, self.pairs.take(which), self.comparisons.take(which))

    def find(self, pairs: Pairs) -> "Weighed":
        """They must be among these."""
        codes = self.pairs.codes()
        order = np.argsort(codes, kind="stable")
        return self.take(order[np.searchsorted(codes, pairs.codes(), sorter=order)])

    def with_decisions(self, same: Pairs, different: Pairs, standing: Pairs) -> "Weighed":
        """`standing` are earlier links, which get even odds if they were not compared."""
        added = same.joined(standing).distinct()
        added = added.take(~np.isin(added.codes(), self.pairs.codes()))
        pairs = self.pairs.joined(added._replace(scores=np.zeros(len(added.rows))))
        pairs.scores[np.isin(pairs.codes(), same.codes())] = DECIDED
        longer = Weighed(self.model, pairs, self.comparisons.padded(len(added.rows)))
        return longer.take(~np.isin(pairs.codes(), different.codes()))

    def chances(self) -> Floats:
        """[low, likely and high, pair].

        The odds against unrelated people may be off by a stated factor. Those against other
        classes may also be off by as much as the prior lets their counts be.
        """
        classes = 1 - self.model.alternatives(self.comparisons)[0]
        worse = _OFF + np.log1p(classes * np.expm1(STANDARD_ERRORS * self.model.count_spread))
        scores = self.pairs.scores
        return np.asarray(expit(np.stack([scores - worse, scores, scores + worse])))

    def evidence(self) -> Evidence:
        model, comparisons = self.model, self.comparisons
        prior = np.log(model.fitted.counts[priors.ONE_PERSON] / model.pairs)
        names = [field.name for field in model.schema.fields]
        weights = dict(zip(names, model.weights(comparisons), strict=True))
        alone = model.log_odds(comparisons)
        terms = {"(prior)": np.full(len(comparisons), prior), **weights}
        terms["(relatives and namesakes)"] = alone - sum(terms.values())
        terms["(rivals and decisions)"] = self.pairs.scores - alone
        low, likely, _ = self.chances()
        return Evidence(likely, low, terms, dict(zip(names, comparisons.levels, strict=True)))

    def doubtful_with_gaps(self, stakes: Floats | float = 1) -> float:
        """The expected matches among the unlikely pairs that lack a name, a date or an address."""
        levels, pieces = self.comparisons.levels, ("given", "family", "birth", "home")
        present = [
            levels[fields].any(axis=0) for role, fields in self.model.groups if role in pieces
        ]
        patchy = np.sum(present, axis=0) < max(len(present), len(pieces) - 1)
        return float((stakes * expit(self.pairs.scores))[patchy & (self.pairs.scores < 0)].sum())

    def cannot_tell(self) -> bool:
        """Whether pairs that agree in every field are still often two people."""
        levels = self.comparisons.levels
        present = np.count_nonzero(levels, axis=0)
        full = present >= np.quantile(present, 0.5) if len(present) else present > 0
        perfect = full & ((levels == EQUAL) | (levels == MISSING)).all(axis=0)
        two_people = expit(-self.pairs.scores[perfect]).sum()
        return bool(two_people > WORTH_SAYING * perfect.sum() + 1)


def errors(chances: Floats, stakes: Floats | float = 1) -> Bounds:
    """From [fewest, likely and most, event]: its chance. Each makes so many errors."""
    fewest, likely, most = (chances * stakes).sum(axis=1).tolist()
    low, _, high = (chances * (1 - chances) * np.square(stakes)).sum(axis=1).tolist()
    return Bounds(max(0, fewest - count_noise(low)), likely, most + count_noise(high))


def unseen_at_most(matches: float, patchy: float) -> float:
    """Matches with gaps fade out among the non-matches, and the faintest are never compared.

    The commoner the doubtful ones are, the further they go on.
    """
    reach = min(1, patchy / (priors.OFTEN_PATCHY * max(1, matches)))
    return priors.UNSEEN_AT_MOST * matches + priors.UNSEEN_BEYOND_PATCHY * reach * patchy


def ranges(
    links: float, false: Bounds, missed: Bounds
) -> tuple[Bounds | None, Bounds | None, Bounds]:
    """Precision, recall and the number of matches."""
    true = Bounds(*(max(0, links - count) for count in false[::-1]))
    shared = Bounds(*(found + lost for found, lost in zip(true, missed, strict=True)))
    if not links:
        return None, Bounds(0, 0, 0) if missed.low else None, shared
    recall = (
        found / max(1e-9, found + lost) for found, lost in zip(true, missed[::-1], strict=True)
    )
    return Bounds.of_shares(*(found / links for found in true)), Bounds.of_shares(*recall), shared


@dataclass(frozen=True, repr=False)
class Posterior:
    """Two files, in which a person has one partner."""

    alone: Weighed
    """Before the rivals for a person compete."""
    people: tuple[int, int]
    blank: tuple[int, int] = (0, 0)
    """Of `people`, those with too few values to compare."""
    unopened: Comparisons | None = None
    """Pairs that were compared, but whose people the sealed protocol did not show."""
    shut_out: bool = False
    """Whether decoys were taken for matches, so that some wanted pairs stayed shut."""
    never_met: float = 0.0
    """The share of the matches that the sealed protocol's keys are measured to miss."""
    blocking_loss: float | None = None

    measure: ClassVar[str] = "match probability"
    threshold: ClassVar[float] = 0.0
    """A pair is linked if it is more likely one person than two."""
    margin: ClassVar[float] = float(logit(0.9))

    @cached_property
    def _competing(self) -> tuple[Weighed, float]:
        usable = self.people[0] - self.blank[0], self.people[1] - self.blank[1]
        scores, further = among_rivals(self.alone.pairs, usable)
        return replace(self.alone, pairs=self.alone.pairs._replace(scores=scores)), further

    @cached_property
    def ranked(self) -> Pairs:
        return self._competing[0].pairs.ranked()

    @property
    def identifiers_unrelated(self) -> bool:
        return bool(self.alone.model.unrelated_identifiers)

    def shown(self, scores: Floats) -> Floats:
        return np.asarray(expit(scores))

    def score_of(self, shown: float) -> float:
        return float(logit(np.clip(shown, 1e-15, 1 - 1e-15)))

    def complete(self, links: Pairs, threshold: float) -> Pairs:
        return links

    def with_decisions(self, same: Pairs, different: Pairs, standing: Pairs) -> "Posterior":
        return replace(self, alone=self.alone.with_decisions(same, different, standing))

    def evidence(self, pairs: Pairs) -> Evidence:
        return self._competing[0].find(pairs).evidence()

    def sure(self, links: Pairs) -> Mask:
        return np.asarray(self._competing[0].find(links).chances()[0] >= SURE)

    def assess(self, links: Pairs, threshold: float) -> Assessment:
        weighed, further = self._competing
        chances, pairs = weighed.chances(), weighed.pairs
        linked = pairs.among(links)
        false, count = errors(1 - chances[::-1, linked]), len(links.rows)
        left = self._left_unlinked(pairs, chances, linked)
        sealed = self._sealed()
        unopened = sealed.chances()
        if self.shut_out:  # Any of them may be a decoy, whatever the model makes of it.
            unopened[0] = 0
        seen = errors(np.hstack([left, unopened]))
        matches = count - false.likely + seen.likely
        loss = self.never_met + (self.blocking_loss or 0)
        lost, blank = matches * loss / max(0.01, 1 - loss), matches * self._blank_odds
        patchy = weighed.doubtful_with_gaps() + sealed.doubtful_with_gaps()
        most = priors.ODDS_MAY_BE_OFF * (lost + blank) + unseen_at_most(matches, patchy)
        fewest = 0 if self.shut_out else lost / priors.ODDS_MAY_BE_OFF
        unseen = Bounds(max(0, fewest - count_noise(fewest)), lost + blank, most)
        room = min(self.people) - count
        missed = Bounds(*np.minimum(np.add(seen, unseen), room + np.array(false)).tolist())
        precision, recall, shared = ranges(count, false, missed)

        worth_saying = WORTH_SAYING * shared.likely + 2
        weak = weighed.cannot_tell()
        apart = weighed.take(~linked & _both_free(pairs, linked))
        applies = {
            Doubt.WEAK_FIELDS: weak,
            Doubt.REPEATS: (further - WORTH_SAYING) * count > 2 and not weak,
            Doubt.FEW_LINKS: 0 < count < 100 and false.high > 0.4 * count,
            Doubt.LOW_THRESHOLD: threshold < 0 and false.likely > 2 * WORTH_SAYING * count,
            Doubt.HIGH_THRESHOLD: left[1, pairs.scores[~linked] > 0].sum() > worth_saying,
            Doubt.HIDDEN_MATCHES: left[1, pairs.scores[~linked] <= 0].sum() > worth_saying,
            Doubt.UNOPENED: bool(count) and unopened[1].sum() > worth_saying,
            Doubt.RULED_OUT: _taken_for_relatives(apart) > 2 * worth_saying,
            Doubt.BLANKS: self._blank_odds > WORTH_SAYING / 2,
        }
        doubts = [doubt for doubt, holds in applies.items() if holds]
        return Assessment(precision, recall, shared, doubts, weighed.model.learnt())

    def _left_unlinked(self, pairs: Pairs, chances: Floats, linked: Mask) -> Floats:
        """The chances that each other pair is a missed person, and not a linked one's repeat."""
        left = chances[:, ~linked]
        for own, size in zip(pairs[:2], self.people, strict=True):
            wrong = np.ones((3, size))
            wrong[:, own[linked]] = 1 - chances[::-1, linked]
            claims = np.stack([np.bincount(own[~linked], row, size) for row in left])
            left = left * np.minimum(1, wrong / np.maximum(claims, 1e-300))[:, own[~linked]]
        return left

    def _sealed(self) -> Weighed:
        if self.unopened is None:
            return self.alone.take(np.zeros(0, np.int64))
        model, nameless = self.alone.model, np.zeros(len(self.unopened), np.int32)
        pairs = Pairs(nameless, nameless, model.log_odds(self.unopened))
        return Weighed(model, pairs, self.unopened).hopeful()

    @property
    def _blank_odds(self) -> float:
        """How many matches have a blank record for each that has none."""
        a, b = (
            size / max(1, size - blank) for size, blank in zip(self.people, self.blank, strict=True)
        )
        return max(0, a * b - 1)


def _both_free(pairs: Pairs, linked: Mask) -> Mask:
    return ~np.isin(pairs.rows, pairs.rows[linked]) & ~np.isin(pairs.columns, pairs.columns[linked])


def _taken_for_relatives(apart: Weighed) -> float:
    """Pairs that would be linked, were there only housemates and unrelated people."""
    usual = apart.model.alternatives(apart.comparisons)[: priors.HOUSEMATES + 1].sum(axis=0)
    return float(np.count_nonzero((apart.pairs.scores < 0) & (np.exp(apart.pairs.scores) > usual)))
