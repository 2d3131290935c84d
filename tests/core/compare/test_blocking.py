import numpy as np
import pytest

from nearlink.core.base.workers import Threads
from nearlink.core.compare import blocking
from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.scenarios.evaluation.scores import are_true
from support.blocking import force_blocking
from support.people import encoded_people


@pytest.fixture(autouse=True)
def block_small_files(monkeypatch):
    force_blocking(monkeypatch)


@pytest.mark.parametrize("preset", ["standard", "fields"])
@pytest.mark.slow
def test_blocking_keeps_the_links_of_movers_and_of_changed_surnames(preset):
    people, schema, filters = encoded_people(5000, preset)
    exact = link_filters(filters, Scoring(exhaustive=True), schema)
    blocked = link_filters(filters, Scoring(), schema)
    assert exact.summary.comparisons[0].estimated_blocking_loss is None
    assert blocked.summary.comparisons[0].estimated_blocking_loss < 0.01
    found, kept = (are_true(people.truth, one.groups) for one in (exact, blocked))
    assert kept[found].mean() >= 0.99
    assert kept[found & (people.moved_km > 0)].mean() >= 0.98
    assert kept[found & people.changed_surname()].mean() >= 0.9


def test_the_number_of_threads_changes_nothing():
    _, schema, filters = encoded_people(2000)
    one, three = (link_filters(filters, Scoring(), schema, Threads(n)) for n in (1, 3))
    assert one.groups.tolist() == three.groups.tolist()


def test_a_crowd_of_identical_filters_is_paired_off():
    crowd = np.full((3000, 32), 85, np.uint8)
    groups = link_filters([crowd, crowd], Scoring(threshold=0.0)).groups
    assert len(set(groups[:, 0])) == len(set(groups[:, 1])) == len(groups) > 2900


@pytest.mark.parametrize("bytes_kept", [128, 1], ids=["identical", "near-empty"])
def test_a_crowd_does_not_cost_other_records_their_links(monkeypatch, bytes_kept):
    monkeypatch.setattr(blocking, "_MOST_ROUNDS", 2)
    people, schema, filters = encoded_people(2000)
    crowd = np.tile(filters[0][0], (1000, 1)) if bytes_kept == 128 else filters[0][:1000].copy()
    crowd[:, bytes_kept:] = 0
    crowded = [np.vstack([rows, crowd]) for rows in filters]
    groups = link_filters(crowded, Scoring(threshold=0.6), schema).groups
    assert are_true(people.truth, groups[(groups < 2000).all(axis=1)]).mean() > 0.95


def test_all_pairs_are_compared_when_blocking_costs_more(monkeypatch):
    monkeypatch.setattr(blocking, "PAIRS_PER_ROUND", 12_500)
    _, schema, filters = encoded_people(2000, "hardened")
    exact = link_filters(filters, Scoring(exhaustive=True), schema)
    assert link_filters(filters, Scoring(), schema).groups.tolist() == exact.groups.tolist()
