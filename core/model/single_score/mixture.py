"""Splitting the links of each band of score into matches and strangers.

Two smooth curves are fitted at once: the number of matches, and the rate at which two strangers
score so. The links are their sum. The witnesses show the strangers, each with a bias of its own,
and also second rows of one person, which score as matches do. Shape tells those apart: strangers
grow rarer as the score rises, and matches do not.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from nearlink.core.base.arrays import Floats
from nearlink.core.model.single_score.candidates import Candidates
from nearlink.core.model.single_score.count_fit import Beliefs, Cause, fit_counts
from nearlink.core.model.single_score.tallies import BANDS, Tallies, heights

_KNOTS = 14
# One slip costs a record a tenth or more, so few matches score between this and an exact copy.
_ONE_SLIP = 0.8
_FIRM = 0.05
_FEW_REPEATS = -5.5
_TELLING_REPEATS = 0.12

# The parameters, all logarithms. Each curve has its knots and then its last band. Each witness
# has a bias and its slope, and a rate of repeats and its slope.
_EACH = np.eye(2 * (_KNOTS + 1) + 16)
_STRANGERS, _MATCHES = _EACH[: _KNOTS + 1], _EACH[_KNOTS + 1 : -16]
_BIAS, _BIAS_SLOPE, _REPEATS, _REPEATS_SLOPE = _EACH[-16:].reshape(4, 4, -1)
_ALONG = np.minimum(1, np.arange(BANDS) / (BANDS - 2))[:, None]
_BETWEEN_KNOTS = np.zeros((BANDS, _KNOTS + 1))
_BETWEEN_KNOTS[:-1, :-1] = np.maximum(0, 1 - abs(_ALONG[:-1] * (_KNOTS - 1) - np.arange(_KNOTS)))
_BETWEEN_KNOTS[-1, -1] = 1
# A small file has too few strangers to show how high they reach, so each band is given some.
_ASSUMED_STRANGERS = 2 * (1 - _ALONG[:, 0]) ** 2


@dataclass(frozen=True)
class Mixture:
    """Each array has one entry a band."""

    matches: Floats
    log_odds: Floats
    """That a link is a match."""
    spread: Floats
    """The standard error of `log_odds`."""
    repeats: tuple[float, float]
    """For each file, how many other rows of its person a record has, on average."""

    def right(self, shift: Floats | float = 0) -> Floats:
        """The share of links that are matches, with the log odds moved by `shift`."""
        return np.asarray(expit(self.log_odds + shift))


def fit_mixture(found: Candidates, tallies: Tallies) -> Mixture:
    strangers, matches = _BETWEEN_KNOTS @ _STRANGERS, _BETWEEN_KNOTS @ _MATCHES
    witnesses = tallies.runners_up + tallies.within
    strong_links = max(1, tallies.links[2 * BANDS // 3 :].sum())
    biased = [strangers + _BIAS[n] + (_ALONG - 0.4) * _BIAS_SLOPE[n] for n in range(4)]
    repeated = [matches + _REPEATS[n] + (_ALONG - 1) * _REPEATS_SLOPE[n] for n in range(4)]
    pairs = np.concatenate([tallies.free_pairs * tallies.looked_at, *(w.pairs for w in witnesses)])
    people = np.concatenate([tallies.looked_at, *(w.records / strong_links for w in witnesses)])
    counts, seen = np.concatenate([tallies.links, *(w.seen for w in witnesses)]), pairs > 0
    causes = (
        Cause(np.vstack([strangers, *biased])[seen], pairs[seen]),
        Cause(np.vstack([matches, *repeated])[seen], people[seen]),
    )
    # Repeats show among the very best scores. With none there, a hump lower down is strangers,
    # such as housemates. With some, a hump is more repeats.
    repeats = bool(tallies.witnessed[-1] > _TELLING_REPEATS * tallies.links[-1] + 2)
    beliefs = _beliefs(found, tallies, repeats)
    starts = [beliefs.likeliest()]
    if repeats:  # Few repeats and many are rival readings, so start from each.
        starts.append(starts[0] - _FEW_REPEATS * _REPEATS.sum(axis=0))
    fits = [fit_counts(counts[seen], causes, beliefs, start) for start in starts]
    fit = min(fits, key=lambda one: one.cost)
    contrast = matches - strangers
    assumed = _ASSUMED_STRANGERS / max(1, found.within[0].records * found.within[1].records)
    chance = (np.exp(strangers @ fit.parameters) + assumed) * tallies.free_pairs
    a, b = (float(np.exp(rows @ fit.parameters).sum() / strong_links) for rows in repeated[2:])
    return Mixture(
        matches=np.exp(matches @ fit.parameters),
        log_odds=matches @ fit.parameters - np.log(chance),
        spread=np.sqrt(((contrast @ fit.covariance) * contrast).sum(axis=1)),
        repeats=(a, b),
    )


def _beliefs(found: Candidates, tallies: Tallies, repeats: bool) -> Beliefs:
    """Loose, but for the two shapes. They decide only where a small file leaves bands empty."""
    beliefs, records = Beliefs(), max(1, min(own.records for own in found.within))
    bands = np.linspace(0, BANDS - 2, _KNOTS)
    knots = np.interp(bands, np.arange(BANDS), tallies.edges)
    _of_strangers(beliefs, records, humps=not repeats)
    high = heights(found, knots)
    last = int(np.count_nonzero(high <= _ONE_SLIP)) - 1
    _of_matches(beliefs, records, last, span=np.log(high[-1] / high[0]))
    _of_witnesses(beliefs)
    return beliefs


def _of_strangers(beliefs: Beliefs, records: int, humps: bool) -> None:
    curve, top = _STRANGERS[:-1], _STRANGERS[-1]
    beliefs.about(curve[0], -np.log(records), 3)
    beliefs.at_least(-np.diff(curve, axis=0), 0, 0.4 if humps else _FIRM)
    beliefs.about(np.diff(curve, axis=0), -1.2, 3.3)
    beliefs.about(np.diff(curve, 2, axis=0), 0, 0.9)
    beliefs.about(top - curve[-1], 0, 1.5)
    beliefs.at_least(curve[-1] - top, -1, 2 * _FIRM)


def _of_matches(beliefs: Beliefs, records: int, last_rising: int, span: float) -> None:
    """`span` is the width of all the bands, in logarithms of the score."""
    steps, bends = (np.diff(_MATCHES[:-1], order, axis=0) for order in (1, 2))
    step, top = span / (_KNOTS - 1), _MATCHES[-1] - _MATCHES[last_rising]
    beliefs.about(_MATCHES[last_rising], np.log(records / 100), 4)
    beliefs.at_least(steps[:last_rising], 0.3 * step, _FIRM)
    beliefs.about(steps[:last_rising], 2.5 * step, 5 * step)
    beliefs.about(bends[: last_rising - 1], 0, 0.35)
    beliefs.about(np.vstack([steps[last_rising:], bends[last_rising - 1 :]]), 0, 1)
    beliefs.at_least(top, 0, _FIRM)
    beliefs.about(top, 2, 1.5)


def _of_witnesses(beliefs: Beliefs) -> None:
    """Runners-up overstate a little. Pairs within a file do so more, in a patchy one threefold."""
    runners_up, within = slice(2), slice(2, 4)
    beliefs.about(_BIAS[runners_up], 0.1, 0.2)
    beliefs.about(_BIAS_SLOPE[runners_up], 0, 0.3)
    beliefs.about(_BIAS[within], 0.2, 0.8)
    beliefs.about(_BIAS_SLOPE[within], 0, 1)
    beliefs.about(_REPEATS, _FEW_REPEATS, 3)
    beliefs.about(_REPEATS_SLOPE, 0, 1)
    # One file's repeats are the other's runners-up.
    beliefs.about(_REPEATS[runners_up] - _REPEATS[within][::-1], 0, 2.5)
