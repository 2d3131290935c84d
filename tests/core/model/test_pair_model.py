"""The model against the formula in docs/model.md, and against classes whose counts are known."""

import math
from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from nearlink.core.compare.pairs import Pairs
from nearlink.core.model.comparisons import Comparisons, count_levels, roles_of
from nearlink.core.model.pair_model import PairModel
from nearlink.core.model.rivals import among_rivals
from nearlink.core.schema.model import schema_from
from nearlink.core.schema.presets import preset_schema

FIELDS = ("given_name", "surname", "date_of_birth", "sex", "phone", "street", "suburb")
SCHEMA = preset_schema("fields", [*FIELDS, "identifier"])
GROUPS = {
    "given": [0],
    "family": [1],
    "birth": [2],
    "sex": [3],
    "household": [4],
    "home": [5, 6],
    "personal": [7],
}
TYPED_TWICE = [0, 0.02, 0.01, 0.01, 0.02, 0.04, 0.1, 0.8]
TWO_VALUES = [0, 0.85, 0.1, 0.03, 0.012, 0.004, 0.002, 0.002]


def drawn(count, shared, rng):
    """Levels of pairs who have one value in the fields `shared`, and two in the rest."""
    levels = np.stack(
        [rng.choice(8, count, p=TYPED_TWICE if at in shared else TWO_VALUES) for at in range(8)]
    )
    levels[3] = np.where(rng.random(count) < (0.99 if 3 in shared else 0.5), 7, 1)
    return levels.astype(np.uint8)


def fitted(matches, housemates, seed=1):
    rng = np.random.default_rng(seed)
    classes = [(matches, range(8)), (housemates, (1, 4, 5, 6)), (20_000, ())]
    levels = np.hstack([drawn(count, shared, rng) for count, shared in classes])
    model = PairModel(SCHEMA, count_levels(SCHEMA, drawn(50_000, (), rng)), 1000**2, 1000)
    return model.fit(Comparisons(levels))


def plain_log_odds(model, levels):
    now, rough, context = model.fitted, [0, 1, 2, 2, 3, 3, 4, 5], [0, 1, 1, 1, 2, 2, 3, 4]
    follows = {3: 0, 6: 5}
    earlier = [levels[follows[at]] if at in follows else 0 for at in range(8)]
    u = [model.u[at, rough[earlier[at]], levels[at]] for at in range(8)]
    m = [now.m[at, context[earlier[at]], levels[at]] for at in range(8)]
    address = [level for level in levels[5:7] if level]
    where = 2 if 7 not in address else 0 if min(address) >= 5 else 1
    rates = []
    for kind, one in enumerate(model.classes):
        rate = now.counts[kind]
        for group, (role, _) in enumerate(model.groups):
            first, share = GROUPS[role][0], now.shares[kind, group]
            same, two = (math.prod(table[at] for at in GROUPS[role]) for table in (m, u))
            if role == "home" and address:
                same *= now.homes[kind, where] / now.homes[0, where]
            if one.related and role in ("given", "personal") and levels[first] >= 4:
                two = 0 if levels[first] == 7 else max(two, 0.02)
            rate *= share * same + (1 - share) * two
        rates.append(rate * (one.needs != "personal" or 0 < levels[7] < 6))
    rates[0] *= now.disagreements[
        sum(3**at * (1 if levels[at] == 7 else 2 * bool(levels[at])) for at in range(3))
    ]
    agreeing = sum(2**at for at in range(3) if levels[at] == 7)
    unrelated = model.pairs * math.prod(u) * now.coincidences[agreeing]
    return math.log(rates[0] / (sum(rates[1:]) + unrelated))


def test_the_log_odds_are_those_of_the_plain_formula():
    model, rng = fitted(300, 200), np.random.default_rng(2)
    levels = rng.choice([0, 1, 2, 3, 4, 5, 6, 7, 7, 7], (8, 500)).astype(np.uint8)
    levels[3] = rng.choice([0, 1, 7], 500)
    expected = [plain_log_odds(model, pair) for pair in levels.T.tolist()]
    assert model.log_odds(Comparisons(levels)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("matches", "housemates"), [(500, 0), (100, 800), (0, 800), (0, 0)])
def test_the_fit_converges_on_the_classes_that_are_there(matches, housemates):
    model = fitted(matches, housemates)
    assert model.converged
    assert model.found[:2] == pytest.approx([matches, housemates], abs=2, rel=0.05)


def test_more_namesakes_than_chance_gives_are_not_taken_for_matches():
    schema, rng = preset_schema("fields", FIELDS[:3]), np.random.default_rng(1)
    namesakes = drawn(3000, (), rng)[:3]
    namesakes[:2] = 7
    levels = np.hstack([drawn(1000, range(3), rng)[:3], namesakes])
    random = count_levels(schema, drawn(400_000, (), rng)[:3])
    # Chance gives 1,600 pairs whose two names are equal.
    model = PairModel(schema, random, 20_000**2, 20_000).fit(Comparisons(levels))
    assert 750 < model.found[0] < 1050, "4,000 pairs were compared, and 1,000 are matches"


def test_a_users_own_fields_get_roles_from_the_schema():
    fields = [
        {"name": "first", "kind": "name"},
        {"name": "last", "kind": "name"},
        {"name": "mobile", "kind": "text"},
        {"name": "birthplace", "kind": "text", "role": "birth"},
        {"name": "flat", "kind": "text", "address": True},
    ]
    schema = schema_from({"version": 2, "fields": fields})
    assert roles_of(schema.fields) == ["given", "family", "household", "birth", "home"]


def test_rivals_share_a_record_as_every_matching_would_have_them():
    """A tenth of the people are linked, so being free raises a pair's odds by 1 / 0.9²."""
    rows, columns, odds = [0, 0, 1, 2, 2], [0, 1, 1, 2, 3], np.array([3.0, 2.0, 5.0, 0.5, 4.0])
    total, each = 0.0, np.zeros(5)
    for taken in map(np.array, product([False, True], repeat=5)):
        ends = [np.array(side)[taken].tolist() for side in (rows, columns)]
        if all(len(set(side)) == len(side) for side in ends):
            total += (odds[taken] / 0.81).prod()
            each += taken * (odds[taken] / 0.81).prod()
    others = np.arange(4, 504)
    pairs = Pairs(
        np.append(rows, others), np.append(columns, others), np.log([*odds, *500 * [1e9]])
    )
    found = expit(among_rivals(pairs, (5000, 5000))[0][:5])
    assert found == pytest.approx(each / total, abs=0.01)


def test_a_flaw_in_u_is_not_taken_for_matches_however_many_pairs_show_it():
    """A slight likeness of name goes with one date twice as often as chance gives."""
    schema, rng = preset_schema("fields", ["given_name", "date_of_birth"]), np.random.default_rng(1)
    random = count_levels(schema, drawn(400_000, (), rng)[:2])
    given = drawn(200_000, (), rng)[0]
    given = np.append(given, given[given >= 4])
    levels = np.stack([given, np.full(len(given), 7, np.uint8)])
    model = PairModel(schema, random, 10_000**2, 10_000).fit(Comparisons(levels))
    assert model.found[0] < 20
