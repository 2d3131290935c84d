import json

import pytest

from nearlink.core.compare import blocking
from nearlink.scenarios.scripts import scale
from support.blocking import force_blocking

pytestmark = pytest.mark.slow


def test_scale_times_the_whole_command():
    run = scale.time_link(300, seed=1)
    assert run["f1"] > 0.95
    assert 0.03 < run["gb"] < 4


def test_an_extract_is_deduplicated_and_linked():
    run = scale.time_extract(1000, seed=1)
    assert run["keys"] == pytest.approx(300, abs=15)
    assert min(run["f1_within"], run["f1_people"]) > 0.9
    assert run["total_gb"] >= run["gb"]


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
