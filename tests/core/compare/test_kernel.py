import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nearlink.core.base.workers import Threads
from nearlink.core.compare.exhaustive import Search, compare_all
from nearlink.core.compare.kernel import build_index
from nearlink.core.compare.shortlists import NOBODY
from nearlink.core.compare.similarity import MEASURES, prepare
from support.plain import random_filters, score_matrix


def check_against_plain(seed, length, rows, columns, similarity, floor):
    rng = np.random.default_rng(seed)
    a, b = random_filters(rng, rows, length), random_filters(rng, columns, length)
    wanted = Search(MEASURES[similarity], floor, 4, Threads(2))
    lists = compare_all(*prepare([a, b], similarity), wanted)
    for row, scores in enumerate(score_matrix(a, b, similarity)):
        filled = lists.columns[row] != NOBODY
        found, found_scores = lists.columns[row, filled], lists.scores[row, filled]
        passing = np.flatnonzero(scores >= floor)
        best = passing[np.argsort(-scores[passing], kind="stable")][:4]
        if similarity != "centred":
            assert found.tolist() == best.tolist()
            assert found_scores.tolist() == scores[best].tolist()
        else:  # The twin rounds differently, so near-ties may come in another order.
            np.testing.assert_allclose(found_scores, scores[found], atol=1e-7)
            padded = [np.append(s, [floor] * 4)[:4] for s in (found_scores, scores[best])]
            np.testing.assert_allclose(*padded, atol=1e-7)


@settings(max_examples=80)
@given(
    seed=st.integers(0, 1000),
    length=st.sampled_from([1, 7, 63, 64, 65, 511, 513, 1000, 1024, 2051]),
    rows=st.sampled_from([1, 2, 31, 129, 300]),
    columns=st.sampled_from([1, 3, 511, 513, 1300]),
    similarity=st.sampled_from(list(MEASURES)),
    floor=st.sampled_from([0.0, 0.05, 0.5, 0.8, 1.0]),
)
@example(seed=1, length=65_536, rows=9, columns=20, similarity="dice", floor=0.9)
def test_the_kernel_equals_its_plain_twin(seed, length, rows, columns, similarity, floor):
    check_against_plain(seed, length, rows, columns, similarity, floor)


def test_a_subset_exactly_at_the_threshold_is_kept():
    a, b = (np.packbits(np.arange(256)[None] < size, axis=1) for size in (51, 149))
    lists = compare_all(*prepare([a, b], "dice"), Search(MEASURES["dice"], 0.51, 1, Threads(1)))
    assert lists.columns.tolist() == [[0]]


def test_copies_of_one_filter_are_indexed_only_as_often_as_they_can_be_listed():
    (side,) = prepare([np.full((5000, 16), 85, np.uint8)], "dice")
    assert build_index(side, 8).order.tolist() == list(range(8))


@pytest.mark.slow
def test_a_cpu_with_no_vector_extensions_gets_the_same_results():
    code = "import runpy, sys; check = runpy.run_path(sys.argv[1])['check_against_plain'];"
    code += "check(1, 1000, 40, 700, 'dice', 0.5)"
    environment = os.environ | {
        "NUMBA_CPU_NAME": "generic",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    subprocess.run([sys.executable, "-c", code, __file__], env=environment, check=True)
