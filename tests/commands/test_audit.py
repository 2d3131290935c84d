import json

import pytest

from nearlink.commands.audit import audit
from nearlink.core.errors import InputError
from nearlink.scenarios.people.generator import generate

TABLE = generate(160, seed=4, overlap=1).tables[0]
SCHEMA = """version = 1
fields = [{ name = "surname", kind = "name" }, { name = "%s", kind = "text" }]
hardening = [{ type = "bit-flip" }]
"""


def audited(folder, table, **options):
    table.write_csv(folder / "mine.csv")
    audit(folder / "out", folder / "mine.csv", no_advice=True, **options)
    return json.loads((folder / "out/result.json").read_text())


def test_an_audit_of_a_file_runs_every_attack_and_holds_none_of_its_values(tmp_path):
    table = TABLE.with_columns(TABLE["given_name"] + "qz", TABLE["surname"] + "qz")
    result = audited(tmp_path, table, preset="ngram")
    success = {one["name"]: one["success"] for one in result["attacks"]}
    assert len(success) == 9
    assert success["known-key"] == 1
    page = (tmp_path / "out/report.html").read_text()
    written = (json.dumps(result) + page).lower()
    for column in ("given_name", "surname", "date_of_birth", "street", "latitude"):
        assert not [
            value
            for value in table[column]
            if len(str(value)) > 6 and str(value).lower() in written
        ]
    assert "160 usable people" in page


def test_a_file_without_addresses_says_what_was_not_tried(tmp_path):
    result = audited(tmp_path, TABLE.select("given_name", "surname", "date_of_birth"))
    assert set(result["not_tried"]) == {"geolocation", "households"}


def test_a_tiny_file_shows_epsilon_and_claims_no_safety(tmp_path, capsys):
    (schema := tmp_path / "<b>.toml").write_text(SCHEMA % "street")
    result = audited(tmp_path, TABLE.head(3), schema=schema)
    assert [one["name"] for one in result["attacks"]] == ["known-key"]
    assert "too few records" in result["finding"]
    assert "epsilon 3,01" in capsys.readouterr().out
    assert "<b>" not in (tmp_path / "out/report.html").read_text()


def test_a_file_of_one_person_repeated_is_too_small_to_attack(tmp_path):
    result = audited(tmp_path, TABLE[[0] * 100].drop("id"))
    assert result["attacks"] == []
    assert "has 1." in result["not_tried"]["graph-matching"]


def test_bad_requests_are_refused(tmp_path):
    (schema := tmp_path / "s.toml").write_text(SCHEMA % "email")
    for options, message in [
        ({"schema": schema}, "Generated people have no email"),
        ({"schema": schema, "preset": "ngram"}, "Give one"),
        ({"preset": "safe"}, "no preset"),
        ({"sheet": ["one"]}, "for a file"),
    ]:
        with pytest.raises(InputError, match=message):
            audit(tmp_path, **options)
