import json

import pytest

from nearlink.scenarios.scripts import attack_controls, location_leak, privacy_utility
from support.browser import report_faults

pytestmark = pytest.mark.slow


def result_in(folder):
    assert "data:image/png" in (folder / "report.html").read_text()
    return json.loads((folder / "result.json").read_text())


def test_attack_controls_reports_each_attack_against_its_target(tmp_path, monkeypatch):
    monkeypatch.setattr(attack_controls, "OVERLAPS", (0.6,))
    attack_controls.run(tmp_path, scale=0.1)
    *controls, default_release = result_in(tmp_path)["attacks"]
    attacks = {one["attack"]: one for one in controls}
    assert len(attacks) == len(attack_controls.CONTROLS) - 1 >= 10
    assert attacks["known-key"]["reached"]
    assert attacks["membership"]["success"] > 0.9 > 0.6 > default_release["success"]
    (outdated,) = result_in(tmp_path)["overlaps"]["Outdated list"]
    assert outdated["setting"].startswith("an outdated list")
    assert "A control is" in (tmp_path / "report.html").read_text()
    assert report_faults(tmp_path) == []


def test_privacy_utility_shows_the_trade(tmp_path, monkeypatch):
    both = {name: privacy_utility.SCHEMAS[name] for name in ("standard", "hardened")}
    monkeypatch.setattr(privacy_utility, "SCHEMAS", both)
    privacy_utility.run(tmp_path, records=450, attacked=150)
    result = result_in(tmp_path)
    standard, hardened, sealed = map(result["encodings"].get, ("standard", "hardened", "sealed"))
    assert standard["f1"] > hardened["f1"] > 0.9
    assert standard["success"] > 0.9 > 0.2 > hardened["success"]
    tried = {
        one["attack"]: one["success"] for one in result["attacks"] if one["schema"] == "hardened"
    }
    assert "tuple-matching" in tried and tried.pop("geolocation") == hardened["placed"]
    assert hardened["success"] == max(tried.values())
    assert sealed["f1"] > 0.9 > 0.2 > sealed["success"]
    page = (tmp_path / "report.html").read_text()
    assert all(f"<dfn>{name}</dfn>" in page for name in result_in(tmp_path)["encodings"])
    assert "A published attack breaks" in page
    assert report_faults(tmp_path) == []


def test_privacy_utility_explains_every_label():
    meanings = set(map(privacy_utility.meaning, privacy_utility.SCHEMAS))
    assert len(meanings) == len(privacy_utility.SCHEMAS) and min(map(len, meanings)) > 40


def test_the_location_leak_grows_with_knowledge_and_shrinks_with_a_floor(
    tmp_path, monkeypatch, request
):
    monkeypatch.setattr(location_leak, "FLOORS_KM", (1, 1000))
    monkeypatch.setattr(location_leak, "KNOWN", (10,))
    location_leak.run(tmp_path, records=450, known=150)
    result = result_in(tmp_path)
    known, floor = result["by_known"]["article"], result["by_floor_km"]["article"]
    assert known[1] > known[0] + 0.2
    assert floor[0] > floor[1] + 0.2
    assert result["median_km"]["article"] < result["median_km"]["ngram"]
    assert report_faults(tmp_path) == []
