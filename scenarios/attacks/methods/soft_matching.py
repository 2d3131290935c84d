"""Matching two graphs whose edges say too little for any one pair to be trusted.

Every CLK keeps a chance of being each person, and every edge counts by those chances. It holds
both graphs whole, so it is for small ones.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from nearlink.core.base.arrays import Floats, Ints
from nearlink.scenarios.attacks.methods.graphs import sample

_FIRST_SURENESS, _LAST_SURENESS = 0.002, 0.8
_WATCHED, _ADJUSTMENTS = 250, 2
_FIRST_TRUST, _MOST_GROWTH, _TRUST_IN_KNOWN = 0.22, 8, 0.7
_UNLISTED_ODDS = 0.3
_LEAST_LOG_ODDS = -30


def soft_match(seen: Floats, expected: Floats, known: Ints, rounds: int) -> Ints:
    """Pairs other than the `known`, the clearest first. Edges are in standard errors.

    A belief comes back through its neighbours and confirms itself. So the evidence is scaled
    down, and beliefs may grow surer only slowly.
    """
    rows, people = (
        np.setdiff1d(np.arange(len(side)), taken)
        for side, taken in zip((seen, expected), known.T, strict=True)
    )
    if not len(rows) or not len(people):
        return known[:0]
    to_known, from_known = seen[np.ix_(rows, known[:, 0])], expected[np.ix_(known[:, 1], people)]
    fixed = _TRUST_IN_KNOWN * _log_odds(to_known, from_known, np.ones_like(from_known))
    seen, expected = seen[np.ix_(rows, rows)], expected[np.ix_(people, people)]
    np.fill_diagonal(seen, 0)
    np.fill_diagonal(expected, 0)
    belief, squares = _chances(fixed), expected**2
    watched, trust = sample(len(rows), _WATCHED), _FIRST_TRUST
    first = _FIRST_SURENESS + _sureness(belief)
    for limit in np.geomspace(first, max(first, _LAST_SURENESS), rounds):
        # The edge from each CLK's partner to each person, and how unsure that is.
        mean = belief @ expected
        scores = _log_odds(seen, mean, np.maximum(belief @ squares - mean**2, 0) + 1)
        most = min(1, trust * _MOST_GROWTH ** (1 / rounds))
        for _ in range(_ADJUSTMENTS):
            now = _sureness(_chances(fixed[watched] + trust * scores[watched]))
            trust = float(np.clip(trust * (limit / now) ** 0.25, 0.05, most))
        scores = fixed + trust * scores
        belief += (_chances(scores) - belief) / 2
    at, to = linear_sum_assignment(np.maximum(scores, _LEAST_LOG_ODDS), maximize=True)
    order = np.lexsort((-scores[at, to], -belief[at, to].round(1)))
    return np.column_stack([rows[at], people[to]])[order]


def _sureness(belief: Floats) -> float:
    """How often two draws of a CLK's partner would agree."""
    return float(np.vdot(belief, belief)) / len(belief)


def _log_odds(seen: Floats, mean: Floats, variance: Floats) -> Floats:
    """That each CLK is each person, rather than anyone at all."""
    squares = seen**2

    def likelihoods(mean: Floats, variance: Floats) -> Floats:
        constant = (mean**2 / variance + np.log(variance)).sum(axis=0)
        logs: Floats = seen @ (mean / variance) + (squares @ (1 - 1 / variance) - constant) / 2
        return logs

    anyone = mean.mean(axis=1)[:, None], (variance.mean(axis=1) + mean.var(axis=1))[:, None]
    return likelihoods(mean, variance) - likelihoods(*anyone)


def _chances(scores: Floats) -> Floats:
    """A person in demand is marked down. A CLK's chance of being unlisted goes to everyone."""
    best, count = np.maximum(scores.max(axis=1), 0), scores.shape[1]
    odds: Floats = np.exp(np.maximum(scores - best[:, None], _LEAST_LOG_ODDS))
    unlisted = _UNLISTED_ODDS * count * np.exp(np.maximum(-best, _LEAST_LOG_ODDS))
    free = np.ones(count, np.float32)
    for _ in range(4):
        free = 1 / np.maximum(1, (1 / (odds @ free + unlisted)) @ odds)
    odds *= free
    odds += unlisted[:, None] / count
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
