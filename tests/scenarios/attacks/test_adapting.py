"""Attacks that are made for one defence."""

from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from nearlink.scenarios.attacks.clk import geolocation, households
from nearlink.scenarios.attacks.methods.by_salt import by_salt
from nearlink.scenarios.attacks.methods.faint_edges import is_faint
from nearlink.scenarios.attacks.methods.graphs import ListGraph
from nearlink.scenarios.attacks.methods.inverses import undone
from nearlink.scenarios.attacks.methods.resemblance import Resemblance, salts_of
from nearlink.scenarios.attacks.methods.salt_groups import groups_if_salted, salt_groups
from nearlink.scenarios.attacks.methods.soft_matching import _log_odds, soft_match
from nearlink.scenarios.attacks.view import Knowledge, View
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.running import try_attack
from nearlink.scenarios.audit.variants import variant

DECADE = variant("standard", {"type": "salt", "field": "date_of_birth", "characters": 3})
STANDARD, BALANCED = variant("standard"), variant("standard", {"type": "balance"})
SEX = variant("standard", {"type": "salt", "field": "sex"})
FOLDED = variant("standard", {"type": "xor-fold"})


def test_the_groups_found_are_the_salts():
    lab = Lab(DECADE)
    people = lab.draw(300).records
    found, salts = salt_groups(lab.view(people)), salts_of(people, DECADE)
    together, same = found[:, None] == found, salts[:, None] == salts
    assert not (together & ~same).any()
    assert together[same].mean() > 0.95


@pytest.mark.parametrize(
    ("name", "setup"),
    [("graph-matching", {}), ("seeded-matching", {"pairs": 20, "overlap": 0.8})],
)
@pytest.mark.slow
def test_salted_clks_are_matched_group_by_group(name, setup):
    assert try_attack(Lab(DECADE), name, 200, **setup).success > 0.85


def test_large_groups_are_handed_over_one_by_one_and_random_bits_whole():
    lab = Lab(SEX)
    people = lab.draw(800).records
    view, sizes = lab.view(people), []

    def in_order(view, knows):
        sizes.append(len(view.filters))
        return np.minimum(np.arange(len(view.filters)), knows.people.count - 1)

    assert by_salt(view, Knowledge(people), in_order).tolist() == list(range(800))
    assert sorted(sizes) == sorted(np.bincount(salts_of(people, lab.schema)))
    noise = np.random.default_rng(1).integers(256, size=view.filters.shape, dtype=np.uint8)
    by_salt(replace(view, filters=noise), Knowledge(people), in_order)
    assert sizes[2:] == [800]


@pytest.mark.slow
@pytest.mark.parametrize("schema_known", [True, False])
@pytest.mark.parametrize("attack", [geolocation, households])
def test_homes_are_found_better_salt_by_salt(attack, schema_known, monkeypatch):
    salted, name = Lab(SEX, schema_known=schema_known), attack.__name__.rpartition(".")[2]
    adapted = try_attack(salted, name, 1200).success
    monkeypatch.setattr(attack, "groups_if_salted", lambda _: None)
    assert adapted > try_attack(salted, name, 1200).success + 0.04


def test_balance_comes_off_with_no_schema_and_plain_clks_are_left_alone():
    people = Lab(STANDARD).draw(200).records
    plain, balanced = (
        View(one.filters, structs.replace(STANDARD, length=one.schema.output_length), False)
        for one in (Lab(schema).view(people) for schema in (STANDARD, BALANCED))
    )
    assert undone(plain) is plain
    assert groups_if_salted(plain) is None
    halved = undone(balanced)
    assert (halved.schema.length, halved.schema_known) == (1024, False)
    assert len(np.unique(halved.bits() ^ halved.bits()[0], axis=1).T) > 1000


def test_log_odds_equal_a_sum_over_edges():
    rng = np.random.default_rng(1)
    seen, mean, variance = rng.normal(size=(3, 5)), rng.normal(size=(5, 4)), 1 + rng.random((5, 4))

    def likelihood(row, mean, variance):
        return -np.sum((row - mean) ** 2 / variance + np.log(variance)) / 2

    anyone = mean.mean(axis=1), variance.mean(axis=1) + mean.var(axis=1)
    plain = [
        [likelihood(row, mean[:, j], variance[:, j]) - likelihood(row, *anyone) for j in range(4)]
        for row in seen
    ]
    assert _log_odds(seen, mean, variance) == pytest.approx(np.array(plain))


def test_soft_matching_returns_only_pairs_that_were_not_known():
    edges = np.random.default_rng(1).normal(size=(12, 12)).astype(np.float32) * 3
    edges += edges.T
    pairs = np.column_stack([np.arange(12), np.arange(12)[::-1]])
    assert (
        sorted(soft_match(edges, edges[::-1, ::-1], pairs[:3], 10).tolist()) == pairs[3:].tolist()
    )
    assert not len(soft_match(edges, edges[::-1, ::-1], pairs, 10))


@pytest.mark.slow
def test_only_faint_edges_get_the_slow_attack():
    def faint(schema):
        people = ListGraph(Resemblance(Lab(schema).draw(400).records, schema))
        return is_faint(people, schema.output_length)

    assert list(map(faint, [variant("standard"), FOLDED, variant("hardened")])) == [0, 1, 0]


@pytest.mark.slow
def test_folded_clks_fall_with_no_known_pair():
    assert try_attack(Lab(FOLDED), "graph-matching", 1000).success > 0.5


@pytest.mark.slow
def test_balancing_hides_no_pattern():
    lab = Lab(variant("standard", {"type": "balance"}, only=("given_name", "surname")))
    outcome = try_attack(lab, "pattern-mining", 10_000)
    assert outcome.success > 0.9
    assert outcome.details["tokens"] >= 20
