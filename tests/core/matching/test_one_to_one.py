import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nearlink.core.compare.pairs import Pairs
from nearlink.core.matching import one_to_one
from nearlink.core.matching.groups import build_groups
from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from support.plain import greedy_links, random_filters, score_matrix


@settings(max_examples=60)
@given(
    seed=st.integers(0, 1000),
    length=st.sampled_from([8, 16, 100]),
    sizes=st.tuples(st.integers(1, 90), st.integers(1, 90)),
    similarity=st.sampled_from(["dice", "jaccard"]),
    threshold=st.sampled_from([0.0, 0.3, 0.8, 1.0]),
)
def test_short_lists_give_the_greedy_links_of_all_pairs(seed, length, sizes, similarity, threshold):
    rng = np.random.default_rng(seed)
    a, b = (random_filters(rng, size, length) for size in sizes)
    linkage = link_filters([a, b], Scoring(similarity=similarity, threshold=threshold))
    assert linkage.groups.tolist() == greedy_links(score_matrix(a, b, similarity), threshold)


def test_identical_filters_pair_off_in_row_order():
    crowd = np.full((2000, 8), 85, np.uint8)
    groups = link_filters([crowd, crowd], Scoring(threshold=0.9)).groups
    assert groups.tolist() == [[row, row] for row in range(2000)]


@pytest.mark.parametrize("solver", ["greedy", "optimal"])
@pytest.mark.parametrize("similarity", ["dice", "centred"])
@pytest.mark.parametrize("threshold", [None, 0.0])
def test_blank_filters_match_nothing(solver, similarity, threshold):
    blank, other = np.zeros((3, 8), np.uint8), np.full((3, 8), 7, np.uint8)
    scoring = Scoring(similarity=similarity, threshold=threshold, solver=solver)
    for filters in ([blank, blank], [blank, other], [other, blank], [other, blank[:0]]):
        assert link_filters(filters, scoring).groups.shape == (0, 2)


@pytest.mark.parametrize("seed", range(8))
def test_the_optimal_solver_weighs_what_networkx_does(seed, monkeypatch):
    monkeypatch.setattr(one_to_one, "_PAIRS_PER_BATCH", 10)
    rng = np.random.default_rng(seed)
    rows, columns = np.nonzero(rng.random((60, 50)) < 0.03)
    pairs = Pairs(rows, columns, rng.uniform(0.5, 1, len(rows)))
    graph = nx.Graph()
    graph.add_weighted_edges_from(zip(rows, columns + 100, pairs.scores - 0.5, strict=True))
    best = sum(graph.edges[edge]["weight"] for edge in nx.max_weight_matching(graph))
    chosen = one_to_one.optimal(pairs, 0.5)
    assert len(set(chosen.rows)) == len(set(chosen.columns)) == len(chosen.rows)
    assert (chosen.scores - 0.5).sum() == pytest.approx(best)


def test_a_group_holds_one_record_of_each_set_and_drops_its_weakest_conflict():
    def link(row, column, score):
        return Pairs(np.array([row]), np.array([column]), np.array([score]))

    links = {(0, 1): link(0, 0, 0.9), (1, 2): link(0, 5, 0.8), (0, 2): link(1, 5, 0.7)}
    groups, scores = build_groups(links, 3)
    assert (groups.tolist(), scores.tolist()) == ([[0, 0, 5]], [0.8])
