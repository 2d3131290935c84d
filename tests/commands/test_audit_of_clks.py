"""CLKs that another tool made, audited with neither their schema nor their secret."""

import json

import pytest

from nearlink.commands.audit import audit
from nearlink.core.errors import InputError
from nearlink.scenarios.people.generator import generate
from support.intake import SECRET, run, saved

FIELDS = ("given_name", "surname", "date_of_birth")


def feature(name):
    digits = {"n": 1, "positional": True} if name == "date_of_birth" else {"n": 2}
    hashing = {"comparison": {"type": "ngram"} | digits, "strategy": {"bitsPerFeature": 200}}
    return {"identifier": name, "format": {"type": "string"}, "hashing": hashing}


def people_and_clks(folder, count):
    people, clks = folder / "people.csv", folder / "theirs.json"
    generate(count, seed=1).tables[0].select(FIELDS).write_csv(people)
    config = {"l": 1024, "kdf": {"type": "HKDF"}}
    table = {"version": 3, "clkConfig": config, "features": list(map(feature, FIELDS))}
    schema = saved(folder, json.dumps(table), "clkhash.json")
    secret = saved(folder, SECRET, "secret")
    run("encode", people, "--schema", schema, "--secret-file", secret, "--out", clks)
    return people, clks


@pytest.mark.slow
def test_graph_matching_names_the_people_behind_clkhash_clks(tmp_path):
    people, clks = people_and_clks(tmp_path, 800)
    audit(tmp_path / "out", people, clks=clks, attack=["graph-matching", "known-key"])
    result = json.loads((tmp_path / "out/result.json").read_text())
    (matching,) = result["attacks"]
    assert matching["records"] == 800
    assert matching["success"] >= 0.9
    assert "made elsewhere" in result["not_tried"]["known-key"]


def test_a_count_of_clks_that_differs_from_the_rows_is_refused(tmp_path):
    people, clks = people_and_clks(tmp_path, 120)
    clks.write_text(json.dumps({"clks": json.loads(clks.read_text())["clks"][1:]}))
    with pytest.raises(InputError, match=r"(?=.*\b119\b)(?=.*\b120\b)"):
        audit(tmp_path / "out", people, clks=clks)


def test_advice_on_clks_made_elsewhere_is_said_to_be_unmeasured(tmp_path, capsys):
    people, clks = people_and_clks(tmp_path, 120)
    audit(tmp_path / "out", people, clks=clks, attack=["known-plaintext"])
    (leak,) = json.loads((tmp_path / "out/result.json").read_text())["leaks"]
    assert (leak["topic"], leak["changes"]) == ("names", [])
    assert "No change can be measured" in capsys.readouterr().out
    assert "No change can be measured" in (tmp_path / "out/report.html").read_text("utf-8")
