import json
from functools import cache

import pytest

from nearlink.core.compare import blocking
from nearlink.scenarios.measurements import scale
from support.blocking import force_blocking
from support.browser import report_faults

pytestmark = pytest.mark.slow
time_link, time_extract = cache(scale.time_link), cache(scale.time_extract)


def test_scale_times_the_whole_command():
    run = time_link(300, seed=1)
    assert run["f1"] > 0.95
    assert 0.03 < run["gb"] < 4


def test_an_extract_is_deduplicated_and_linked():
    run = time_extract(1000, seed=1)
    assert run["keys"] == pytest.approx(300, abs=15)
    assert min(run["f1_within"], run["f1_people"]) > 0.9
    assert run["total_gb"] >= run["gb"]


def test_the_page_has_no_serious_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(scale, "time_link", lambda *_: time_link(300, seed=1))
    monkeypatch.setattr(scale, "time_extract", lambda *_: time_extract(1000, seed=1))
    monkeypatch.setattr(scale, "time_one_person", lambda *_: {"One person, --dedupe": 1.0})
    monkeypatch.setattr(scale, "kept_by_blocking", lambda *_: {"Everyone": 0.99})
    scale.run(tmp_path)
    assert report_faults(tmp_path) == []


def test_a_size_that_is_not_blocked_gives_no_figure(tmp_path):
    scale.run(tmp_path, blocked=300, only="blocking")
    result = json.loads((tmp_path / "result.json").read_text())
    assert (result["kept_by_blocking"], result["finding"][:18]) == ({}, "Nothing is blocked")


def test_it_sees_what_blocking_loses(monkeypatch):
    force_blocking(monkeypatch)
    assert scale.kept_by_blocking(2000, seed=1)["Moved house"] > 0.97
    monkeypatch.setattr(blocking, "_MOST_ROUNDS", 1)
    monkeypatch.setattr(blocking, "_TABLES_PER_ROUND", 2)
    assert scale.kept_by_blocking(2000, seed=1)["Moved house"] < 0.9
