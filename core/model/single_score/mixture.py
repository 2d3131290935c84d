"""Splitting the links of each band of score into matches and non-matches.

Two smooth curves are fitted at once: the number of matches, and the rate at which two non-matches
score so. The links are their sum. The samples show the non-matches, each with a bias of its own,
and also second rows of one person, which score as matches do. Shape tells those apart: non-matches
grow rarer as the score rises, and matches do not.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from nearlink.core.base.arrays import Floats
from nearlink.core.model.single_score.candidates import Candidates
from nearlink.core.model.single_score.tallies import BANDS, Tallies, normalised

# Counts are negative binomial, so that no band is trusted to better than a fifth or so. Without
# this, the large counts of a large file would turn any flaw in the model into certainty.
_DISPERSION = 25.0
_MOST_ROUNDS, _MOST_HALVINGS = 60, 14
_LONGEST_STEP = 3.0
_SETTLED = 2e-3
_KNOTS = 14
# One typo costs a record a tenth or more, so few matches score between this and an exact copy.
_ONE_TYPO = 0.8
_FIRM = 0.05
_FEW_REPEATS = -5.5
_TELLING_REPEATS = 0.12

# The parameters, all logarithms. Each curve has its knots and then its last band. Each sample
# has a bias and its slope, and a rate of repeats and its slope.
_EACH = np.eye(2 * (_KNOTS + 1) + 16)
_NON_MATCHES, _MATCHES = _EACH[: _KNOTS + 1], _EACH[_KNOTS + 1 : -16]
_BIAS, _BIAS_SLOPE, _REPEATS, _REPEATS_SLOPE = _EACH[-16:].reshape(4, 4, -1)
_ALONG = np.minimum(1, np.arange(BANDS) / (BANDS - 2))[:, None]
_BETWEEN_KNOTS = np.zeros((BANDS, _KNOTS + 1))
_BETWEEN_KNOTS[:-1, :-1] = np.maximum(0, 1 - abs(_ALONG[:-1] * (_KNOTS - 1) - np.arange(_KNOTS)))
_BETWEEN_KNOTS[-1, -1] = 1
# A small file has too few non-matches to show how high they reach, so each band is given some.
_ASSUMED_NON_MATCHES = 2 * (1 - _ALONG[:, 0]) ** 2


class Cause(NamedTuple):
    """It gives `exposure * exp(design @ parameters)` of each count, on average."""

    design: Floats
    exposure: Floats

    def expected(self, parameters: Floats) -> Floats:
        return self.exposure * np.exp(np.minimum(self.design @ parameters, 50))


@dataclass
class Priors:
    """What some sums of the parameters are held to be before any count is seen."""

    _rows: list[Floats] = field(default_factory=list)
    _targets: list[float] = field(default_factory=list)
    _one_sided: list[bool] = field(default_factory=list)

    def about(self, sums: Floats, value: float, spread: float) -> None:
        self._add(sums, value, spread, one_sided=False)

    def at_least(self, sums: Floats, value: float, spread: float) -> None:
        self._add(sums, value, spread, one_sided=True)

    def _add(self, sums: Floats, value: float, spread: float, one_sided: bool) -> None:
        for row in np.atleast_2d(sums):
            self._rows.append(row / spread)
            self._targets.append(value / spread)
            self._one_sided.append(one_sided)

    def arrays(self) -> tuple[Floats, Floats, Floats]:
        """Rows, targets, and how far above its target each row may be charged for being."""
        ceilings = np.where(self._one_sided, 0, np.inf)
        return np.array(self._rows), np.array(self._targets), ceilings

    def likeliest(self) -> Floats:
        rows, targets, ceilings = self.arrays()
        rows, targets = rows[ceilings > 0], targets[ceilings > 0]
        return np.linalg.solve(rows.T @ rows, rows.T @ targets)


class Fit(NamedTuple):
    cost: float
    parameters: Floats
    covariance: Floats


def fit_counts(counts: Floats, causes: tuple[Cause, Cause], priors: Priors, start: Floats) -> Fit:
    """The likeliest parameters near `start`, by Fisher scoring.

    SciPy's optimisers stop at slightly other points, which changes a link in about 1% of runs.
    """
    rows, targets, ceilings = priors.arrays()

    def cost_of(parameters: Floats) -> float:
        mean = causes[0].expected(parameters) + causes[1].expected(parameters) + 1e-12
        misfit = (counts + _DISPERSION) * np.log(mean + _DISPERSION) - counts * np.log(mean)
        strain = np.minimum(rows @ parameters - targets, ceilings)
        return float(misfit.sum() + strain @ strain / 2)

    parameters, cost = start, cost_of(start)
    for _ in range(_MOST_ROUNDS):
        first, second = (cause.expected(parameters)[:, None] for cause in causes)
        slopes = (first * causes[0].design + second * causes[1].design) / (first + second + 1e-12)
        mean = (first + second)[:, 0]
        trust = _DISPERSION / (_DISPERSION + mean)
        strain = rows @ parameters - targets
        active = strain < ceilings
        information = slopes.T @ (slopes * (trust * mean)[:, None]) + rows[active].T @ rows[active]
        pull = slopes.T @ (trust * (counts - mean)) - rows[active].T @ strain[active]
        step = np.linalg.solve(information, pull)
        if step @ pull < 2 * _SETTLED:
            break
        step /= max(1, np.abs(step).max() / _LONGEST_STEP)
        tries = (parameters + step / 2**halvings for halvings in range(_MOST_HALVINGS))
        better = next((one for one in tries if cost_of(one) < cost), None)
        if better is None:
            break
        parameters, cost = better, cost_of(better)
    return Fit(cost, parameters, np.linalg.inv(information))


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
    non_matches, matches = _BETWEEN_KNOTS @ _NON_MATCHES, _BETWEEN_KNOTS @ _MATCHES
    samples = tallies.runners_up + tallies.within
    strong_links = max(1, tallies.links[2 * BANDS // 3 :].sum())
    biased = [non_matches + _BIAS[n] + (_ALONG - 0.4) * _BIAS_SLOPE[n] for n in range(4)]
    repeated = [matches + _REPEATS[n] + (_ALONG - 1) * _REPEATS_SLOPE[n] for n in range(4)]
    pairs = np.concatenate([tallies.free_pairs * tallies.looked_at, *(w.pairs for w in samples)])
    people = np.concatenate([tallies.looked_at, *(w.records / strong_links for w in samples)])
    counts, seen = np.concatenate([tallies.links, *(w.seen for w in samples)]), pairs > 0
    causes = (
        Cause(np.vstack([non_matches, *biased])[seen], pairs[seen]),
        Cause(np.vstack([matches, *repeated])[seen], people[seen]),
    )
    # Repeats show among the very best scores. With none there, a hump lower down is non-matches,
    # such as housemates. With some, a hump is more repeats.
    repeats = bool(tallies.by_chance[-1] > _TELLING_REPEATS * tallies.links[-1] + 2)
    priors = _priors(found, tallies, repeats)
    starts = [priors.likeliest()]
    if repeats:  # Few repeats and many are rival readings, so start from each.
        starts.append(starts[0] - _FEW_REPEATS * _REPEATS.sum(axis=0))
    fits = [fit_counts(counts[seen], causes, priors, start) for start in starts]
    fit = min(fits, key=lambda one: one.cost)
    contrast = matches - non_matches
    assumed = _ASSUMED_NON_MATCHES / max(1, found.within[0].records * found.within[1].records)
    chance = (np.exp(non_matches @ fit.parameters) + assumed) * tallies.free_pairs
    a, b = (float(np.exp(rows @ fit.parameters).sum() / strong_links) for rows in repeated[2:])
    return Mixture(
        matches=np.exp(matches @ fit.parameters),
        log_odds=matches @ fit.parameters - np.log(chance),
        spread=np.sqrt(((contrast @ fit.covariance) * contrast).sum(axis=1)),
        repeats=(a, b),
    )


def _priors(found: Candidates, tallies: Tallies, repeats: bool) -> Priors:
    """Loose, but for the two shapes. They decide only where a small file leaves bands empty."""
    priors, records = Priors(), max(1, min(own.records for own in found.within))
    bands = np.linspace(0, BANDS - 2, _KNOTS)
    knots = np.interp(bands, np.arange(BANDS), tallies.edges)
    _of_non_matches(priors, records, humps=not repeats)
    high = normalised(found, knots)
    last = int(np.count_nonzero(high <= _ONE_TYPO)) - 1
    _of_matches(priors, records, last, span=np.log(high[-1] / high[0]))
    _of_samples(priors)
    return priors


def _of_non_matches(priors: Priors, records: int, humps: bool) -> None:
    curve, top = _NON_MATCHES[:-1], _NON_MATCHES[-1]
    priors.about(curve[0], -np.log(records), 3)
    priors.at_least(-np.diff(curve, axis=0), 0, 0.4 if humps else _FIRM)
    priors.about(np.diff(curve, axis=0), -1.2, 3.3)
    priors.about(np.diff(curve, 2, axis=0), 0, 0.9)
    priors.about(top - curve[-1], 0, 1.5)
    priors.at_least(curve[-1] - top, -1, 2 * _FIRM)


def _of_matches(priors: Priors, records: int, last_rising: int, span: float) -> None:
    """`span` is the width of all the bands, in logarithms of the score."""
    steps, bends = (np.diff(_MATCHES[:-1], order, axis=0) for order in (1, 2))
    step, top = span / (_KNOTS - 1), _MATCHES[-1] - _MATCHES[last_rising]
    priors.about(_MATCHES[last_rising], np.log(records / 100), 4)
    priors.at_least(steps[:last_rising], 0.3 * step, _FIRM)
    priors.about(steps[:last_rising], 2.5 * step, 5 * step)
    priors.about(bends[: last_rising - 1], 0, 0.35)
    priors.about(np.vstack([steps[last_rising:], bends[last_rising - 1 :]]), 0, 1)
    priors.at_least(top, 0, _FIRM)
    priors.about(top, 2, 1.5)


def _of_samples(priors: Priors) -> None:
    """Runners-up overstate a little. Pairs within a file do so more, in a patchy one threefold."""
    runners_up, within = slice(2), slice(2, 4)
    priors.about(_BIAS[runners_up], 0.1, 0.2)
    priors.about(_BIAS_SLOPE[runners_up], 0, 0.3)
    priors.about(_BIAS[within], 0.2, 0.8)
    priors.about(_BIAS_SLOPE[within], 0, 1)
    priors.about(_REPEATS, _FEW_REPEATS, 3)
    priors.about(_REPEATS_SLOPE, 0, 1)
    # One file's repeats are the other's runners-up.
    priors.about(_REPEATS[runners_up] - _REPEATS[within][::-1], 0, 2.5)
