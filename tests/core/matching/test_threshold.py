import numpy as np
import pytest

from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.scenarios.evaluation.in_process import with_hindsight
from nearlink.scenarios.evaluation.scores import evaluate_rows
from support.people import encoded_people

PRESETS = ["standard", "fields"]


def automatic(filters, schema):
    return link_filters(filters, Scoring(), schema)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("overlap", [0.1, 0.5, 1.0])
@pytest.mark.slow
def test_the_automatic_threshold_is_near_the_best(preset, overlap):
    people, schema, filters = encoded_people(5000, preset, overlap=overlap)
    linkage = automatic(filters, schema)
    quality = evaluate_rows(linkage.groups, people.truth)
    assert quality.f1 >= max(0.95, with_hindsight(filters, schema, people.truth)[1].f1 - 0.01)
    estimate = linkage.summary.comparisons[0].estimated_precision
    assert estimate == pytest.approx(quality.precision, abs=0.03)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("records", [20, 5000])
@pytest.mark.slow
def test_files_that_share_nobody_are_left_unlinked(preset, records):
    _, schema, filters = encoded_people(records, preset, overlap=0.0)
    assert len(automatic(filters, schema).groups) < 0.005 * records


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("overlap", [0.5, 1.0])
def test_twenty_records_are_enough(preset, overlap):
    runs = [encoded_people(20, preset, seed, overlap=overlap) for seed in range(10)]
    found = [evaluate_rows(automatic(f, schema).groups, p.truth) for p, schema, f in runs]
    assert sum(one.errors for one in found) <= 3


@pytest.mark.parametrize("small_first", [True, False])
def test_a_small_file_against_a_large_one(small_first):
    people, schema, (a, b) = encoded_people(5000)
    truth = people.truth[people.truth[:, 0] < 200]
    order = slice(None, None, 1 if small_first else -1)
    groups = automatic([a[:200], b][order], schema).groups[:, order]
    assert evaluate_rows(groups, truth).f1 > 0.97


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("records", [1, 3, 500])
def test_a_file_links_to_its_own_copy(preset, records):
    _, schema, (a, _) = encoded_people(records, preset)
    assert sorted(automatic([a, a], schema).groups.tolist()) == [[n, n] for n in range(records)]


@pytest.mark.parametrize("preset", PRESETS)
def test_duplicates_within_the_files_do_not_hide_the_matches(preset):
    people, schema, filters = encoded_people(2000, preset)
    doubled = [np.vstack([rows, rows[:1000]]) for rows in filters]
    groups = np.unique(automatic(doubled, schema).groups % 2000, axis=0)
    assert evaluate_rows(groups, people.truth).f1 > 0.97


def test_a_given_threshold_overrides_the_estimate():
    _, schema, filters = encoded_people(2000)
    linkage = link_filters(filters, Scoring(threshold=0.9), schema)
    assert 0.9 <= linkage.scores.min() < 0.91
    assert not linkage.summary.comparisons[0].automatic
