import json

import pytest

from nearlink.scenarios.scripts import attack_controls, location_leak, privacy_utility

pytestmark = pytest.mark.slow


def result_in(folder):
    assert "data:image/png" in (folder / "report.html").read_text()
    return json.loads((folder / "result.json").read_text())


def test_attack_controls_reports_each_attack_against_its_target(tmp_path, monkeypatch):
    monkeypatch.setattr(attack_controls, "OVERLAPS", (0.6,))
    attack_controls.run(tmp_path, scale=0.1)
    attacks = {one["name"]: one for one in result_in(tmp_path)["attacks"]}
    assert len(attacks) == 10
    assert attacks["known-key"]["reached"]
    assert attacks["membership"]["success"] > 0.9


def test_privacy_utility_shows_the_trade(tmp_path, monkeypatch):
    both = {name: privacy_utility.SCHEMAS[name] for name in ("standard", "hardened")}
    monkeypatch.setattr(privacy_utility, "SCHEMAS", both)
    privacy_utility.run(tmp_path, records=450, attacked=150)
    standard, hardened = result_in(tmp_path)["encodings"].values()
    assert standard["f1"] > hardened["f1"] > 0.9
    assert standard["strongest"] > 0.9 > 0.2 > hardened["strongest"]
    assert "tuple-matching" in [one["name"] for one in hardened["attacks"]]


def test_the_location_leak_grows_with_knowledge_and_shrinks_with_a_floor(tmp_path, monkeypatch):
    monkeypatch.setattr(location_leak, "FLOORS_KM", (1, 1000))
    monkeypatch.setattr(location_leak, "KNOWN", (10,))
    location_leak.run(tmp_path, records=450, known=150)
    result = result_in(tmp_path)
    known, floor = result["by_known"]["article"], result["by_floor_km"]["article"]
    assert known["150"]["success"] > known["10"]["success"] + 0.2
    assert floor["1"]["success"] > floor["1000"]["success"] + 0.2
