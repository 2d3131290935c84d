import numpy as np
import pytest

from nearlink.core.errors import InputError
from nearlink.scenarios.experiments.evaluation import Quality, best_threshold, evaluate_ids
from nearlink.scenarios.experiments.in_process import mean_and_margin


def test_groups_are_scored_pair_by_pair():
    truth = {"a_id": ["1", "2"], "b_id": ["1", "2"], "c_id": ["1", "2"]}
    found = {"a_id": ["1", "2"], "b_id": ["1", ""], "c_id": ["1", "9"]}
    quality = evaluate_ids(found, truth)
    assert quality == Quality(correct=3, false=1, missed=3)
    assert (quality.precision, quality.recall, quality.f1) == (0.75, 0.5, 0.6)


def test_no_links_is_perfect_only_if_there_were_none_to_find():
    assert (Quality(0, 0, 0).f1, Quality(0, 0, 4).f1, Quality(0, 0, 4).precision) == (1, 0, 0)


def test_a_file_without_id_columns_is_refused():
    with pytest.raises(InputError, match="a_id and b_id"):
        evaluate_ids({"id": []}, {"a_id": [], "b_id": []})


def test_the_best_threshold_cannot_split_a_tie():
    pairs = np.array([[0, 0], [1, 1], [2, 9], [3, 8], [4, 7]])
    scores = np.array([0.9, 0.8, 0.8, 0.8, 0.8])
    assert best_threshold(pairs, scores, pairs[:2]) == (0.9, Quality(1, 0, 1))


def test_the_margin_is_half_of_students_interval():
    assert mean_and_margin([1, 2, 3]) == pytest.approx((2, 4.3027 / 3**0.5), abs=1e-4)
    assert mean_and_margin([5]) == (5, 0)
