"""Ranges for the precision and recall of the links that were made, with no truth to hand.

Some matches score like non-matches, where no count can pick them out. Their number is extrapolated
from the matches that stand clear, as a power of the score. That shape survives a hardening that
raises every score to a power. It cannot foresee a separate heap of ruined records, which weak
fields make likely, so those get an allowance of their own.
"""

from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Floats
from nearlink.core.model.assessment import WORTH_SAYING, Assessment, Bounds, Doubt, count_noise
from nearlink.core.model.single_score.candidates import Candidates
from nearlink.core.model.single_score.tallies import BANDS, lowest_seen, normalised, sampled_records
from nearlink.core.model.single_score.threshold import ErrorCurve

# Blank records are the tip of a heap of nearly blank ones, which are missed too.
_MISSED_WITH_A_BLANK = 3
# How far the fitted log odds may be off, beyond their standard error. The samples overstate
# chance more often than they understate it.
_MAY_BE_WORSE, _MAY_BE_BETTER = 0.25, 0.7
# From this similarity up, the fit may have taken namesakes for repeats.
_ALIKE_HEIGHT = 0.75
# So many links may be between people who agree on every field, however strong the fields look.
_ALIKE_RELATIVES = 0.2
# Where the nearest non-matches score under this, it is the hash's noise, and tells nothing of them.
_NOISE_SIMILARITY = 0.15
# Relatives split between the files leave no trace within either. They score in the middle.
_MIDDLING_SIMILARITY = 0.8
_RELATIVES_OF_MIDDLING, _RELATIVES_OF_ALL = 0.25, 0.025
# A small file may be full of families. So many may have split, at one for 4 unlinked records.
_ONE_FAMILY, _MOST_FAMILIES, _UNLINKED_A_FAMILY = 3.5, 22, 4
# Between these sizes, a file comes to be like the population.
_SMALL_FILE, _LARGE_FILE = 5000, 10_000
_CLEAR = 0.6
_FEWEST_BANDS, _NEXT_BANDS = 8, 4
_LEAST_POWER = 0.8
_LOW, _LIKELY, _HIGH = 0.4, 0.8, 1.5
# Fields are weak as the nearest non-match's similarity goes from the first of these to the second.
_WEAK_SIMILARITIES = (0.4, 0.65)
_RUINED_IF_WEAK = 0.45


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


def true_links(curve: ErrorCurve, links: Floats) -> Bounds:
    """`links` are scores."""
    tallies, mixture, count = curve.tallies, curve.mixture, len(links)
    in_band = np.bincount(tallies.band_of(links), minlength=BANDS)
    most = float(in_band @ (1 - mixture.right(-_MAY_BE_WORSE - mixture.spread)))
    likely = float(in_band @ (1 - mixture.right()))
    fewest = in_band * (1 - mixture.right(_MAY_BE_BETTER + mixture.spread))
    # Where samples score as the best links do, any of them may be repeats and not chance.
    trust = max(0, 1 - tallies.by_chance[-1] / max(1, tallies.links[-1]))
    least = trust * fewest[tallies.edges < _alike_from(curve)].sum()
    alike = namesakes(curve, links)
    most += alike.high
    return Bounds(
        max(0, count - most - count_noise(most)),
        max(0, count - likely - alike.likely),
        count - max(0, least - count_noise(least)),
    )


def namesakes(curve: ErrorCurve, links: Floats) -> Bounds:
    """False links among the best, which the fit leaves out for being like a person's repeats."""
    tallies = curve.tallies
    in_band = np.bincount(tallies.band_of(links), minlength=BANDS)
    share = in_band / np.maximum(1, np.maximum(in_band, tallies.links))
    unexplained = tallies.by_chance - tallies.links * (1 - curve.mixture.right())
    by_chance = max(0, float(unexplained @ (share * (tallies.edges >= _alike_from(curve)))))
    expected = _namesakes_expected(curve)
    if expected is None:
        return Bounds(0, 0, 1.2 * by_chance)
    # The samples are namesakes' records more often than other records are, so they overstate.
    most = min(1.2 * by_chance, 4 * expected + _ALIKE_RELATIVES * len(links))
    return Bounds(0, min(0.7 * by_chance, expected), most)


def _namesakes_expected(curve: ErrorCurve) -> float | None:
    """From how near ordinary non-matches come, which repeats hardly change."""
    found = curve.found
    similarity = float(normalised(found, curve.tallies.edges[:1])[0])
    if similarity < _NOISE_SIMILARITY:
        return None
    # A record has about four non-matches above the first band. Were the bits independent, going
    # all the way would be as rare as going that far 1 / similarity times over. They come in whole
    # fields, which makes it some 25 times less rare.
    a, b = (own.records for own in found.within)
    return float(25 * a * b * min(1, 4 / max(a, b, 1)) ** (1 / similarity))


