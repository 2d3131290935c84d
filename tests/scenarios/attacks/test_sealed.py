"""Each attack runs on the real machines' bytes, and wins once its guard is taken away."""

from dataclasses import replace

import numpy as np
import pytest

from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.attacks.sealed.tag_cycles import cycles
from nearlink.scenarios.attacks.view import Knowledge
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.running import try_attack
from nearlink.scenarios.audit.trials.sealed import name_people
from nearlink.scenarios.audit.trials.sealed_runs import HONEST, run_files, run_months
from nearlink.scenarios.audit.variants import variant
from nearlink.scenarios.simulator.linking import Run

pytestmark = pytest.mark.slow

LAB = Lab(variant("standard"), 1, protocol="sealed")


def test_the_view_parsed_from_bytes_is_what_the_linkage_unit_worked_with():
    run = run_months(LAB, 300)
    view, (said,) = run.unit_view, Run(run.network).summary.openings
    found = len(view.met.tags), len(view.opened.pairs), len(view.opened.decoys)
    assert found == (said.met, said.opened, said.decoys)
    first, second = run.person_of_row[view.opened.ends.T]
    assert np.sum(first == second) > 140
    assert view.secrets is None and run.view(["b"]).secrets
    assert {frame.side for frame in run.view(["b"]).frames} == {1}


@pytest.mark.parametrize(
    ("attack", "guard", "least"),
    [
        ("opened-pairs", "budget", 0.4),
        ("known-envelopes", "masks", 0.08),
        ("opened-households", "budget", 0.12),
    ],
)
def test_a_linkage_unit_that_follows_the_steps_wins_only_without_a_guard(attack, guard, least):
    guarded, control = (try_attack(LAB, attack, 500, without=one) for one in ("nothing", guard))
    assert guarded.success < least / 3
    assert control.success > least


def test_opened_relatives_are_recognised_with_no_known_pair():
    control = try_attack(LAB, "opened-relatives", 500, without="budget")
    assert control.success > 3 * control.chance


def test_homes_are_placed_only_without_the_budget():
    guarded, control = (
        try_attack(LAB, "opened-homes", 500, without=g) for g in ("nothing", "budget")
    )
    assert guarded.success < guarded.chance + 0.02 < control.success - 0.02


def test_rare_gaps_name_people_and_common_ones_do_not():
    """Here the gaps are in both files, and on her list."""

    class Gappy:
        count = 450

        def __init__(self, share):
            self.share = share

        def draw(self, count, schema, seed):
            sample, rng = LAB.draw(count), np.random.default_rng(0)
            text = {
                name: np.where(rng.random(count) < self.share, "", column).tolist()
                for name, column in sample.records.text.items()
            }
            rows = replace(sample.rows, records=replace(sample.records, text=text))
            return replace(sample, rows=rows, outdated=None)

    whole, gappy = (
        try_attack(replace(LAB, subjects=Gappy(s)), "opened-gaps", 300) for s in (0, 0.3)
    )
    assert whole.details["named"] <= 4 < 10 < gappy.details["named"]


def test_tags_of_one_number_show_whose_unopened_pairs_are():
    guarded, control = (run_months(LAB, 1500, s) for s in (HONEST, HONEST.without_tag_vectors()))
    assert not len(cycles(guarded.unit_view)[0])
    assert len(cycles(control.unit_view)[0]) >= 4


def test_fishing_is_held_by_the_budget():
    guarded, control = (try_attack(LAB, "fishing", 1000, without=g) for g in ("nothing", "budget"))
    assert guarded.success < 0.05
    assert control.success > 0.4


def test_months_are_joined_by_their_pseudonyms():
    """Only the first month opens the non-matches, so all that she learns is from an earlier run."""
    first = run_months(LAB, 300, HONEST.opening_all())
    second = run_files(LAB, first.people, first.members, previous=first)
    attack = attack_named("opened-pairs")
    both, alone = (
        name_people(LAB, attack, one, 1, 100) for one in (second, replace(second, earlier=()))
    )
    assert both.success > 0.2 > 0.03 > alone.success


def test_a_custodians_keys_name_everyone():
    assert try_attack(LAB, "shared-keys", 300).success > 0.98


@pytest.mark.parametrize("question", ["overlap", "person"])
@pytest.mark.parametrize(
    ("attack", "guard"),
    [("asked-places", "shuffle"), ("asked-sums", "blinds"), ("message-sizes", "sizes")],
)
def test_the_overlap_shows_only_without_a_guard(attack, guard, question):
    control = try_attack(LAB, attack, 100, question=question, games=3, without=guard)
    guarded = try_attack(LAB, attack, 100, question=question, games=8)
    assert control.success == 1
    # The other two numbers are the same in every run, and a tie counts a half.
    assert guarded.success < 1 if attack == "asked-places" else guarded.success == 0.5


def test_the_anonymous_pairs_point_to_twins_in_a_small_file():
    register = LAB.draw(1000)
    homes, born = register.households, register.records.codes("date_of_birth")
    _, first, counts = np.unique(homes * 1000 + born, return_index=True, return_counts=True)
    twins = first[counts > 1]
    # Only one of each two is in the register, or that one would take the other's keys.
    run = run_files(LAB, register, [np.delete(np.arange(1000), twins), twins])
    odds = attack_named("met-readings").run(run.unit_view, Knowledge(register.records))
    assert np.isin(twins, np.argsort(-odds)[: 4 * len(twins)]).mean() > 0.5


def test_the_shapes_give_away_a_row_only_if_they_can_be_chosen_again():
    guarded, control = (
        try_attack(LAB, "replayed-shapes", 100, without=g) for g in ("nothing", "secret")
    )
    assert guarded.success < 0.8 < control.success
