"""Pairing a few things seen in the CLKs with things known in plain text."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from nearlink.core.base.arrays import Floats, Ints

_ROUNDS = 80
_MODEL_ERROR = 0.15


def align(misfit: Floats, seen: Floats, known: Floats) -> tuple[Ints, Ints, Floats]:
    """Rows of `seen`, their partners among `known`, and each pair's mean squared error.

    `misfit` is the squared error of each possible pair alone. `seen` and `known` are square:
    how the things of one side relate to each other, in standard errors.
    """
    others = 1 - np.eye(len(seen))
    known = known * (1 - np.eye(len(known)))
    belief = _belief(misfit / 4)
    for caution in np.geomspace(4, 1, _ROUNDS):
        # What each relation should be, and how unsure that is while the partners are in doubt.
        expected = belief @ known
        variance = 1 + belief @ known**2 - expected**2 + (_MODEL_ERROR * expected) ** 2
        precision = 1 / variance
        errors = misfit + (seen**2 * others) @ precision + others @ (expected**2 * precision)
        errors -= 2 * (seen * others) @ (expected * precision)
        cost = errors + others @ np.log(variance)
        belief += (_belief(cost / caution) - belief) / 4
    rows, columns = linear_sum_assignment(cost)
    return rows, columns, errors[rows, columns] / len(seen)


def _belief(cost: Floats) -> Floats:
    """Each row's chances of each partner, when two rows can hardly have the same one."""
    belief: Floats = softmax(-cost / 2, axis=1) + 1e-12
    for _ in range(10):
        belief /= np.maximum(1, belief.sum(axis=0))
        belief /= belief.sum(axis=1, keepdims=True)
    return belief


def count_misfit(counts: Ints, expected: Floats) -> Floats:
    """Squared standard errors. A count's square root has an error of a half, whatever its size."""
    misfit: Floats = 4 * (np.sqrt(counts)[:, None] - np.sqrt(expected)) ** 2
    return misfit
