import json

import numpy as np
import pytest

from nearlink.core.errors import InputError
from nearlink.scenarios.attacks.view import View
from nearlink.scenarios.audit.variants import variant
from nearlink.scenarios.scripts import planted_records
from nearlink.scenarios.scripts.planted_records import find_planted, run
from support.browser import report_faults


def found_among(copies, planted):
    """CLK n is the one byte n, and comes `copies[n]` times. Gives each person's CLK."""
    clks = np.random.default_rng(1).permutation(np.repeat(np.arange(len(copies)), copies))
    pairs = find_planted(View(clks[:, None].astype(np.uint8), variant("standard")), planted)
    return {int(person): int(clks[row]) for row, person in pairs}


def test_a_count_of_equal_clks_names_a_planted_person():
    assert found_among([1, 4, 1, 2, 3, 9], planted=3) == {0: 3, 1: 4, 2: 1}


def test_a_count_that_a_real_repeat_shares_names_nobody():
    assert found_among([1, 2, 2, 3], planted=2) == {1: 3}


@pytest.mark.parametrize("flags", [{"planted": 0}, {"records": 50}, {"overlap": 0.0001}])
def test_bad_flags_are_refused(tmp_path, flags):
    with pytest.raises(InputError, match="Give 100 to"):
        run(tmp_path, **flags)


@pytest.mark.slow
def test_planted_records_give_the_linkage_unit_its_known_pairs(tmp_path, monkeypatch):
    monkeypatch.setattr(planted_records, "PRESETS", ("standard",))
    monkeypatch.setattr(planted_records, "STEPS", 1)
    run(tmp_path, records=200, planted=40, overlap=0.2)
    result = json.loads((tmp_path / "result.json").read_text())["presets"]["standard"]
    assert (result["outcome"], result["noticed"]) == ("done", [])
    assert result["found_rightly"] == 40
    assert result["by_pairs"]["40"] > 0.6
    assert "repeat an earlier record" in result["warnings"][0]
    assert "40 of 40" in (tmp_path / "report.html").read_text()
    assert report_faults(tmp_path) == []
