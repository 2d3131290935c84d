import json
import re
import subprocess
import sys

import polars as pl
import pytest

from support.command import nearlink
from support.shared import F1_TARGETS, shared_path


def f1_of(folder, truth):
    scored = nearlink("evaluate", folder / "pairs.csv", "--truth", truth, "--json")
    return json.loads(scored.stdout)["f1"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    said = nearlink("demo", "--seed", 7, "--out", out).stdout
    assert "could name them from their CLKs" in said.splitlines()[-1]
    assert json.loads((out / "result.json").read_text())["protocol"] == "clk"
    return out


@pytest.mark.slow
def test_the_demo_links_well_and_repeats_with_its_seed(demo, tmp_path):
    assert f1_of(demo, demo / "truth.csv") >= 0.95
    assert len(list((demo / "transcripts").iterdir())) == 3
    nearlink(
        "link", demo / "a.csv", demo / "b.csv", "--protocol=clk", "--seed", 7, "--out", tmp_path
    )
    assert (tmp_path / "pairs.csv").read_bytes() == (demo / "pairs.csv").read_bytes()


def test_the_report_holds_no_value_from_any_record(demo):
    text = (demo / "report.html").read_text() + (demo / "result.json").read_text()
    words = set(re.findall(r"[\w.-]+", re.sub(r'base64,[^"]+', "", text)))
    table = pl.read_csv(demo / "a.csv", infer_schema=False)
    for column in ("id", "given_name", "date_of_birth", "suburb", "latitude"):
        assert not words & set(table[column])
    assert "Close calls" in text and "Filter fill" in text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "b.csv"),
        ("", "empty"),
        ("id,given_name\n1,Ann\n", "surname"),
        ("id,given_name,surname\n7,Ann,Lee\n7,Bo,Wu\n", "rows 2"),
    ],
)
@pytest.mark.parametrize("with_schema", [False, True])
@pytest.mark.slow
def test_bad_input_exits_2_with_its_cause(tmp_path, content, cause, with_schema):
    (tmp_path / "a.csv").write_text("id,given_name,surname\n1,Ann,Lee\n")
    if content is not None:
        (tmp_path / "b.csv").write_text(content)
    fields = "".join(f'[[fields]]\nname="{n}"\nkind="name"\n' for n in ("given_name", "surname"))
    (tmp_path / "s.toml").write_text("version = 1\n" + fields)
    schema = ["--schema", "s.toml"] * with_schema
    done = nearlink("link", "a.csv", "b.csv", *schema, "--out", "o", status=2, cwd=tmp_path)
    assert cause in done.stderr
    assert not (tmp_path / "o" / "pairs.csv").exists()


@pytest.mark.slow
def test_three_custodians_are_generated_linked_and_scored(tmp_path):
    nearlink("generate", "--records", 400, "--custodians", 3, "--seed", 1, "--out", tmp_path)
    files = [tmp_path / f"{name}.csv" for name in "abc"]
    done = nearlink("link", *files, "--preset", "fields", "--seed", 1, "--out", tmp_path)
    assert "leaks more" in done.stdout
    assert (tmp_path / "pairs.csv").read_text().startswith("a_id,b_id,c_id\n")
    assert f1_of(tmp_path, tmp_path / "truth.csv") > 0.97


@pytest.mark.parametrize(("name", "preset", "least"), F1_TARGETS)
@pytest.mark.slow
def test_outside_sets_link_with_nothing_given(tmp_path, name, preset, least):
    folder = shared_path(f"eval/{name}")
    files = (folder / "a.csv", folder / "b.csv")
    nearlink("link", *files, "--preset", preset, "--seed", 1, "--out", tmp_path)
    assert f1_of(tmp_path, folder / "truth.csv") >= least


def test_help_loads_no_heavy_library():
    code = "import sys, nearlink.cli as c; c.build_app(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "polars", "numba", "matplotlib", "cryptography"} & set(loaded)
