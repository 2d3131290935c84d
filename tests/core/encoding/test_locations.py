import numpy as np
import pytest
from scipy.stats import spearmanr

from nearlink.core.base.geo import destination, distance_km
from nearlink.core.encoding.locations import distinct_columns
from nearlink.core.schema.fields import LocationField
from nearlink.scenarios.measurements import address_distance

KEY = bytes(32)


@pytest.mark.parametrize(
    ("method", "km"),
    [
        ("simhash", [500, 3000, 10_000, 18_000]),
        ("e2lsh-3d", [5, 25, 50, 200]),
        ("e2lsh-2d", [5, 25, 50, 200]),
        ("cells", [1, 5, 25, 200]),
    ],
)
def test_agreement_rates_follow_their_formulas(method, km):
    field, km = LocationField(name="home", method=method), np.array(km, float)
    north, east = (np.insert(axis, 0, 0) for axis in destination(0, 0, 70, km))
    measured = address_distance.agreement(north, east, field, KEY, 6000)
    assert measured == pytest.approx(address_distance.expected_agreement(km, field, 6000), abs=0.02)


def test_the_formulas_give_their_known_values():
    at = np.array([50.0])
    e2lsh = LocationField(name="home", method="e2lsh-3d", width_km=50)
    assert address_distance.expected_agreement(at, e2lsh, 1) == pytest.approx(0.3687, abs=1e-4)
    simhash = LocationField(name="home", method="simhash")
    assert address_distance.expected_agreement(np.array([10_007.5]), simhash, 1) == pytest.approx(
        0.5, abs=1e-4
    )


@pytest.mark.parametrize("centre", [(-33.87, 151.21), (59.91, 10.75), (-16.8, 179.9), (89.5, 0)])
def test_cells_keep_distance_anywhere(centre):
    north, east, km = address_distance.ring_points(centre, 200, seed=1)
    np.testing.assert_allclose(distance_km(*centre, north[1:], east[1:]), km, atol=1e-4)
    found = address_distance.agreement(north, east, LocationField(name="home"), KEY, 200)
    assert spearmanr(km, found)[0] <= -0.98


def test_moving_the_meridian_joins_the_two_sides_of_180_degrees():
    north, east = np.zeros(2), np.array([179.99, -179.99])
    unmoved, moved = (
        address_distance.agreement(
            north, east, LocationField(name="x", method="e2lsh-2d", meridian=m), KEY, 200
        )
        for m in (0, 180)
    )
    assert unmoved < 0.05 and moved > 0.9


@pytest.mark.parametrize(("rows", "columns"), [(1, 0), (1, 1), (1, 50), (3, 7), (3, 2000)])
def test_columns_are_numbered_as_a_dictionary_numbers_them(rows, columns):
    table = np.random.default_rng(1).integers(-6, 6, (rows, columns))
    seen = {}
    numbers = [seen.setdefault(tuple(column), len(seen)) for column in table.T.tolist()]
    firsts, index_of = distinct_columns(table)
    assert index_of.tolist() == numbers
    assert firsts.tolist() == [numbers.index(number) for number in range(len(seen))]
