"""What goes wrong in a project's second month, with `link` and from Python."""

import json
import math
import shutil

import polars as pl
import pytest

import nearlink as library
from nearlink.scenarios.people.rates import ErrorRates, Extract
from nearlink.scenarios.runner.launcher import run_parties
from support.command import nearlink
from support.intake import SAMPLES
from support.shared import shared_path

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nearlink.NearlinkWarning")]

# So many mistakes that some links are in doubt.
PEOPLE = library.generate(
    400, seed=2, rates=ErrorRates(typos=0.4, missing=0.2), extract=Extract(2, 0, 0, 0.2)
)
A, B = PEOPLE.tables


def read(path):
    return pl.read_csv(path, infer_schema=False)


def keys(people):
    return dict(people["id", "person"].rows())


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    root = tmp_path_factory.mktemp("first")
    A.drop("patient_number").rename({"surname": "fam"}).write_csv(root / "a.csv")
    B.write_csv(root / "b.csv")
    flags = ["--dedupe", "--column=a:surname=fam", "--protocol=clk", "--threshold=0.55"]
    nearlink("link", "a.csv", "b.csv", *flags, "--out=o", cwd=root)
    return root


@pytest.fixture
def root(first, tmp_path):
    return shutil.copytree(first, tmp_path / "root")


def link(root, *flags, status=0):
    return nearlink("link", "a.csv", "b.csv", *flags, cwd=root, status=status)


def test_settings_last_and_neither_a_forgotten_nor_a_stale_previous_loses_keys(root):
    before = keys(read(root / "o/people.csv"))
    said = link(root, "--previous=o", "--out=feb").stdout
    assert "file a is read with --column=surname=fam --dedupe" in said
    assert "Unlike" not in said
    result = json.loads((root / "feb/result.json").read_text())
    assert (result["protocol"], result["linkage"]["comparisons"][0]["threshold"]) == ("clk", 0.55)
    assert keys(read(root / "feb/people.csv")) == before

    memory = (root / "feb/keys.memory").read_bytes()
    assert "Give --previous feb" in link(root, "--out=feb", status=2).stderr
    assert "already followed" in link(root, "--previous=o", "--out=again", status=2).stderr
    assert (root / "feb/keys.memory").read_bytes() == memory
    for name in ("people.csv", "pairs.csv", "repeats.csv", "review.csv", "keys.memory"):
        assert (root / "feb" / name).stat().st_mode & 0o777 == 0o600


def test_a_first_run_that_is_replaced_can_still_be_followed(root):
    before = keys(read(root / "o/people.csv"))
    link(root, "--out=o", "--protocol=clk")
    (kept,) = (root / "o/earlier-keys").iterdir()
    links = library.link(root / "a.csv", root / "b.csv", previous=kept)
    assert keys(links.people) == before


def test_a_doubtful_join_shows_in_every_output(first, tmp_path):
    files = [first / "a.csv", first / "b.csv"]
    options = [library.ReadOptions({"surname": "fam"}, dedupe=True), library.ReadOptions()]
    schema = library.propose_schema(files, options=options)
    run = run_parties(files, schema, options=options, seed=1, keep=tmp_path)
    doubtful, own = run.keys.repeats.filter(grade="possible"), read(tmp_path / "a/links.csv")
    assert own.filter(grade="possible")["id"].to_list() == doubtful["id"].to_list()
    grades = read(tmp_path / "linkage-unit/runs" / run.plan.run_id / "grades.csv")
    assert set(grades.join(doubtful, left_on="link_id", right_on="person")["grade"]) == {"possible"}
    assert set(run.keys.people.join(doubtful, on=["file", "id"])["grade"]) == {"possible"}


