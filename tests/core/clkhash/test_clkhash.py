import base64
import csv
import json

import pytest

from nearlink.core.clkhash.advice import schema_warnings
from nearlink.core.clkhash.encoding import encode_like_clkhash
from nearlink.core.clkhash.schema import clkhash_schema_from
from nearlink.core.errors import InputError
from support.intake import SAMPLES, run, saved
from support.shared import shared_path

VECTORS = list(map(json.loads, (SAMPLES / "clkhash/vectors.jsonl").read_text().splitlines()))


def clk_of(vector):
    schema = clkhash_schema_from(vector["schema"])
    columns = [[vector["row"][feature.position]] for feature in schema.hashed]
    encoded = encode_like_clkhash(columns, 1, schema, vector["secret"].encode())
    return base64.b64encode(encoded.filters.tobytes()).decode()


def one_feature(config=(), form=(), **hashing):
    usual = {"comparison": {"type": "ngram", "n": 2}, "strategy": {"bitsPerToken": 2}}
    feature = {"identifier": "name", "format": {"type": "string"} | dict(form)}
    return {
        "version": 3,
        "clkConfig": {"l": 1024, "kdf": {"type": "HKDF"}} | dict(config),
        "features": [feature | {"hashing": usual | hashing}],
    }


def test_the_bits_of_clkhash_for_each_schema_version():
    assert {vector["schema"]["version"] for vector in VECTORS} == {1, 2, 3}
    assert list(map(clk_of, VECTORS)) == [vector["clk"] for vector in VECTORS]


def test_all_the_shared_vectors():
    vectors = json.loads(shared_path("clkhash/vectors.json").read_text())
    assert len(vectors) == 200
    assert list(map(clk_of, vectors)) == [vector["clk"] for vector in vectors]


@pytest.mark.parametrize("vector", VECTORS[::7])
def test_the_command_leaves_cells_as_they_are(tmp_path, vector):
    assert clk_by_command(tmp_path, vector) == {"clks": [vector["clk"]]}


def clk_by_command(folder, vector):
    with (folder / "row.csv").open("w", encoding="utf-8", newline="") as file:
        header = [feature["identifier"] for feature in vector["schema"]["features"]]
        csv.writer(file).writerows([header, vector["row"]])
    schema = saved(folder, json.dumps(vector["schema"]), "schema.json")
    secret, out = saved(folder, vector["secret"] + "\r\n", "secret"), folder / "out.json"
    run("encode", folder / "row.csv", "--schema", schema, "--secret-file", secret, "--out", out)
    return json.loads(out.read_text())


@pytest.mark.parametrize(
    ("form", "good", "bad"),
    [
        ({"type": "date", "format": "%Y-%m-%d"}, "1980-03-04", "1980-13-04"),
        ({"type": "integer", "maximum": 120}, "120", "121"),
        ({"type": "enum", "values": ["M"]}, "M", "m"),
        ({"pattern": "[a-z]+"}, "ann", "ann1"),
        ({"case": "lower"}, "ann", "Ann"),
        ({"encoding": "ascii"}, "Zoe", "Zoë"),
    ],
)
def test_a_cell_that_clkhash_refuses_sets_no_bits(form, good, bad):
    encoded = encode_like_clkhash(
        [[good, bad]], 2, clkhash_schema_from(one_feature(form=form)), b""
    )
    assert encoded.refused[0].tolist() == [False, True]
    assert encoded.filters.any(axis=1).tolist() == [True, False]


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        (one_feature({"xorFolds": 1}), "`clkConfig.xorFolds`"),
        (one_feature(weight=2), "`features[0].hashing.weight`"),
        (one_feature({"l": 64}), "`l` is 64"),
        (one_feature(hash={"type": "doubleHash"}), "doubleHash"),
        (one_feature(missingValue={"sentinel": "NA"}), "missing values match"),
    ],
)
def test_warnings(table, warning):
    def warnings(table):
        return " ".join(schema_warnings(clkhash_schema_from(table), table))

    assert warning in warnings(table)
    assert warning not in warnings(one_feature())


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (one_feature({"l": 1000}), "power of two"),
        (one_feature({"l": 2**30}), "clkConfig.l"),
        (one_feature({"xor_folds": 16}), "xor_folds"),
        (one_feature(strategy={"bitsPerToken": 10**9}), "bitsPerToken"),
        (one_feature(strategy={}), "one of"),
        (one_feature(form={"pattern": "("}), "pattern"),
        (one_feature() | {"version": 4}, "version"),
        ([], "object"),
    ],
)
def test_a_fault_is_named(table, cause):
    with pytest.raises(InputError, match=cause):
        clkhash_schema_from(table)
