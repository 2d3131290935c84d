import json

import pytest

from nearlink.core.errors import InputError
from nearlink.scenarios.evaluation.calibration import Claim, Outcome
from nearlink.scenarios.measurements import calibration
from nearlink.scenarios.people.generator import generate
from support.browser import report_faults


def test_a_miss_counts_on_either_side_and_declining_is_not_holding():
    fine = Claim((0.8, 0.9), 0.9)
    recalls = [fine, Claim((0.8, 0.9), 0.5), Claim((0.8, 0.9), 1.0)]
    outcomes = [Outcome(9, fine, recall, warned=False) for recall in recalls]
    outcomes.append(Outcome(9, Claim(None, 1), Claim(None, 1), warned=True))
    outcomes.append(Outcome(0, None, None, warned=False))
    assert calibration.totals(outcomes) == pytest.approx(
        {"estimated": 3, "held": 1, "worst_miss": 0.3, "with_links": 4, "declined": 1}
    )
    verdicts = [calibration.cells(one)[-1] for one in outcomes]
    assert verdicts == ["Held", "Out by 30.0%", "Out by 10.0%", "No range", "No range"]
    assert "lay 30.0% outside its range. The median range is 10 " in calibration.finding(outcomes)
    assert "outside" not in calibration.finding(outcomes[:1])


@pytest.mark.slow
def test_the_ranges_hold_over_the_generated_cases(tmp_path):
    calibration.run(tmp_path, records=500, presets="standard")
    result = json.loads((tmp_path / "result.json").read_text())
    # A single CLK cannot tell so many split families from people with mistakes.
    usual = [run for run in result["runs"] if run["case"] not in ("split couples", "split twins")]
    misses = [
        max(Claim(**run[name]).miss for name in ("precision", "recall") if run[name])
        for run in usual
        if run["links"]
    ]
    assert misses.count(0) >= 0.9 * len(misses) > 10 and max(misses) <= 0.05
    assert result["declined"] <= 0.1 * result["with_links"]


@pytest.mark.slow
def test_probabilities_are_about_right_and_the_models_ranges_hold(tmp_path):
    calibration.run(tmp_path, records=500, presets="fields")
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["held"] >= 0.9 * result["estimated"] > 10 and result["worst_miss"] <= 0.03
    for band in result["bands"]:
        assert band["right"] == pytest.approx(band["said"], abs=0.2 * band["pairs"] + 3)
    assert len(result["bands"]) == 7


@pytest.mark.slow
def test_it_runs_on_a_folder_of_files(tmp_path):
    generate(200, seed=1).write(tmp_path)
    calibration.run(tmp_path, presets="standard", data=tmp_path)
    given, cut, strict = json.loads((tmp_path / "result.json").read_text())["runs"]
    assert cut["links"] < given["links"] > strict["links"]
    assert report_faults(tmp_path) == []


def test_no_seeds_are_refused(tmp_path):
    with pytest.raises(InputError, match="--seeds must be at least 1"):
        calibration.run(tmp_path, seeds=0)


def test_columns_reach_the_reader_and_need_their_headers(tmp_path):
    generate(20, seed=1).write(tmp_path)
    with pytest.raises(InputError, match="no_such_header"):
        calibration.run(tmp_path, data=tmp_path, columns="surname=no_such_header")
    with pytest.raises(InputError, match="FIELD=HEADER"):
        calibration.run(tmp_path, data=tmp_path, columns="surname")
