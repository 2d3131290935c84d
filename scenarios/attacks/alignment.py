"""Pairing a few things seen in the CLKs with things known in plain text."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from nearlink.core.arrays import Floats, Ints


def align(misfit: Floats, seen: Floats, known: Floats) -> tuple[Ints, Ints, Floats]:
    """Rows of `seen`, their partners among `known`, and each pair's mean squared error.

    `misfit` is the squared error of each possible pair alone. `seen` and `known` are square:
    how the things of one side relate to each other, in standard errors.
    """
    seen, known = (relation * (1 - np.eye(len(relation))) for relation in (seen, known))
    cost = misfit
    for temperature in np.geomspace(30, 1, 40):
        belief = softmax(-cost / temperature, axis=1)
        belief /= np.maximum(1, belief.sum(axis=0))
        clash = (seen**2 @ belief.sum(axis=1))[:, None] + known**2 @ belief.sum(axis=0)
        cost = misfit + clash - 2 * seen @ belief @ known
    rows, columns = linear_sum_assignment(cost)
    return rows, columns, cost[rows, columns] / len(seen)


def count_misfit(counts: Ints, expected: Floats) -> Floats:
    """Squared standard errors. A count's square root has an error of a half, whatever its size."""
    misfit: Floats = 4 * (np.sqrt(counts)[:, None] - np.sqrt(expected)) ** 2
    return misfit
