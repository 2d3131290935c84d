import numpy as np
import pytest

from nearlink.core.errors import InputError
from nearlink.scenarios.evaluation.in_process import mean_and_margin
from nearlink.scenarios.evaluation.scores import (
    Quality,
    best_threshold,
    evaluate_columns,
    evaluate_rows,
)


def test_groups_are_scored_pair_by_pair():
    truth = {"a_id": ["1", "2"], "b_id": ["1", "2"], "c_id": ["1", "2"]}
    found = {"a_id": ["1", "2"], "b_id": ["1", ""], "c_id": ["1", "9"]}
    quality = evaluate_columns(found, truth)
    assert (quality.correct, quality.false, quality.missed) == (3, 1, 3)
    assert (quality.precision, quality.recall, quality.f1) == (0.75, 0.5, 0.6)


def test_no_links_is_perfect_only_if_there_were_none_to_find():
    assert (Quality(0, 0, 0).f1, Quality(0, 0, 4).f1, Quality(0, 0, 4).precision) == (1, 0, 0)


def test_a_file_without_id_columns_is_refused():
    with pytest.raises(InputError, match="a_id and b_id"):
        evaluate_columns({"id": []}, {"a_id": [], "b_id": []})


def test_the_best_threshold_cannot_split_a_tie():
    pairs = np.array([[0, 0], [1, 1], [2, 9], [3, 8], [4, 7]])
    scores = np.array([0.9, 0.8, 0.8, 0.8, 0.8])
    assert best_threshold(pairs, scores, pairs[:2]) == (0.9, Quality(1, 0, 1))


def test_the_margin_is_half_of_students_interval():
    assert mean_and_margin([1, 2, 3]) == pytest.approx((2, 4.3027 / 3**0.5), abs=1e-4)
    assert mean_and_margin([5]) == (5, 0)


def test_row_numbers_pairs_and_people_get_one_score():
    rows, true_rows = [[0, 0], [1, 0], [2, 5], [3, -1]], np.array([[0, 0], [1, 0], [2, 2], [3, 3]])
    pairs = {"a_id": ["0", "1", "2"], "b_id": ["0", "0", "5"]}
    truth = {"a_id": ["0", "1", "2", "3"], "b_id": ["0", "0", "2", "3"]}
    people = {"file": [*"aaaabbbb"], "id": [*"01230235"], "person": [*"xxyzxuvy"]}
    scores = [
        evaluate_rows(rows, true_rows),
        *(evaluate_columns(f, truth) for f in (pairs, people)),
    ]
    assert {(one.correct, one.false, one.missed) for one in scores} == {(2, 1, 2)}
    nothing = np.empty((0, 2), int)
    assert (evaluate_rows(nothing, true_rows).missed, evaluate_rows(nothing, nothing).f1) == (4, 1)


def test_a_truth_without_one_files_ids_is_refused():
    found = {"file": [*"ab"], "id": ["1", "2"], "person": [*"xx"]}
    for truth in ({"id": ["1"], "person": ["x"]}, {"file": ["a"], "id": ["1"], "person": ["x"]}):
        with pytest.raises(InputError, match="none of the ids of file b"):
            evaluate_columns(found, truth)
