"""The steps themselves, with no session round them."""

import numpy as np
import pytest

from nearlink.core.compare.fieldwise import compared_fields
from nearlink.core.errors import InputError
from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.core.schema.presets import preset_schema
from nearlink.core.sealed.sizes import BLANK, ONE
from nearlink.core.sealed.vectors import field_vectors, score_vectors
from nearlink.protocol.sealed import terms
from nearlink.scenarios.experiments.evaluation import evaluate_rows
from nearlink.scenarios.experiments.sealed_run import link_sealed
from support.people import encoded_people


def check_exact(a, b, schema, scoring=Scoring(), **options):  # noqa: B008
    run = link_sealed([a, b], scoring, schema, **options)
    opened = run.opened[0, 1]
    plain = (score_vectors(a, schema).astype(float) @ score_vectors(b, schema).T).astype(int)
    rows, columns, scores = opened.pairs
    assert np.array_equal(np.rint(scores * ONE), plain[rows, columns])
    assert np.array_equal(opened.counts, np.histogram(plain, 1024, (BLANK, -BLANK))[0])
    if not opened.opening.did_not_fit:
        wanted = np.argwhere(plain >= round(opened.opening.floor * ONE)).tolist()
        found = sorted(np.column_stack([rows, columns]).tolist())
        shut = [pair for pair in wanted if pair not in found] if schema.layout == "fields" else []
        assert sorted(found + shut) == wanted
        for row, column in shut:  # One of its two rows has a better pair.
            assert scores[(rows == row) | (columns == column)].max() * ONE > plain[row, column]
    return run


@pytest.mark.parametrize("preset", ["standard", "fields"])
@pytest.mark.parametrize(
    ("first", "second"),
    [(0, 0), (0, 5), (5, 0), (1, 1), (1, 2), (2, 1), (2, 2), (33, 32), (33, 200)],
)
def test_opened_scores_equal_the_plain_products_at_any_size(preset, first, second):
    _, schema, (a, _) = encoded_people(300, preset)
    run = check_exact(a[:first], a[:second], schema, tile_pairs=32 * 32)
    if preset == "standard":
        assert sorted(run.linkage.groups.tolist()) == [[n, n] for n in range(min(first, second))]


def test_the_largest_scores_do_not_wrap_and_blank_clks_score_nothing():
    _, schema, (a, _) = encoded_people(300)
    rows = np.vstack([a[:20], ~a[:20], 0 * a[:5]])
    opened = check_exact(rows, rows, schema).opened[0, 1]
    assert opened.pairs.scores.max() > 0.999
    assert opened.counts[:16].sum() > 0  # A filter and its complement.
    assert opened.pairs.rows.max() < 40


@pytest.mark.slow
@pytest.mark.parametrize("sizes", [(1025, 1024), (10, 100_000), (100_000, 10)])
def test_real_tiles_one_row_over_and_very_thin(sizes):
    _, schema, (a, _) = encoded_people(max(sizes))
    run = check_exact(a[: sizes[0]], a[: sizes[1]], schema)
    assert {(n, n) for n in range(min(sizes))} == set(map(tuple, run.linkage.groups.tolist()))


@pytest.mark.parametrize("sizes", [(300, 200), (200, 300)])
def test_field_scores_equal_the_plain_products(sizes):
    _, schema, (a, b) = encoded_people(300, "fields")
    a, b = a[: sizes[0]], b[: sizes[1]]
    (rows, columns, _), found = check_exact(a, b, schema).opened[0, 1].fields
    x, y = field_vectors(a, schema).astype(int)[rows], field_vectors(b, schema).astype(int)[columns]
    parts = [list(schema.segment(field)) for field in schema.fields]
    plain = [(x[:, parts[f]] * y[:, parts[g]]).sum(axis=1) for f, g in compared_fields(schema)]
    assert len(rows) > 90
    assert np.array_equal(found, plain)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["standard", "fields", "hardened", "ngram", "article"])
def test_it_links_as_well_as_the_clk_protocol(preset):
    people, schema, filters = encoded_people(3000, preset, seed=4)
    sealed = link_sealed(filters, Scoring(), schema).linkage
    plain = link_filters(filters, Scoring(), schema)
    f1, wanted = (evaluate_rows(one.groups, people.truth).f1 for one in (sealed, plain))
    assert f1 > wanted - 0.005
    if preset == "standard":
        assert sealed.summary.openings[0].opened < len(people.truth) + 0.04 * 3000


@pytest.mark.slow
def test_the_screen_keeps_shut_most_strangers_and_hardly_a_match():
    people, schema, (a, b) = encoded_people(2000, "fields", seed=5)
    opened = check_exact(a, b, schema).opened[0, 1]
    plain = score_vectors(a, schema).astype(float) @ score_vectors(b, schema).T
    above = set(map(tuple, np.argwhere(plain >= round(opened.opening.floor * ONE)).tolist()))
    found, truth = set(zip(*opened.pairs[:2], strict=True)), set(map(tuple, people.truth.tolist()))
    assert opened.opening.did_not_fit == 0
    assert len(found - truth) < 0.6 * len(above - truth)
    assert len((above - found) & truth) <= 2


@pytest.mark.parametrize("seed", range(4))
def test_a_small_file_opens_only_a_handful_of_strangers(seed):
    people, schema, filters = encoded_people(30, seed=seed)
    (opening,) = link_sealed(filters, Scoring(), schema).linkage.summary.openings
    assert len(people.truth) - 2 <= opening.opened <= len(people.truth) + 8


def test_a_given_threshold_opens_nothing_lower_and_pairs_past_the_room_are_counted():
    _, schema, (a, b) = encoded_people(300)
    assert check_exact(a, b, schema, Scoring(threshold=0.8)).opened[0, 1].pairs.scores.min() > 0.797
    crowd = np.vstack([a[:100], a[:1].repeat(60, axis=0)])
    (opening,) = check_exact(crowd, crowd, schema, Scoring(threshold=0.9)).linkage.summary.openings
    assert opening.opened + opening.did_not_fit == 99 + 61 * 61
    assert 0 < opening.opened < 500


def test_a_persons_variants_link_as_one():
    people, schema, (a, b) = encoded_people(300)
    persons = [np.tile(np.arange(300), 2), np.arange(300)]
    linkage = link_sealed([np.vstack([a, a]), b], Scoring(), schema, persons=persons).linkage
    assert evaluate_rows(linkage.groups, people.truth).f1 > 0.97


@pytest.mark.parametrize(
    ("schema", "scoring", "named"),
    [
        (
            preset_schema("standard", ["given_name", "surname"]),
            Scoring(similarity="dice"),
            "--similarity dice",
        ),
        (preset_schema("ngram", ["given_name", "surname"]), Scoring(threshold=0.8), "--threshold"),
        (
            preset_schema("standard", ["given_name", "surname", "identifier"]),
            Scoring(),
            "identifier",
        ),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(schema, scoring, named):
    with pytest.raises(InputError, match=named):
        terms.check(schema, scoring, 100)
