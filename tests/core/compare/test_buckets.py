import numpy as np
import pytest

from nearlink.core.compare.buckets import WINDOW, search_table
from nearlink.core.compare.shortlists import NOBODY, Shortlists
from nearlink.core.compare.similarity import MEASURES, prepare
from support.plain import random_filters, score_matrix


def searched(a, b, first_byte, similarity, floor):
    sides = prepare([a, b], similarity)
    mask = np.zeros(8 * sides[0].words.shape[1], np.uint8)
    mask[0] = first_byte
    lists = Shortlists.empty(len(a), 4, floor)
    search_table(*sides, mask.view(np.uint64), MEASURES[similarity], lists)
    return lists


@pytest.mark.parametrize("similarity", MEASURES)
@pytest.mark.parametrize(("length", "floor"), [(64, 0.0), (1024, 0.05), (1600, 0.5)])
def test_a_table_equals_its_plain_twin(similarity, length, floor):
    rng = np.random.default_rng(length)
    a, b = random_filters(rng, 300, length), random_filters(rng, 403, length)
    lists = searched(a, b, 0b11, similarity, floor)
    together = (a[:, :1] & 0b11) == (b[:, 0] & 0b11)
    scores = np.where(together, score_matrix(a, b, similarity), np.nan)
    best = -np.sort(-np.fmax(scores, floor), axis=1)[:, :4]
    np.testing.assert_allclose(lists.scores, best, atol=1e-7)
    rows, places = np.nonzero(lists.columns != NOBODY)
    found = scores[rows, lists.columns[rows, places]]
    np.testing.assert_allclose(found, lists.scores[rows, places], atol=1e-7)


def test_in_a_crowded_bucket_each_record_meets_a_window_of_its_own():
    crowd = np.full((3 * WINDOW + 5, 16), 85, np.uint8)
    lists = searched(crowd, crowd, 255, "dice", 0.0)
    assert lists.columns[:, 0].tolist() == list(range(len(crowd)))


def test_shortlists_rank_scores_that_differ_only_in_their_last_digits():
    rng = np.random.default_rng(1)
    scores = rng.choice([0.0, 0.3, 1.0], (5000, 4)) * (1 - rng.integers(3, size=(5000, 4)) * 2e-16)
    scores = -np.sort(-scores, axis=1)
    pairs = Shortlists(np.tile(np.arange(4), (5000, 1)), scores).pairs()
    plain = sorted((-score, *place) for place, score in np.ndenumerate(scores))
    assert list(zip(-pairs.scores, pairs.rows, pairs.columns, strict=True)) == plain
