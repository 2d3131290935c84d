"""The attacks on a sealed run, their control, and the cheats."""

import json
from functools import cache

import numpy as np
import pytest

from nearlink.core.sealed.masks import Masks
from nearlink.core.sealed.products import products
from nearlink.core.sealed.sizes import BLANK, ONE
from nearlink.core.sealed.tally import bin_of
from nearlink.core.sealed.vectors import score_vectors
from nearlink.protocol.sealed import enquiry
from nearlink.scenarios.attacks import histograms
from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit import sealed_trials
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.results import beats_guessing
from nearlink.scenarios.audit.schemas import variant
from nearlink.scenarios.audit.sealed_cheats import Cheat
from nearlink.scenarios.audit.sealed_files import honest_view, two_files
from nearlink.scenarios.audit.sealed_trials import name_people, place_people
from nearlink.scenarios.audit.trials import try_attack
from nearlink.scenarios.commands.audit import audit
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.scripts import sealed_cheating
from support.browser import report_faults

pytestmark = pytest.mark.slow
RECORDS = 300


@cache
def sealed(preset):
    lab = Lab(variant(preset), protocol="sealed")
    files = two_files(lab, RECORDS)
    return lab, files, honest_view(lab, files)


def plain_scores(lab, files):
    return products(*(score_vectors(one, lab.schema) for one in (files.first, files.second)))


def test_the_view_has_every_score_out_of_order_and_few_row_numbers():
    lab, files, view = sealed("standard")
    plain, (tile,) = plain_scores(lab, files).ravel(), view.tiles
    seen = tile[tile != BLANK]
    assert np.array_equal(np.sort(seen), np.sort(plain))
    assert np.mean(seen == plain) < 0.01
    assert RECORDS * 0.45 < len(view.links) <= len(view.opened.pairs.rows) < RECORDS


@pytest.mark.parametrize("preset", ["standard", "fields"])
def test_the_attack_that_breaks_unshuffled_scores_fails_on_shuffled_ones(preset):
    lab = sealed(preset)[0]
    assert try_attack(lab, "open-control", RECORDS).success > 0.7
    assert try_attack(lab, "opened-pairs", RECORDS).success < 0.02


def test_field_scores_of_many_strangers_give_people_away_and_the_few_opened_do_not(monkeypatch):
    lab, files, few = sealed("fields")
    monkeypatch.setattr(enquiry, "bins_needed", lambda *_: (int(bin_of(0.05)),) * 2)
    many = honest_view(lab, files)
    for view, leaks in ((many, True), (few, False)):
        named = name_people(lab, attack_named("opened-pairs"), files, view, 1.0, 100)
        unaided = name_people(lab, attack_named("opened-relatives"), files, view, 1.0, 0)
        placed = place_people(attack_named("opened-homes"), files, view, 100)
        assert (named.success > 0.1, unaided.success > 0.02) == (leaks, leaks)
        assert beats_guessing(placed) == leaks


def test_households_show_in_the_opened_pairs_as_far_as_strangers_are_opened(monkeypatch):
    lab = sealed("standard")[0]
    assert try_attack(lab, "opened-households", RECORDS).details["recall"] < 0.1
    monkeypatch.setattr(enquiry, "bins_needed", lambda *_: (int(bin_of(0.3)),) * 2)
    many = try_attack(lab, "opened-households", RECORDS).details
    assert min(many["precision"], many["recall"]) > 0.3


def test_the_histogram_gives_away_a_file_of_two_rows_and_not_one_of_many(monkeypatch):
    monkeypatch.setattr(histograms, "_KEYS", 4)
    monkeypatch.setattr(sealed_trials, "_FEWEST_SCORED", 60)
    few, many = (try_attack(sealed("standard")[0], "histograms", 120, rows=n) for n in (2, 60))
    assert beats_guessing(few)
    assert not beats_guessing(many)


def test_a_custodian_reads_its_matches_only_without_the_first_shuffle(
    monkeypatch,
):
    lab, under = sealed("standard")[0], Masks.under
    assert try_attack(lab, "asked-places", RECORDS).success == pytest.approx(0.5, abs=0.08)

    class Unshuffled(Masks):
        def shuffled(self, values):
            return values

    monkeypatch.setattr(
        Masks, "under", lambda key, *of: Unshuffled(b"") if of[0] == "P1" else under(key, *of)
    )
    assert try_attack(lab, "asked-places", RECORDS).success > 0.9


def test_marks_steer_the_openings_to_chosen_rows():
    lab, files, _ = sealed("standard")
    greedy, marking = (Cheat(lab, files).open_all(np.arange(marked)) for marked in (0, 10))
    for rows, columns, scores in (greedy, marking):
        assert np.array_equal(np.rint(scores * ONE), plain_scores(lab, files)[rows, columns])
    assert np.mean(greedy.rows < 10) < 0.1
    assert np.mean(marking.rows < 10) > 0.7


def test_the_scenario_shows_what_cheating_gains(tmp_path):
    sealed_cheating.run(tmp_path, records=RECORDS, known=100)
    result = json.loads((tmp_path / "result.json").read_text())
    honest, greedy, _ = result["named"].values()
    assert greedy["success"] > honest["success"] + 0.02
    assert result["read"]["suburb"]["success"] > result["read"]["suburb"]["chance"] + 0.1
    assert report_faults(tmp_path) == []


def test_a_sealed_audit_of_a_file_gives_clks_to_none_but_the_holder_of_the_keys(tmp_path):
    generate(240, seed=4, overlap=1).tables[0].write_csv(tmp_path / "mine.csv")
    audit(tmp_path / "out", tmp_path / "mine.csv", protocol="sealed")
    result = json.loads((tmp_path / "out/result.json").read_text())
    tried = {one["name"] for one in result["attacks"]}
    on_the_opened = {f"opened-{what}" for what in ("pairs", "relatives", "homes", "households")}
    others = {"open-control", "histograms", "asked-places", "known-key", "membership"}
    assert tried == on_the_opened | others
    assert "(opened-" in result["finding"]
    page = (tmp_path / "out/report.html").read_text()
    assert "has reviewed" in page
    assert "trial measures" not in page  # Every leak has a title in plain words.
