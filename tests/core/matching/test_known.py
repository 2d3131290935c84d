"""Decisions beat the model, and earlier links stand."""

import numpy as np
import pytest

from nearlink.core.matching.known import Known
from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.scenarios.evaluation.in_process import encode_all
from nearlink.scenarios.evaluation.known_files import generated_files

NONE = np.zeros((0, 4), int)


def linked(files, seed=1, known=None):
    filters = encode_all(files.sets, files.schema, seed)
    return link_filters(filters, Scoring(), files.schema, known=known)


def pairs_of(linkage):
    return set(map(tuple, linkage.groups.tolist()))


@pytest.fixture(params=["standard", "fields"])
def files(request):
    return generated_files(request.param, 400, 2, mistakes=3)


def test_decisions_beat_any_score(files):
    (a, b), (c, d) = linked(files).groups[:2].tolist()
    known = Known(np.array([[1, d, 0, a]]), np.array([[0, c, 1, b]]), [], [])
    decided = linked(files, known=known)
    assert decided.groups[0].tolist() == [a, d] and decided.sure[0]
    assert not {(a, b), (c, d), (c, b)} & pairs_of(decided)


def test_reviewing_the_first_pairs_mends_errors_and_narrows_the_ranges():
    files = generated_files("fields", 1000, 2, mistakes=3)
    before = linked(files)
    listed = before.judged.pairs[:50]
    same = files.people[0][listed[:, 1]] == files.people[1][listed[:, 3]]
    after = linked(files, known=Known(listed[same], listed[~same], [], []))
    assert files.by_person(after.groups).errors < 0.7 * files.by_person(before.groups).errors
    assert (
        after.summary.comparisons[0].precision_range > before.summary.comparisons[0].precision_range
    )


def test_settled_people_keep_their_links_under_new_keys(files):
    before = linked(files)
    earlier = [np.arange(400), 400 + np.arange(400)]
    earlier[1][before.groups[:, 1]] = before.groups[:, 0]
    known = Known(NONE, NONE, earlier, 2 * [np.ones(400, bool)])
    assert any(pairs_of(linked(files, seed)) != pairs_of(before) for seed in (2, 3))
    assert all(pairs_of(linked(files, seed, known)) == pairs_of(before) for seed in (2, 3))


def test_a_pairs_evidence_adds_up_to_its_log_odds():
    judged = linked(generated_files("fields", 300, 2)).judged
    log_odds = sum(judged.evidence.values())
    assert 1 / (1 + np.exp(-log_odds)) == pytest.approx(judged.probability, abs=1e-4)
    assert (judged.evidence["surname"][judged.levels["surname"] == 1] < 0).all()
