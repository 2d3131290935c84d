"""Ranges for the precision and recall of the links that were made, with no truth to hand."""

from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Floats
from nearlink.core.model.assessment import WORTH_SAYING, Assessment, Bounds, Doubt, count_noise
from nearlink.core.model.single_score.candidates import Candidates
from nearlink.core.model.single_score.false_links import (
    namesakes,
    row_pairs_a_person,
    true_links,
    unseen_relatives,
)
from nearlink.core.model.single_score.hidden_matches import (
    clear_band,
    cut_short,
    fewest_under,
    hidden_matches,
    weakness,
)
from nearlink.core.model.single_score.threshold import ErrorCurve

# Blank records are the tip of a heap of nearly blank ones, which are missed too.
_MISSED_WITH_A_BLANK = 3


class _Matches(NamedTuple):
    """Where the matches between records that are not blank went."""

    linked: Bounds
    cut: Bounds
    """They stand clear of chance, but under the threshold."""
    hidden: Bounds

    @property
    def likely(self) -> float:
        return sum(part.likely for part in self)


def assess(
    curve: ErrorCurve, links: Floats, threshold: float, automatic: float, kept_apart: int
) -> Assessment:
    """`links` are the scores of those that were made at `threshold`, by either solver.

    `kept_apart` more would have been made, but for signs of relatives or namesakes.
    """
    matches, count = _matches(curve, links, threshold), len(links)
    precision = recall = None
    if count:
        low, likely, high = matches.linked
        # With repeats, the low ends allow that only one pair of a person's rows is the right one.
        row_pairs, relatives = row_pairs_a_person(curve), unseen_relatives(curve, links)
        precision = Bounds.of_shares(
            (low - relatives) / count / row_pairs, likely / count, high / count
        )
        recall = _recall(
            curve.found, matches, row_pairs, kept_apart, may_all_be_false=low <= relatives
        )
    elif matches.cut.low:
        recall = Bounds(0, 0, 0)
    doubts = _doubts(curve, links, matches, threshold - automatic, kept_apart)
    fewest = sum(part.low for part in matches) - unseen_relatives(curve, links)
    most = sum(part.high for part in matches) + kept_apart
    most *= (1 + _MISSED_WITH_A_BLANK * _blank_share(curve.found)) / max(
        0.01, 1 - 2 * (curve.found.blocking_loss or 0)
    )
    shared = Bounds(max(0, fewest) / row_pairs_a_person(curve), matches.likely, most)
    return Assessment(precision, recall, shared, doubts)


def _matches(curve: ErrorCurve, links: Floats, threshold: float) -> _Matches:
    band = clear_band(curve)
    clear_scores = curve.scores[curve.scores >= curve.tallies.edges[band]]
    clear, linked = true_links(curve, clear_scores), true_links(curve, links)
    hidden = hidden_matches(curve, band, clear, len(clear_scores))
    if threshold >= curve.tallies.edges[band]:
        under = clear_scores[clear_scores < threshold]
        cut = true_links(curve, under)
        cut = cut._replace(low=max(0, cut.low - unseen_relatives(curve, under)))
        return _Matches(linked, cut, hidden)
    # Lower links are mostly chance. They add to the true ones no more than was hidden.
    linked = Bounds(
        max(linked.low, min(clear.low, len(links))),
        min(linked.likely, clear.likely + hidden.likely),
        min(linked.high, clear.high + hidden.high),
    )
    own_band = int(curve.tallies.band_of(np.array([threshold]))[0])
    still_hidden = Bounds(
        fewest_under(curve, own_band, 4 * hidden.low) if own_band else 0,
        max(0, hidden.likely - max(0, linked.likely - clear.likely)),
        max(0, hidden.high - max(0, linked.low - clear.low)),
    )
    return _Matches(linked, Bounds(0, 0, 0), still_hidden)


def _recall(
    found: Candidates, matches: _Matches, row_pairs: float, kept_apart: int, may_all_be_false: bool
) -> Bounds:
    linked, cut, hidden = matches
    blank_share, loss = _blank_share(found), found.blocking_loss or 0
    most = linked.low + cut.high + hidden.high + kept_apart
    if blank_share:
        blank = blank_share * min(most, *found.sizes)
        most += _MISSED_WITH_A_BLANK * blank + count_noise(blank)
    # The loss is measured on a sample, and only among the pairs that blocking chases.
    most /= max(0.01, 1 - 2 * loss - (0.002 if loss else 0))
    likely = matches.likely * (1 + blank_share) / max(0.01, 1 - loss)
    fewest = linked.high + (cut.low + hidden.low) / row_pairs
    return Bounds.of_shares(
        0 if may_all_be_false else linked.low / min(most, *found.sizes) / row_pairs,
        linked.likely / max(1, min(likely, *found.sizes)),
        linked.high / max(fewest, 1e-9) * (1 - loss / 2),
    )


def _doubts(
    curve: ErrorCurve, links: Floats, matches: _Matches, raised_by: float, kept_apart: int
) -> list[Doubt]:
    linked, cut, hidden = matches
    count, worth_saying = len(links), WORTH_SAYING * max(1, matches.likely)
    best = curve.scores[curve.scores >= curve.tallies.edges[clear_band(curve)]]
    weak = _too_weak(curve, best)
    repeats = (row_pairs_a_person(curve) - 1) * len(best) > WORTH_SAYING * len(best) + 2
    least_true = linked.low - unseen_relatives(curve, links)
    applies = {
        Doubt.WEAK_FIELDS: weak,
        Doubt.REPEATS: repeats and not weak,
        Doubt.FEW_LINKS: 0 < count < 100 and least_true < 0.6 * count,
        Doubt.LOW_THRESHOLD: raised_by < 0 and count - linked.likely > 2 * WORTH_SAYING * count,
        Doubt.HIGH_THRESHOLD: raised_by > 0 and cut.likely > worth_saying and cut.low > 0,
        Doubt.UNSEEN_SCORES: cut_short(curve),
        Doubt.HIDDEN_MATCHES: hidden.likely > worth_saying + 1
        and linked.low + cut.low > 0
        and not cut_short(curve),
        Doubt.RULED_OUT: kept_apart > 2 * worth_saying + 2,
        Doubt.BLANKS: _blank_share(curve.found) > WORTH_SAYING / 2,
    }
    return [doubt for doubt, holds in applies.items() if holds]


def _too_weak(curve: ErrorCurve, best: Floats) -> bool:
    """Whether even the links that stand clearest are often between namesakes."""
    alike = namesakes(curve, best)
    mistaken = alike.likely > max(WORTH_SAYING * len(best) + 2, alike.high / 4)
    return mistaken or weakness(curve) > 0.5


def _blank_share(found: Candidates) -> float:
    """How many matches have a blank record for each that has none, if blanks fall at random."""
    a, b = (
        max(1, size / max(1, own.records))
        for size, own in zip(found.sizes, found.within, strict=True)
    )
    return a * b - 1
