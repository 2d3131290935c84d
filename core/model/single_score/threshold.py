"""Choosing the threshold from the scores alone."""

import numpy as np
from scipy.special import expit

from nearlink.core.base.arrays import Floats, Mask
from nearlink.core.model.single_score.candidates import Candidates
from nearlink.core.model.single_score.mixture import fit_mixture
from nearlink.core.model.single_score.tallies import lowest_seen, normalised, tally

_STEPS = 400
# A link raises F1 if its chance of being right is over half of F1. Where F1 is poor whatever we
# do, that would let in links that nobody wants.
_LEAST_CHANCE = 0.38
# In standard errors: where the odds are unsure, lean towards not linking.
_CAUTION = 0.2
_NEARLY_ALL = 0.95
# A gap in the scores: how wide, how many matches it lacks, and the most that a link below scores.
_GAP_WIDTH, _GAP_MATCHES, _UNDER_GAP = 0.12, 5, 0.6


class ErrorCurve:
    """The greedy links at every score, and how likely each is to be right."""

    def __init__(self, found: Candidates, taken: Mask) -> None:
        self.found = found
        self.scores: Floats = found.ranked.scores[taken]
        """Of the greedy links, best first."""
        self.tallies = tally(found, taken)
        self.mixture = fit_mixture(found, self.tallies)

    def best_threshold(self) -> float:
        """The highest expected F1. Pairs that score as one person would are always let in."""
        scale, middles = self.found.scale, self.tallies.middles
        thresholds = np.linspace(scale.sure, min(scale.sure, self._lowest_threshold()), _STEPS)
        cautious = self.mixture.log_odds - _CAUTION * self.mixture.spread
        log_odds = np.interp(thresholds, middles, cautious)
        right = expit(log_odds)
        links = np.searchsorted(-self.scores, -thresholds, side="right")
        added = np.diff(links, prepend=0)
        true = np.cumsum(added * right)
        f1 = np.max(2 * true / np.maximum(1, links + true[-1]))
        worthwhile = max(_LEAST_CHANCE, f1 / 2)
        gain = true - worthwhile * links
        # Between two links any threshold does as well, so take the one where the odds turn.
        best = int(np.argmax(gain + 1e-6 * np.cumsum(right - worthwhile)))
        noise = np.sqrt((added * right * (1 - right))[: best + 1].sum())
        threshold = float(thresholds[best if links[0] or gain[best] > noise / 2 else 0])
        return self._above_any_gap(threshold)

    def _above_any_gap(self, threshold: float) -> float:
        """Matches grow no rarer as the score rises. So under a wide stretch with no link, where
        the smooth curve expected several, the links are namesakes that no sample showed.
        """
        scores = self.scores[self.scores >= threshold]
        below = np.append(0, np.cumsum(self.mixture.matches[:-1]))
        lacking = -np.diff(np.interp(scores, self.tallies.edges, below))
        high = normalised(self.found, scores)
        gaps = (-np.diff(high) >= _GAP_WIDTH) & (lacking >= _GAP_MATCHES) & (high[1:] < _UNDER_GAP)
        middles = (scores[:-1] + scores[1:]) / 2
        return float(middles[gaps].max(initial=threshold))

    def _lowest_threshold(self) -> float:
        """Under the first band a score is no evidence, but being the last ones left may be."""
        records = min(own.records for own in self.found.within)
        nearly_all = self.mixture.right() @ self.tallies.links >= _NEARLY_ALL * records
        lowest = self.found.scale.non_match if nearly_all else float(self.tallies.edges[0])
        return max(lowest, lowest_seen(self.found))
