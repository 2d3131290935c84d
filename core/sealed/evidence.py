"""The pairs that met, as the model sees them: which to open, and what the opened ones come to."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from nearlink.core.base.arrays import Ints
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.model.comparisons import Comparisons
from nearlink.core.model.pair_model import PairModel
from nearlink.core.model.posterior import Posterior, Weighed
from nearlink.core.sealed.join import Met
from nearlink.core.sealed.layout import Layout

OPEN_FROM = 0.3
"""The least chance of a match that is opened. Each non-match shows who resembles whom."""


class Evidence:
    """Two people count once, by the variants of theirs that agree best."""

    def __init__(
        self, met: Met, layout: Layout, surveys: Sequence[Ints], people: tuple[int, int]
    ) -> None:
        self.met, self.people = met, people
        self.model = PairModel(
            layout.schema, np.sum(surveys, axis=0), people[0] * people[1], min(people)
        )
        comparisons = Comparisons(layout.levels(met.readings))
        self.pairs, self.keys_met = self._best_variants(comparisons)
        """For each two people that met: a pair of `met`, and under how many keys they did."""
        self.comparisons = comparisons.take(self.pairs)
        self.log_odds = self.model.fit(self.comparisons).log_odds(self.comparisons)

    def wanted(self, threshold: float | None) -> Ints:
        """Pairs of `met`, best first."""
        least = logit(OPEN_FROM if threshold is None else min(threshold, OPEN_FROM))
        likely = np.flatnonzero(self.log_odds >= least)
        return self.pairs[likely[np.argsort(-self.log_odds[likely], kind="stable")]]

    def never_met(self) -> float:
        """The share of matches that met under no key: Chao's estimate from those with 1 and 2."""
        once, twice = (expit(self.log_odds[self.keys_met == keys]).sum() for keys in (1, 2))
        unmet = once * max(0, once - 1) / (2 * (twice + 1))
        return float(unmet / (unmet + expit(self.log_odds).sum() + 1))

    def posterior(self, opened: Ints, rows: Ints, columns: Ints) -> Posterior:
        """`opened` are pairs of `met`, and the others their people."""
        at = np.searchsorted(self.pairs, opened)
        pairs = Pairs(rows.astype(np.int32), columns.astype(np.int32), self.log_odds[at])
        weighed = Weighed(self.model, pairs, self.comparisons.take(at))
        return Posterior(
            weighed.take(pairs.best_of_each(pairs.scores)),
            self.people,
            unopened=self.comparisons.take(np.delete(np.arange(len(self.pairs)), at)),
            never_met=self.never_met(),
        )

    def _best_variants(self, comparisons: Comparisons) -> tuple[Ints, Ints]:
        _, people, variants = np.unique(self.met.tags, return_inverse=True, return_counts=True)
        several = np.flatnonzero(variants[people] > 1)
        several = several[
            np.argsort(-self.model.log_odds(comparisons.take(several)), kind="stable")
        ]
        best = variants[people] == 1
        best[several[np.unique(people[several], return_index=True)[1]]] = True
        pairs = np.flatnonzero(best)
        return pairs, np.bincount(people, self.met.keys_met).astype(np.int64)[people[pairs]]
