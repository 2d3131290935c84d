from itertools import product

import numpy as np

from nearlink.core.compare.fieldwise import merge_crosswise
from nearlink.core.matching.levels import EXACT
from nearlink.core.matching.slips import slip_weights
from nearlink.core.schema.presets import preset_schema


def weights_for(patterns):
    """A pattern has each field's level."""
    levels = np.array(patterns * 1000).T
    exact = (levels == EXACT).sum(axis=1) / (levels > 0).sum(axis=1)
    return slip_weights(levels, np.ones(levels.shape[1]), exact)


def test_independent_errors_get_no_weight():
    assert np.allclose(weights_for(list(product([0, 2, EXACT, EXACT], repeat=4))), 0)


def test_where_errors_come_singly_a_second_counts_against():
    _, one, two, _ = weights_for([(2, EXACT, EXACT), (EXACT, 2, EXACT), (EXACT, EXACT, 2)])
    assert one > 0 > two


def test_swapped_names_always_lose_one_exact_match():
    schema = preset_schema("fields", ["given_name", "surname"])
    crosswise = [[1, 0.7, 1], [1, 1, 0.7]]
    merged = merge_crosswise(np.vstack([np.zeros((2, 3)), crosswise]), schema)
    assert merged.tolist() == [[0.99, 0.7, 0.99], [1, 0.99, 0.7]]
