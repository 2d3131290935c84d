import numpy as np
import pytest

from nearlink.scenarios.evaluation.known_files import KnownFiles, generated_files
from nearlink.scenarios.evaluation.scores import Quality


def files_of(*people):
    return KnownFiles(None, [], [np.array(own) for own in people])


def test_a_person_counts_once_whichever_rows_are_linked():
    files = files_of([0, 0, 1, 2], [0, 0, 1, 3])
    assert files.by_person(np.array([[0, 1], [1, 0], [3, 3]])) == Quality(1, 1, 1)


@pytest.mark.parametrize("seed", range(5))
def test_the_best_f1_is_that_of_trying_every_threshold(seed):
    rng = np.random.default_rng(seed)
    files = files_of(*rng.integers(0, 4, (2, 30)))
    links = np.column_stack([rng.permutation(30), rng.permutation(30)])
    scores = np.sort(rng.integers(0, 9, 30))[::-1] / 9
    plain = max(files.by_person(links[scores >= cut]).f1 for cut in scores)
    assert files.best_f1(links, scores) == pytest.approx(plain)


def test_files_are_cut_to_the_overlap_asked_for():
    cut = generated_files("standard", 400, 1).cut_to(0.1, 1)
    assert [len(cut.truth) / len(own) for own in cut.people] == pytest.approx([0.1] * 2, abs=0.005)
