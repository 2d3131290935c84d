"""An officer's job, through the real parties: one key a person, and again next month."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import nearlink as library
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.scenarios.people.rates import Extract
from support.command import nearlink
from support.real_run import PATIENCE, reserved_address
from support.shared import shared_path

pytestmark = pytest.mark.slow

PEOPLE = library.generate(150, seed=1, extract=Extract(2, 0.8, 0.02, 0.2))
PERSON = "--column=a:person=patient_number"
NUMBERED = [library.ReadOptions(columns={"person": "patient_number"}), library.ReadOptions()]
PLAN = ["plan", "--schema=schema.toml", "--linkage-unit=unit/unit.crt"]
PLAN += ["--custodian=a/a.crt", "--custodian=b/b.crt"]
SAMPLE = Path(__file__).parents[2] / "samples" / "memory-v1"


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def keys(path, column="person"):
    return {row["id"]: row[column] for row in table(path)}


def share_kept(before, after, changes):
    """Every key that changed must be in the log."""
    moved = [(key, after[id_]) for id_, key in before.items() if after[id_] != key]
    assert set(moved) == {(row["old"], row["new"]) for row in changes}
    return 1 - len(moved) / len(before)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("job")
    PEOPLE.write(root)
    nearlink("link", "a.csv", "b.csv", PERSON, "--by=sex", "--seed=1", "--out=first", cwd=root)
    return root


def test_every_row_has_a_line_and_every_patient_one_key(root):
    people = pl.read_csv(root / "first/people.csv", infer_schema=False)
    a, b = PEOPLE.tables
    assert people.columns == ["file", "id", "person", "grade", "score"]
    assert people["id"].to_list() == [*a["id"], *b["id"]]
    patients = people.join(a, on="id").select("person", "patient_number")
    assert patients.n_unique() == patients["person"].n_unique() == 150
    in_both = people.select(pl.col("file").n_unique().over("person") == 2)["file"].to_list()
    assert (
        in_both
        == people["grade"].is_not_null().to_list()
        == people["score"].is_not_null().to_list()
    )
    pairs = {(row["a_id"], row["b_id"]) for row in table(root / "first/pairs.csv")}
    joined = people.filter(file="a").join(people.filter(file="b"), on="person")
    assert pairs == set(joined["id", "id_right"].rows())
    assert library.evaluate(root / "first/people.csv", PEOPLE).people.f1 > 0.95


def test_the_share_linked_is_given_for_each_group(root):
    linked = {row["person"] for row in table(root / "first/people.csv") if row["grade"]}
    key_of = keys(root / "first/people.csv")
    women = {key_of[id_] for id_ in PEOPLE.tables[0].filter(sex="F")["id"]}
    (row,) = [r for r in table(root / "first/groups.csv") if (r["file"], r["group"]) == ("a", "F")]
    assert (int(row["people"]), int(row["linked"])) == (len(women), len(women & linked))


def test_keys_last_also_in_the_same_folder_and_with_the_same_seed(root):
    out = shutil.copytree(root / "first", root / "second")
    flags = [PERSON, "--seed=1", f"--previous={out}", f"--out={out}"]
    nearlink("link", "a-next.csv", "b.csv", *flags, cwd=root)
    before, after = keys(root / "first/people.csv"), keys(out / "people.csv")
    assert share_kept(before, after, table(out / "changes.csv")) > 0.98
    patients = PEOPLE.second_wave.table
    assert len({after[id_] for id_ in patients["id"]}) == patients["patient_number"].n_unique()
    assert library.evaluate(out / "people.csv", PEOPLE).people.precision > 0.95


def cut(path):
    path.write_bytes(path.read_bytes()[:-200])


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda folder: cut(folder / "keys.memory"), "keys.memory is damaged"),
        (lambda folder: cut(folder / "people.csv"), "people.csv is missing, damaged"),
        (lambda folder: (folder / "keys.memory").unlink(), "not a folder with a keys.memory"),
    ],
)
def test_a_damaged_previous_folder_is_refused_and_left_alone(root, tmp_path, harm, message):
    out = shutil.copytree(root / "first", tmp_path / "out")
    harm(out)
    before = contents(out)
    flags = [PERSON, f"--previous={out}", f"--out={out}"]
    assert message in nearlink("link", "a.csv", "b.csv", *flags, cwd=root, status=2).stderr
    assert contents(out) == before


@pytest.mark.parametrize("prefix", ["", "other"])
def test_a_previous_run_of_other_files_is_refused(root, prefix):
    a, b = library.generate(150, seed=2, extract=Extract(2, 0.8)).tables
    others = a.with_columns(patient_number=prefix + pl.col("patient_number")), b
    with pytest.raises(library.InputError, match="from other files"):
        library.link(
            [one.with_columns(id=prefix + pl.col("id")) for one in others], previous=root / "first"
        )


@pytest.mark.filterwarnings("ignore::nearlink.NearlinkWarning")
def test_one_table_then_two_and_what_dedupe_merges_is_logged():
    a, b = PEOPLE.tables
    strict = library.link(a, threshold=1)
    both = library.link(a, b, dedupe=True, previous=strict)
    before, after = (dict(one.people["id", "person"].rows()) for one in (strict, both))
    assert 0.4 < share_kept(before, after, both.changes.to_dicts()) < 1
    quality = library.evaluate(both, PEOPLE)
    assert min(quality.people.f1, quality.within["a"].f1) > 0.9
    assert set(both.repeats["grade"]) <= {"sure", "possible"}
    assert library.evaluate(strict, PEOPLE).recall < quality.within["a"].recall


@pytest.mark.filterwarnings("ignore::nearlink.NearlinkWarning")
def test_it_all_works_under_the_sealed_protocol(root):
    later = [PEOPLE.second_wave.table, PEOPLE.tables[1]]
    options = library.ReadOptions(columns={"identifier": ""})
    links = library.link(later, options=options, protocol="sealed", previous=root / "first")
    after = dict(links.people["id", "person"].rows())
    assert share_kept(keys(root / "first/people.csv"), after, links.changes.to_dicts()) > 0.97
    assert library.evaluate(links, PEOPLE).sure.precision > 0.97


def test_a_version_1_schema_refuses_each_feature_by_name(root):
    schema = library.preset_schema("standard", ["given_name", "surname"], version=1)
    features = {
        "dedupe=True": {"dedupe": True},
        "'person': ''}\\)": {"options": NUMBERED},
        "`previous`": {"previous": root / "first"},
    }
    for name, given in features.items():
        with pytest.raises(library.InputError, match=f"{name} needs a schema of version 2"):
            library.link(PEOPLE, schema=schema, **given)


@pytest.mark.filterwarnings("ignore::nearlink.NearlinkWarning")
def test_the_keys_of_the_frozen_sample_are_kept():
    files = SAMPLE / "a.csv", SAMPLE / "b.csv"
    links = library.link(files, options=NUMBERED, threshold=0.8, previous=SAMPLE)
    assert dict(links.people["id", "person"].rows()) == keys(SAMPLE / "people.csv")


def run_apart(folder, name, files, flags, *planned):
    """Each party runs its own command. Returns each id's link id, and the linkage unit's folder."""
    said = nearlink(*PLAN, f"--out={name}", *planned, cwd=folder)
    with reserved_address() as address:
        commands = [["linkage-unit", "--dir=unit", f"--listen={address}"]]
        for party, file, own in zip("ab", files, flags, strict=True):
            words = [f"--fingerprint={said.stdout.split()[-1]}", f"--connect={address}", *own]
            commands.append(["custodian", file, f"--dir={party}", f"--out={party}.csv", *words])
        program = [sys.executable, "-m", "nearlink.parties"]
        parties = [subprocess.Popen([*program, *c, f"--plan={name}"], cwd=folder) for c in commands]
        try:
            assert [party.wait(PATIENCE) for party in parties[::-1]] == [0, 0, 0]
        finally:
            for party in parties:
                party.kill()
    run = json.loads((folder / name).read_text())["run_id"]
    link_ids = keys(folder / "a.csv", "link_id") | keys(folder / "b.csv", "link_id")
    return link_ids, folder / "unit/runs" / run


@pytest.mark.parametrize("data", ["generated", "hospital"])
def test_separate_parties_keep_their_keys(root, tmp_path, data):
    if data == "hospital":
        names = ("admissions", "admissions-next", "deaths")
        a, later, b = (shared_path(f"eval/hospital/{name}.csv") for name in names)
        flags = ["--column=id=admission_id", "--column=person=mrn"], ["--column=id=registration_id"]
    else:
        a, later, b = (root / f"{name}.csv" for name in ("a", "a-next", "b"))
        flags = ["--column=person=patient_number"], []
    nearlink("schema", a, b, "--preset=fields", "--out=schema.toml", cwd=tmp_path)
    for party in ("a", "b", "unit"):
        PartyFolder(tmp_path / party).create_identity(party)
    before, _ = run_apart(tmp_path, "1.json", [a, b], flags)
    after, second = run_apart(tmp_path, "2.json", [later, b], flags, "--previous=1.json")
    least = 0.995 if data == "hospital" else 0.98
    assert share_kept(before, after, table(second / "changes.csv")) >= least
    in_each = (set(keys(tmp_path / f"{party}.csv", "link_id").values()) for party in "ab")
    assert {row["link_id"] for row in table(second / "grades.csv")} == set.intersection(*in_each)

    # No custodian has a grade, and a party that has lost its memory does not go on without it.
    assert not any(b"possible" in held for held in contents(tmp_path / "a").values())
    (second / "memory").unlink()
    nearlink(*PLAN, "--previous=2.json", "--out=3", cwd=tmp_path)
    words = ["linkage-unit", "--plan=3", "--dir=unit", "--listen=127.0.0.1:0"]
    assert "memory is missing" in nearlink(*words, cwd=tmp_path, status=2).stderr


def test_the_hospital_job(tmp_path):
    data = shared_path("eval/hospital")
    columns = ("a:id=admission_id", "a:person=mrn", "b:id=registration_id")
    flags = [data / "deaths.csv", "--preset=fields", *(f"--column={one}" for one in columns)]
    nearlink("link", data / "admissions.csv", *flags, "--seed=1", "--out", tmp_path)
    people = table(tmp_path / "people.csv")
    assert len({row["person"] for row in people if row["file"] == "a"}) == 1040
    said = nearlink("evaluate", tmp_path / "people.csv", "--truth", data / "truth.csv", "--json")
    quality = json.loads(said.stdout)
    assert quality["people"]["recall"] >= 0.97
    assert quality["sure"]["precision"] >= 0.99
    assert quality["sure"]["recall"] >= 0.85
