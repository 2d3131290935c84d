import json

import pytest

from nearlink.core.errors import InputError
from nearlink.core.schema.presets import preset_schema
from nearlink.protocol.sealed.terms import traffic
from nearlink.scenarios.benchmark import whole_runs
from nearlink.scenarios.benchmark.bench import SCHEMA, clkhash_schema
from nearlink.scenarios.evaluation.known_files import files_in
from nearlink.scenarios.measurements import address_distance, auto_threshold, benchmark
from nearlink.scenarios.people.records import GENERATED_FIELDS
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.scripts import moved_address
from support.browser import report_faults
from support.command import nearlink
from support.shared import F1_TARGETS, shared_path

pytestmark = pytest.mark.slow


def result_in(folder):
    assert "://" not in (folder / "report.html").read_text()
    return json.loads((folder / "result.json").read_text())


def test_address_distance_ranks_the_encodings(tmp_path):
    address_distance.run(tmp_path, points=60, keys=1)
    result = result_in(tmp_path)
    spearman = result["spearman"]
    assert set(spearman) == {"simhash", "e2lsh-3d", "e2lsh-2d", "default"}
    assert spearman["default"] < spearman["e2lsh-2d"] < -0.9 < spearman["simhash"]
    assert list(result["examples"]["shared_bigrams"].values()) == [8, 2]
    assert report_faults(tmp_path) == []


def test_moved_address_compares_every_encoding(tmp_path, monkeypatch):
    monkeypatch.setattr(moved_address, "WEIGHTS", (18,))
    moved_address.run(tmp_path, records=1500, seeds=1, sweep=False)
    errors = result_in(tmp_path)["errors"]
    assert len(errors) == 6
    assert errors["standard"] < errors["ngram"]
    page = (tmp_path / "report.html").read_text()
    assert "from one seed" in page and "95% interval" not in page
    assert report_faults(tmp_path) == []


def test_an_interval_of_errors_stops_at_zero():
    assert moved_address.with_interval(6, 19) == "6 (0 to 25)"
    assert moved_address.with_interval(6, 0) == "6"


def test_auto_threshold_covers_each_overlap(tmp_path):
    auto_threshold.run(tmp_path, records=500, seeds=1)
    medians = result_in(tmp_path)["medians"]
    worst = f"{max(one['lost'] for one in medians.values() if one['true']):.4f}"
    assert f"at most {worst}" in result_in(tmp_path)["finding"]
    assert f">{worst}<" in (tmp_path / "report.html").read_text()
    assert [one["true"] for one in medians.values()] == [0, 50, 250, 500, 250]
    assert medians["50% overlap"]["greedy"] > 0.97
    assert report_faults(tmp_path) == []


@pytest.mark.parametrize(("name", "preset", "least"), F1_TARGETS)
def test_the_automatic_threshold_is_near_the_best_on_outside_sets(name, preset, least):
    found = auto_threshold.measure(lambda _: files_in(shared_path(f"eval/{name}"), preset), seed=1)
    assert found["greedy"] >= least
    assert found["lost"] <= 0.01


def test_a_benchmark_of_no_rounds_is_refused(tmp_path):
    with pytest.raises(InputError, match="--rounds must be at least 1"):
        benchmark.run(tmp_path, rounds=0)


def test_the_benchmark_refuses_an_unknown_part(tmp_path):
    with pytest.raises(InputError, match="--parts takes"):
        benchmark.run(tmp_path, parts="start,sealde")


def test_the_benchmark_counts_the_sealed_protocols_bytes_in_both_directions(tmp_path):
    costs = whole_runs.protocol_costs(tmp_path, 500, seed=1, rounds=1)
    planned = traffic(preset_schema("standard", GENERATED_FIELDS), [500, 500])
    assert 1 < costs["sealed"]["bytes"] / planned < 1.1
    assert costs["clk"]["bytes"] < 1000 * 512


def test_the_benchmark_gives_clkhash_as_many_insertions_as_we_make():
    features = clkhash_schema(SCHEMA)["features"][1:]
    total = sum(feature["hashing"]["strategy"]["bitsPerFeature"] for feature in features)
    assert abs(total - SCHEMA.load * SCHEMA.length) < len(features)


def test_a_copied_script_runs_with_its_own_flags(tmp_path):
    script = tmp_path / "mine.py"
    script.write_text(nearlink("scenario", "auto-threshold", "--source").stdout)
    nearlink("scenario", script, "--records", 40, "--seeds", 1, "--seed", 3, "--out", tmp_path)
    assert result_in(tmp_path)["seed"] == 3
    assert "nearlink scenario " in (tmp_path / "report.html").read_text()
    assert "auto-threshold" in nearlink("scenario", "nonesuch", status=2).stderr


def test_text_in_a_report_stays_text(tmp_path):
    hostile = "<script>alert(1)</script>"
    report = Report(tmp_path, hostile)
    report.heading(hostile)
    report.text(hostile)
    report.bullets([hostile])
    report.table([hostile], [[hostile]])
    report.write(hostile, {}, seed=None)
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page and page.count("&lt;script&gt;") == 8
