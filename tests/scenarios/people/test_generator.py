import numpy as np
import polars as pl
import pytest

from nearlink.core.base.geo import distance_km
from nearlink.core.errors import InputError
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.rates import ErrorRates

NO_MISTAKES = ErrorRates(0, 0, 0, 0, 0)


def shared_rows(people):
    return [table[rows] for table, rows in zip(people.tables, people.truth.T, strict=True)]


@pytest.fixture(scope="module")
def clean():
    return generate(40_000, seed=1, rates=NO_MISTAKES)


def test_moves_have_the_stated_share_and_distances(clean):
    a, b = shared_rows(clean)
    km = distance_km(*(t[name].to_numpy() for t in (a, b) for name in ("latitude", "longitude")))
    np.testing.assert_allclose(km, clean.moved_km, atol=0.001)
    moves = km[km > 0]
    assert len(moves) / len(km) == pytest.approx(0.43, abs=0.015)
    assert (moves < 10).mean() == pytest.approx(0.6, abs=0.02)
    assert (moves > 50).mean() == pytest.approx(0.1, abs=0.015)
    assert (a["street"] != b["street"]).to_numpy()[km > 0].mean() > 0.99
    assert (a["postcode"] != b["postcode"]).to_numpy()[km > 50].mean() > 0.9
    assert a.filter(km == 0).drop("id").equals(b.filter(km == 0).drop("id"))


def test_households_mostly_move_whole(clean):
    b = shared_rows(clean)[1].with_columns(family=clean.households[1][clean.truth[:, 1]])
    families = b.group_by("family").agg(pl.len(), homes=pl.col("street").n_unique())
    assert 0.8 < (families.filter(pl.col("len") > 1)["homes"] == 1).mean() < 1


def test_there_are_relatives_twins_and_namesakes(clean):
    a = clean.tables[0]

    def share_repeated(*columns):
        return a.select("surname", "street", "suburb", *columns).is_duplicated().mean()

    assert share_repeated() > 0.4
    assert 0.001 < share_repeated("date_of_birth") < 0.02
    assert 0.001 < share_repeated("given_name") < 0.02
    assert a["surname"].mode()[0] == "Smith"


def test_ids_and_row_order_say_nothing_of_the_truth(clean):
    assert abs(np.corrcoef(clean.truth.T)[0, 1]) < 0.03
    assert clean.truth.mean() == pytest.approx(20_000, rel=0.02)


@pytest.mark.parametrize(
    ("rate", "column", "least", "most"),
    [
        ("typos", "surname", 0.27, 0.32),
        ("nicknames", "given_name", 0.1, 0.3),
        ("changed_surnames", "surname", 0.27, 0.32),
        ("swapped_dates", "date_of_birth", 0.08, 0.13),
        ("missing", "sex", 0.27, 0.32),
    ],
)
def test_each_mistake_has_its_own_rate(rate, column, least, most):
    rates = ErrorRates(**vars(NO_MISTAKES) | {rate: 0.3})
    a, b = shared_rows(generate(4000, seed=1, overlap=1, rates=rates))
    assert least < a[column].ne_missing(b[column]).mean() < most


def test_the_seed_decides_everything():
    one, same, other = (generate(300, seed=seed).tables[1] for seed in (1, 1, 2))
    assert one.equals(same) and not one.equals(other)


@pytest.mark.parametrize("wrong", [{"records": 0}, {"moved": 43}, {"overlap": np.nan}])
def test_a_value_out_of_range_is_named(wrong):
    with pytest.raises(InputError, match=f"--{next(iter(wrong))}"):
        generate(**{"records": 10} | wrong)