def unseen_relatives(curve: ErrorCurve, links: Floats) -> float:
    """The most false links that no sample would show."""
    found = curve.found
    middling = np.count_nonzero(normalised(found, links) < _MIDDLING_SIMILARITY)
    usual = min(_RELATIVES_OF_MIDDLING * middling, _RELATIVES_OF_ALL * len(links))
    at_size = np.interp(min(found.sizes), (_SMALL_FILE, _LARGE_FILE), (_MOST_FAMILIES, _ONE_FAMILY))
    most_families = np.clip(middling, _ONE_FAMILY, at_size)
    families = (min(found.sizes) - len(links)) / _UNLINKED_A_FAMILY
    return float(usual + np.clip(families, 0.5, most_families))


def row_pairs_a_person(curve: ErrorCurve) -> float:
    """How many pairs of rows a shared person has, if all that look like repeats are."""
    a, b = (
        max(fitted, len(own.alike.scores) / max(1, sampled_records(own)))
        for fitted, own in zip(curve.mixture.repeats, curve.found.within, strict=True)
    )
    return (1 + a) * (1 + b)


def _alike_from(curve: ErrorCurve) -> float:
    return curve.found.scale.non_match + _ALIKE_HEIGHT * (1 - curve.found.scale.non_match)


def clear_band(curve: ErrorCurve) -> int:
    """The lowest band from which, all the way up, most links are matches."""
    murky = np.flatnonzero(((curve.mixture.right() < _CLEAR) | (curve.tallies.looked_at < 1))[:-1])
    return int(murky[-1]) + 1 if len(murky) else 0


def hidden_matches(curve: ErrorCurve, band: int, clear: Bounds, links: int) -> Bounds:
    """Matches that are not among the `links` from `band` up, of which `clear` are true."""
    records = max(1, min(own.records for own in curve.found.within))
    room = max(0, records - clear.high)
    tail = matches_under(curve, band)
    if cut_short(curve):
        return Bounds(0, min(_LIKELY * tail, room), records)
    samples = max(1, curve.mixture.matches[min(band, BANDS - 2) :][:_FEWEST_BANDS].sum())
    most = _HIGH * tail * (1 + 2.5 / np.sqrt(samples))
    most += _RUINED_IF_WEAK * weakness(curve) * clear.likely
    # A false link takes two records, and now and then one of them had a weaker true match.
    most += 0.3 * (links - clear.low) * min(1, 2 * clear.high / records)
    # The further the curve is carried, the less it can be trusted.
    most *= 1 + most / max(1, clear.likely) / 2
    return Bounds(
        fewest_under(curve, band, room), min(_LIKELY * tail, room), most + count_noise(most)
    )


def fewest_under(curve: ErrorCurve, band: int, room: float) -> float:
    """`room` is the number of records that are left for them.

    Matches may stop short where non-matches begin, so only those in the next few bands are certain.
    """
    carried_on = matches_under(curve, band) * np.sqrt(min(1, _power(curve, band) / 3))
    least = _LOW * min(carried_on, curve.mixture.matches[:band][-_NEXT_BANDS:].sum())
    return float(np.clip(least - count_noise(least), 0, room / 4))


def matches_under(curve: ErrorCurve, band: int) -> float:
    return float(curve.mixture.matches[min(band, BANDS - 2)] / _width(curve) / _power(curve, band))


def cut_short(curve: ErrorCurve) -> bool:
    """Whether the search stopped while nearly every link was still a match."""
    found, floor = curve.found, np.array([lowest_seen(curve.found)])
    if normalised(found, floor)[0] < 0.6:
        return False
    return bool(curve.mixture.right()[curve.tallies.band_of(floor)[0]] > 0.8)


def weakness(curve: ErrorCurve) -> float:
    """From 0 to 1: how nearly one spoilt field is enough to sink a match among the non-matches."""
    found = curve.found
    halves = [(own.pairs.scores, int(sampled_records(own) / 2)) for own in found.within]
    nearest = [np.sort(scores)[-half] for scores, half in halves if len(scores) > half > 0]
    similarity = normalised(found, np.array(min(nearest, default=0)))
    return float(np.interp(similarity, _WEAK_SIMILARITIES, (0, 1)) ** 2)


def _width(curve: ErrorCurve) -> float:
    """Of one band, in logarithms of the similarity."""
    edges = curve.tallies.edges[:2]
    return float(np.diff(np.log(normalised(curve.found, edges)))[0])


def _power(curve: ErrorCurve, band: int) -> float:
    found, matches = curve.found, curve.mixture.matches
    rising = int(np.count_nonzero(normalised(found, curve.tallies.edges) <= 0.8))
    last = max(_FEWEST_BANDS, rising - 1)
    first = min(band, last - _FEWEST_BANDS)
    # With few fields the scores come in heaps, and `last` may fall between two.
    rise = np.log(matches[first : last + 1].max() / matches[first]) / (last - first)
    return float(max(_LEAST_POWER, rise / _width(curve)))
