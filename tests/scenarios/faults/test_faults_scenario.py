import json

import pytest

from nearlink.core.errors import InputError
from nearlink.scenarios.scripts import faults


@pytest.mark.parametrize(("fault", "aborted"), [("swap-keys", True), ("reorder", False)])
def test_the_report_tells_who_noticed_and_what_followed(tmp_path, fault, aborted):
    faults.run(tmp_path, fault=fault)
    result = json.loads((tmp_path / "result.json").read_text())
    assert (result["aborted"], result["violations"]) == (aborted, [])
    assert result["noticed_by"]
    assert (result["clk_chunks_sent"] == 0) == aborted
    page = (tmp_path / "report.html").read_text()
    assert "The run ended with the same links" in page
    assert "aborted before any CLK was sent" in page
    assert "The protocol failed" not in page


@pytest.mark.parametrize("options", [{"fault": "flood"}, {"message": "clks"}])
def test_an_impossible_fault_is_refused(tmp_path, options):
    with pytest.raises(InputError, match="Choose from"):
        faults.run(tmp_path, **options)


def test_a_swapped_key_is_shown_as_the_linkage_units_doing(tmp_path):
    faults.run(tmp_path, fault="swap-keys")
    timeline = json.loads((tmp_path / "result.json").read_text())["timeline"]
    assert [row["party"] for row in timeline if "its own key" in row["event"]] == ["linkage-unit"]
