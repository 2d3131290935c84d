"""The pairs that met, as the model sees them: which to open, and what the opened ones come to."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from nearlink.core.base.arrays import Ints
from nearlink.core.compare.pairs import Pairs
from nearlink.core.model.comparisons import Comparisons
from nearlink.core.model.pair_model import PairModel
from nearlink.core.model.posterior import Posterior, Weighed
from nearlink.core.sealed.join import Met
from nearlink.core.sealed.layout import Layout
from nearlink.core.sealed.survey import Survey, between_files

OPEN_FROM, REVIEW_FROM = 0.3, 0.001
"""The least chance of a match that is opened. Each non-match shows who resembles whom, so
near misses are opened only for a reviewer who holds all the files."""


class Evidence:
    """Two people count once, by the variants of theirs that agree best."""

    def __init__(
        self,
        met: Met,
        layout: Layout,
        surveys: Sequence[Survey],
        people: tuple[int, int],
        invented: int,
    ) -> None:
        """So many of the plain housemates are decoys, which the fit must not learn from."""
        self.met, self.people = met, people
        self.blank = min(surveys[0].blank, people[0]), min(surveys[1].blank, people[1])
        self.model = PairModel(
            layout.schema, between_files(surveys, layout), people[0] * people[1], min(people)
        )
        comparisons = layout.comparisons(met.readings)
        self.pairs, self.keys_met = self._best_variants(comparisons)
        """For each two people that met: a pair of `met`, and under how many keys they did."""
        self.comparisons = comparisons.take(self.pairs)
        self._unnamed = layout.lack_all_their_own(self.comparisons.levels)
        self._alike = np.flatnonzero(layout.are_plain_housemates(self.comparisons.levels))
        self._alike = self._alike[np.lexsort(self.comparisons.levels[:, self._alike])]
        # Nothing tells which of those are made up, so as many are left out, evenly.
        self._made_up = min(invented, len(self._alike))
        evenly = np.linspace(0, len(self._alike), self._made_up, endpoint=False).astype(int)
        self._counted = np.ones(len(self.pairs), bool)
        self._counted[self._alike[evenly]] = False
        # Grades are too coarse to fit by: they would reward taking namesakes for matches.
        self.model.fit(Comparisons(self.comparisons.levels[:, self._counted]))
        self.log_odds = self.model.log_odds(self.comparisons)

    def wanted(self, threshold: float | None) -> Ints:
        """Pairs of `met`, best first."""
        least = logit(OPEN_FROM if threshold is None else min(threshold, OPEN_FROM))
        worth, real = self.log_odds.copy(), 1 - self._made_up / max(1, len(self._alike))
        worth[self._alike] = logit(real * expit(worth[self._alike]))
        likely = np.flatnonzero(worth >= least)
        # Those that nothing tells from housemates go last, since many are decoys.
        return self.pairs[likely[np.lexsort((-worth[likely], self._unnamed[likely]))]]

    def non_matches(self, wanted: Ints) -> float:
        """How many are expected among these pairs, decoys included."""
        return float(expit(-self.log_odds[np.searchsorted(self.pairs, wanted)]).sum())

    def near_misses(self, wanted: Ints, most: int) -> Ints:
        """The best of the other pairs."""
        near = np.flatnonzero((self.log_odds >= logit(REVIEW_FROM)) & ~np.isin(self.pairs, wanted))
        return self.pairs[near[np.argsort(-self.log_odds[near], kind="stable")[:most]]]

    def never_met(self) -> float:
        """The share of matches that met under no key: by the jackknife, as many as under one."""
        chances = expit(self.log_odds) * self._counted
        unmet = chances[self.keys_met == 1].sum()
        return float(unmet / (unmet + chances.sum() + 1))

    def posterior(
        self, opened: Ints, rows: Ints, columns: Ints, decoys: Ints, shut_out: bool
    ) -> Posterior:
        """`opened` and `decoys` are pairs of `met`, and the others are the people of the first."""
        shut = self._counted & ~np.isin(self.pairs, np.concatenate([opened, decoys]), kind="table")
        at = np.searchsorted(self.pairs, opened)
        pairs = Pairs(rows.astype(np.int32), columns.astype(np.int32), self.log_odds[at])
        weighed = Weighed(self.model, pairs, self.comparisons.take(at))
        return Posterior(
            weighed.take(pairs.best_of_each(pairs.scores)),
            self.people,
            self.blank,
            unopened=self.comparisons.take(shut),
            shut_out=shut_out,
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