def test_review_withdrawal_and_unchanged_files_from_python(tmp_path):
    first = library.link(A, B, dedupe=True, seed=1)
    again = library.link(A.reverse(), B, previous=first, seed=2)
    assert keys(again.people) == keys(first.people)

    across = again.review.filter(pl.col("a_file") != pl.col("b_file"))
    linked = across.filter(linked="yes")[0]
    shown = B.filter(id=linked["b_id"].item())["surname", "street"].fill_null("").row(0)
    assert all(
        value in cell
        for value, cell in zip(shown, linked["b_surname", "b_street"].row(0), strict=True)
    )
    alone = again.people.filter(pl.len().over("person") == 1)
    unlike = [alone.filter(file=file)["id"][-1] for file in "ab"]
    decisions = pl.DataFrame(
        [(*linked["a_id", "b_id"].row(0), "different"), (*unlike, "same")],
        ["a_id", "b_id", "decision"],
        orient="row",
    )
    leaver = again.people.filter(file="a", grade="sure").filter(pl.len().over("person") > 1)
    gone = leaver.filter(person=leaver["person"][0])["id"]
    withdraw = pl.DataFrame({"file": ["a"], "id": [gone[0]]})
    second = library.link(A, B, previous=again, decisions=decisions, withdraw=withdraw)
    third = library.link(PEOPLE.second_wave.table, B, previous=second)
    third.save(tmp_path)
    for links in (second, third):
        key = keys(links.people)
        assert [key[one] == key[other] for one, other, _ in decisions.rows()] == [False, True]
        assert links.review.join(decisions, on=["a_id", "b_id"]).is_empty()
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert not any(id_.encode() in written for id_ in gone)

    handed = second.hand_over(A, keep="sex")
    assert handed.columns == ["person", "grade", "sex"]
    assert handed["person"].to_list() == second.people.filter(file="a")["person"].to_list()
    assert len(handed) == len(A) - len(gone)


def test_a_link_is_explained_field_by_field():
    links = library.link(A.drop("patient_number"), B, preset="fields", dedupe=True, seed=1)
    pair = links.review.filter(a_file="a", b_file="b", linked="no").row(0, named=True)
    found = links.explain(pair["a_id"], pair["b_id"])
    assert (found.linked, round(found.probability, 4)) == (False, pair["probability"])
    odds = math.exp(found.table["weight"].sum())
    assert odds / (1 + odds) == pytest.approx(found.probability, abs=0.001)
    assert set(found.table["field"]) > {field.name for field in links.schema.fields}
    assert len(found.waterfall().patches) == len(found.table)
    assert links.explain(*links.pairs.row(0)).linked
    with pytest.raises(library.InputError, match="no id 'nobody'"):
        links.explain("nobody", pair["b_id"])


@pytest.mark.parametrize("flag", ["--preset=fields", "--protocol=sealed"])
def test_a_count_holds_the_truth_and_gives_no_id(flag, tmp_path):
    people = library.generate(10_000, seed=4)
    files = people.write(tmp_path)
    nearlink("link", *files, "--release=count", flag, "--seed=1", "--out", tmp_path / "o")
    found = json.loads((tmp_path / "o/result.json").read_text())["linkage"]
    low, high = found["comparisons"][0]["shared_range"]
    assert low <= 5000 <= high <= low + 250
    assert not [*tmp_path.glob("o/*.csv"), *tmp_path.glob("o/*.memory")]
    assert [opening["opened"] for opening in found["openings"]] == [0] * ("sealed" in flag)


def test_the_memory_of_the_last_release_shows_the_flags_that_it_lacks():
    files = [SAMPLES / "memory-v1" / name for name in ("a.csv", "b.csv")]
    with pytest.raises(library.InputError, match="read person numbers from file a"):
        library.link(files, previous=SAMPLES / "memory-v1")


def test_the_frozen_memory_keeps_its_keys_flags_decisions_and_withdrawal():
    sample = SAMPLES / "memory-v2"
    links = library.link(sample / "a.csv", sample / "b.csv", previous=sample, threshold=0.6)
    assert keys(links.people) == keys(read(sample / "people.csv"))


def test_the_hospital_joins_by_id_and_its_review_removes_most_errors(tmp_path):
    data = shared_path("eval/hospital")
    files, truth = [data / "admissions.csv", data / "deaths.csv"], read(data / "truth.csv")
    nearlink("link", *files, "--column=a:person=mrn", "--seed=1", "--out", tmp_path)
    people = read(tmp_path / "people.csv").filter(file="a")
    assert len(read(files[0]).join(people, left_on="admission_id", right_on="id")) == 2133

    before = library.evaluate(tmp_path / "people.csv", truth).people
    person = pl.col("a_id", "b_id").replace_strict(keys(truth))
    review = read(tmp_path / "review.csv")[:50]
    same = review.select(person).select(pl.col("a_id") == pl.col("b_id")).to_series()
    review = review.with_columns(decision=same.replace_strict({True: "same", False: "different"}))
    links = library.link(files, previous=tmp_path, decisions=review, seed=1)
    after, said = library.evaluate(links, truth).people, links.summary.comparisons[0]
    assert 2 * (after.false + after.missed) <= before.false + before.missed > 0
    assert said.precision_range[0] <= after.precision <= said.precision_range[1]
    assert said.recall_range[0] <= after.recall <= said.recall_range[1]
