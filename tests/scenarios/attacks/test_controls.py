"""Small versions of the controls, each also run on random bits."""

from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from nearlink.core.encoding.bloom import bit_positions
from nearlink.scenarios.attacks.clk.pattern_mining import pattern_mining
from nearlink.scenarios.attacks.methods.growth import fit_to
from nearlink.scenarios.attacks.methods.inverses import undone
from nearlink.scenarios.attacks.methods.resemblance import Resemblance
from nearlink.scenarios.attacks.view import Knowledge
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.results import beats_guessing
from nearlink.scenarios.audit.running import try_attack
from nearlink.scenarios.audit.trials import reidentification
from nearlink.scenarios.audit.utility import linkage_f1
from nearlink.scenarios.audit.variants import variant
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.scripts.attack_controls import SCHEMAS

STANDARD, ARTICLE = variant("standard"), variant("article")
NAMES = variant("standard", only=("given_name", "surname"))
SURNAMES = variant("standard", only=("surname",))
CONTROLS = {
    "frequency": (SURNAMES, 0.4, {"records": 20_000}),
    "pattern-mining": (NAMES, 0.9, {"records": 10_000}),
    "graph-matching": (STANDARD, 0.9, {"records": 400}),
    "tuple-matching": (SCHEMAS["sparse diffusion"], 0.5, {"records": 400}),
    "seeded-matching": (STANDARD, 0.95, {"records": 500}),
    "known-plaintext": (STANDARD, 0.95, {"records": 600, "listed": 1200}),
    "known-key": (STANDARD, 0.95, {"records": 600, "listed": 1200}),
    "geolocation": (ARTICLE, 0.5, {"records": 1200, "known": 200}),
    "households": (ARTICLE, 0.5, {"records": 1200}),
    "membership": (STANDARD, 0.95, {"records": 400, "release": "matched"}),
}


class RandomBits(Lab):
    def view(self, records, custodian="a"):
        view = super().view(records, custodian)
        rng = np.random.default_rng(ord(custodian))
        return replace(view, filters=rng.integers(256, size=view.filters.shape, dtype=np.uint8))


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n == "tuple-matching")) for n in CONTROLS]
)
def test_an_attack_breaks_its_control_and_not_random_bits(name):
    schema, target, setup = CONTROLS[name]
    real, blind = (try_attack(lab(schema), name, **setup) for lab in (Lab, RandomBits))
    assert real.name == name
    assert real.success >= target
    assert beats_guessing(real)
    assert blind.success <= blind.chance + 0.02
    assert not beats_guessing(blind)


def test_households_are_found_in_a_file_of_fewer_rows_than_bits():
    assert try_attack(Lab(STANDARD), "households", 200).success > 0.5


def test_mined_positions_are_the_tokens_true_hash_positions():
    lab = Lab(NAMES)
    file, similar = map(lab.draw(20_000).records.take, np.arange(20_000).reshape(2, -1))
    found = pattern_mining(lab.view(file), Knowledge(similar))
    key, most = lab.derive("field", "names", "hmac"), np.array([64])
    right = [np.isin(at, bit_positions([t], most, key, 1024)) for (_, t), at in found.items()]
    assert len(found) >= 20
    assert np.concatenate(right).mean() > 0.8


class Dense:
    def __init__(self, rows):
        self.edges, self.count = (rows @ rows.T).astype(np.float32), len(rows)

    def between(self, rows, columns):
        return self.edges[np.ix_(rows, columns)]


def test_leaving_a_pair_out_equals_refitting_without_it():
    clks, people = map(Dense, np.random.default_rng(3).normal(size=(2, 9, 20)) / 20**0.5)
    pairs = np.array([[0, 3], [2, 1], [5, 6], [7, 7]])

    def score(used):
        fit, _ = fit_to(clks, people, used, np.arange(9))
        return fit.clks[0] @ fit.people[3] + fit.bias[3]

    assert score(pairs) == pytest.approx(score(pairs[1:]), abs=1e-5)


def test_her_own_keys_predict_how_alike_hardened_clks_are():
    lab = Lab(variant("standard", {"type": "diffusion", "inputs": 3}))
    people = lab.draw(600).records
    predicted = Resemblance(people, lab.schema).between(np.arange(600), np.arange(600))
    actual = np.corrcoef(lab.view(people).bits())
    close = (predicted > 0.05) & (predicted < 0.9)
    assert actual[close].mean() == pytest.approx(predicted[close].mean(), rel=0.2)


@pytest.mark.parametrize("length", [1024, 1023])
def test_rule90_comes_off_without_a_key(length):
    plain, mixed = (
        Lab(structs.replace(schema, length=length))
        for schema in (STANDARD, variant("standard", {"type": "rule90"}))
    )
    people = plain.draw(200).records
    assert np.array_equal(undone(mixed.view(people)).filters, plain.view(people).filters)


def test_hardened_links_and_resists_all_but_the_key():
    lab = Lab(variant("hardened"))
    assert linkage_f1(lab, generate(1200, seed=1)) > 0.94
    assert try_attack(lab, "known-plaintext", 1200, listed=1200).success < 0.05
    assert try_attack(lab, "known-key", 600, listed=1200).success > 0.95


def test_an_attack_that_guesses_nothing_scores_nothing():
    def silent(view, knows):
        return np.full(len(view.filters), -1)

    outcome = reidentification.try_naming(Lab(STANDARD), silent, records=200, overlap=0.5, pairs=20)
    assert (outcome.name, outcome.success, outcome.scored) == ("silent", 0, 80)
    assert outcome.chance == pytest.approx(1 / 180)
