"""The pairs that met, as the model sees them: which to open, and what the opened ones come to."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from nearlink.core.base.arrays import Ints
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.matching.candidates import LOG_ODDS, Candidates, Within
from nearlink.core.model.comparisons import Comparisons
from nearlink.core.model.pair_model import PairModel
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
        """How many matches met under no key, by Chao's estimate from those with one and two."""
        once, twice = (expit(self.log_odds[self.keys_met == keys]).sum() for keys in (1, 2))
        return float(once * max(0, once - 1) / (2 * (twice + 1)))

    def candidates(self, opened: Ints, rows: Ints, columns: Ints) -> Candidates:
        """`opened` are pairs of `met`, and the others their people."""
        at = np.searchsorted(self.pairs, opened)
        unopened = np.delete(self.log_odds, at)
        within = (Within(Pairs.none(), 0, self.people[0]), Within(Pairs.none(), 0, self.people[1]))
        return Candidates(
            Pairs(rows.astype(np.int32), columns.astype(np.int32), self.log_odds[at]).ranked(),
            self.people,
            within,
            LOG_ODDS,
            "match probability",
            unopened=self.never_met() + float(expit(unopened).sum()),
            least_automatic=float(logit(OPEN_FROM)),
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
