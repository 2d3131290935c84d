"""How many matches score like strangers, where no count can pick them out.

Their number is carried on downwards from the matches that stand clear, as a power of the score.
That shape survives a hardening that raises every score to a power, and it ends at what strangers
score. It cannot foresee a separate heap of ruined records, which weak fields make likely, so
those get an allowance of their own.
"""

import numpy as np

from nearlink.core.model.assessment import Bounds, count_noise
from nearlink.core.model.single_score.tallies import BANDS, heights, lowest_seen, sampled_records
from nearlink.core.model.single_score.threshold import ErrorCurve

_CLEAR = 0.6
_FEWEST_BANDS, _NEXT_BANDS = 8, 4
_LEAST_POWER = 0.8
_LOW, _LIKELY, _HIGH = 0.4, 0.8, 1.5
# Fields are weak as the nearest stranger's height goes from the first of these to the second.
_WEAK_HEIGHTS = (0.4, 0.65)
_RUINED_IF_WEAK = 0.45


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
    witnesses = max(1, curve.mixture.matches[min(band, BANDS - 2) :][:_FEWEST_BANDS].sum())
    most = _HIGH * tail * (1 + 2.5 / np.sqrt(witnesses))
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

    Matches may stop short where strangers begin, so only those in the next few bands are certain.
    """
    carried_on = matches_under(curve, band) * np.sqrt(min(1, _power(curve, band) / 3))
    least = _LOW * min(carried_on, curve.mixture.matches[:band][-_NEXT_BANDS:].sum())
    return float(np.clip(least - count_noise(least), 0, room / 4))


def matches_under(curve: ErrorCurve, band: int) -> float:
    return float(curve.mixture.matches[min(band, BANDS - 2)] / _width(curve) / _power(curve, band))


def cut_short(curve: ErrorCurve) -> bool:
    """Whether the search stopped while nearly every link was still a match."""
    found, floor = curve.found, np.array([lowest_seen(curve.found)])
    if heights(found, floor)[0] < 0.6:
        return False
    return bool(curve.mixture.right()[curve.tallies.band_of(floor)[0]] > 0.8)


def weakness(curve: ErrorCurve) -> float:
    """From 0 to 1: how nearly one spoilt field is enough to sink a match among the strangers."""
    found = curve.found
    halves = [(own.pairs.scores, int(sampled_records(own) / 2)) for own in found.within]
    nearest = [np.sort(scores)[-half] for scores, half in halves if len(scores) > half > 0]
    height = heights(found, np.array(min(nearest, default=0)))
    return float(np.interp(height, _WEAK_HEIGHTS, (0, 1)) ** 2)


def _width(curve: ErrorCurve) -> float:
    """Of one band, in logarithms of the height."""
    edges = curve.tallies.edges[:2]
    return float(np.diff(np.log(heights(curve.found, edges)))[0])


def _power(curve: ErrorCurve, band: int) -> float:
    found, matches = curve.found, curve.mixture.matches
    rising = int(np.count_nonzero(heights(found, curve.tallies.edges) <= 0.8))
    last = max(_FEWEST_BANDS, rising - 1)
    first = min(band, last - _FEWEST_BANDS)
    # With few fields the scores come in heaps, and `last` may fall between two.
    rise = np.log(matches[first : last + 1].max() / matches[first]) / (last - first)
    return float(max(_LEAST_POWER, rise / _width(curve)))
