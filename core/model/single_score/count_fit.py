"""Fitting counts that each have two causes, by Fisher scoring on a penalised likelihood."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Floats

# Counts are negative binomial, so that no band is trusted to better than a fifth or so. Without
# this, the large counts of a large file would turn any flaw in the model into certainty.
_DISPERSION = 25.0
_MOST_ROUNDS, _MOST_HALVINGS = 60, 14
_LONGEST_STEP = 3.0
_SETTLED = 2e-3


class Cause(NamedTuple):
    """It gives `exposure * exp(design @ parameters)` of each count, on average."""

    design: Floats
    exposure: Floats

    def expected(self, parameters: Floats) -> Floats:
        return self.exposure * np.exp(np.minimum(self.design @ parameters, 50))


@dataclass
class Beliefs:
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


def fit_counts(counts: Floats, causes: tuple[Cause, Cause], beliefs: Beliefs, start: Floats) -> Fit:
    """The likeliest parameters near `start`."""
    rows, targets, ceilings = beliefs.arrays()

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
