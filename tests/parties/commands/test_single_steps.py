"""schema, check, encode and match, and the mistakes that must not pass quietly."""

import hashlib
import json

import polars as pl
import pytest

from nearlink.core.errors import InputError
from nearlink.parties.commands.options import per_file_options
from nearlink.parties.tables.options import ReadOptions
from nearlink.scenarios.people.generator import generate
from support.intake import SAMPLES, SECRET, run, saved
from support.shared import shared_path

POPULATION = generate(300, seed=1)
A, B = POPULATION.tables


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    A.write_csv("a.csv")
    run("schema", "a.csv", "--out", "schema.toml")
    return tmp_path


@pytest.fixture
def encode(folder):
    def encode(table, out, *flags, secret=SECRET, schema="schema.toml"):
        table.write_csv("people.csv")
        key = saved(folder, secret, "secret")
        return run(
            "encode", "people.csv", "--schema", schema, "--secret-file", key, "--out", out, *flags
        )

    return encode


def links(*files):
    run("match", *files, "--out", "pairs.csv")
    return set(pl.read_csv("pairs.csv")["a_row", "b_row"].rows())


def test_upper_case_gives_the_same_links(encode):
    encode(A, "a.clks")
    encode(B, "b.clks")
    encode(B.with_columns(pl.col(pl.String).str.to_uppercase()), "upper.clks")
    found, truth = links("a.clks", "b.clks"), set(map(tuple, POPULATION.truth.tolist()))
    assert links("a.clks", "upper.clks") == found
    assert len(found & truth) > 0.85 * max(len(found), len(truth))


@pytest.mark.parametrize("suffix", ["clks", "json"])
def test_different_secrets_are_refused(encode, folder, suffix):
    encode(A, f"a.{suffix}")
    encode(B, f"same.{suffix}", secret=SECRET + "\n")
    encode(B, f"other.{suffix}", secret=SECRET + "x")
    with pytest.raises(InputError, match="different secrets"):
        links(f"a.{suffix}", f"other.{suffix}")
    assert not (folder / "pairs.csv").exists()
    assert len(links(f"a.{suffix}", f"same.{suffix}")) > 100


def test_people_called_null_null_do_not_match(encode):
    for name, table in {"a": A, "b": B}.items():
        nobody = {"id": "x", "given_name": "NULL", "surname": "NULL", "date_of_birth": "1980-03-04"}
        encode(pl.concat([pl.DataFrame(nobody), table], how="diagonal"), f"{name}.clks")
    assert not [pair for pair in links("a.clks", "b.clks", "--threshold", 0.01) if 0 in pair]


def test_one_bad_date_costs_only_itself(encode):
    encode(A, "a.clks")
    dates = A["date_of_birth"].clone().scatter(4, "not a date")
    assert "row 6" in encode(A.with_columns(dates), "b.clks").stderr
    assert (4, 4) in links("a.clks", "b.clks", "--threshold", 0.6)


def test_one_bad_date_under_a_clkhash_schema(encode, folder):
    hashing = {"comparison": {"type": "ngram", "n": 1}, "strategy": {"bitsPerToken": 5}}
    forms = {"surname": {"type": "string"}, "dob": {"type": "date", "format": "%Y-%m-%d"}}
    features = [{"identifier": n, "format": f, "hashing": hashing} for n, f in forms.items()]
    schema = {"version": 3, "clkConfig": {"l": 512, "kdf": {"type": "HKDF"}}, "features": features}
    saved(folder, json.dumps(schema), "schema.json")
    table = pl.DataFrame(
        {"dob": ["1980-03-04", "soon", "1990-01-12"], "surname": ["LANE", "NULL", "ROE"]}
    )
    warnings = encode(table, "a.json", schema="schema.json").stderr
    assert "dob is not in the schema's format, so it counts as missing: row 3" in warnings
    assert "placeholders" in warnings
    assert "upper case" in warnings
    assert len(json.loads((folder / "a.json").read_text())["clks"]) == 3


def test_different_schemas_are_refused(encode):
    run("schema", "a.csv", "--column", "sex=", "--out", "other.toml")
    encode(A, "a.clks")
    encode(A, "b.clks", schema="other.toml")
    with pytest.raises(InputError, match="different schemas"):
        links("a.clks", "b.clks")


def test_a_weak_secret_is_warned_of_but_not_shown(encode):
    warning = encode(A, "a.clks", secret="hunter2").stderr
    assert "guessable" in warning
    assert "hunter2" not in warning
    assert "guessable" not in encode(A, "a.clks").stderr
    with pytest.raises(InputError, match="empty"):
        encode(A, "a.clks", secret="\n")


def test_rows_can_be_turned_back_into_ids(encode):
    with_gap = pl.concat([A[:5], A.clear(1), A[5:]])
    assert "left out" in encode(with_gap, "a.clks", "--ids-out", "ids.csv").stderr
    assert pl.read_csv("ids.csv").rows() == list(enumerate(A["id"]))


@pytest.mark.parametrize("out", ["people.csv", "./secret", "schema.toml"])
def test_an_input_is_never_overwritten(encode, out):
    with pytest.raises(InputError, match="would overwrite"):
        encode(A, out)


@pytest.mark.parametrize("flag", ["--threshold=80", "--threshold=nan"])
def test_a_bad_threshold(flag):
    with pytest.raises(InputError, match="from 0 to 1"):
        links("a.clks", "b.clks", flag)


def test_check_shows_what_is_read():
    A.drop("latitude", "longitude").rename({"surname": "Last"}).with_columns(ward=1).write_csv("c")
    shown = " ".join(run("check", "c").stdout.split())
    for part in ("300 records", "surname Last 300 0 0", "300 locality", "not used: 'ward'"):
        assert part in shown
    assert json.loads(run("check", "c", "--json").stdout)["rows"] == 300
    with pytest.raises(InputError, match="repeated"):
        run("check", SAMPLES / "messy/dup_ids.csv")


def test_anonlinks_links_on_febrl4():
    files = [shared_path(f"clkhash/febrl4-{side}.clks.json") for side in "ab"]
    found = sorted(links(*files, "--similarity", "dice", "--threshold", 0.8))
    assert len(found) == 4962
    # The digest of the sorted pairs from anonlink 0.15.3's greedy_solve.
    assert hashlib.sha256(json.dumps(found).encode()).hexdigest().startswith("422484fc0759696e")


def test_a_prefix_gives_an_option_to_one_file():
    first, second = per_file_options(2, ["b:id=No: 1", "id=Nr"], ["a:dmy"])
    assert first == ReadOptions({"id": "Nr"}, "dmy")
    assert second.to_arguments() == ["--column=id=No: 1"]
    with pytest.raises(InputError, match="file c"):
        per_file_options(2, ["c:id=Nr"])
