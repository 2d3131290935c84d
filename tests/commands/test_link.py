"""What `link` and `generate` do to a user's folders, as the commands themselves run."""

import os
import signal
import subprocess
import sys

import polars as pl
import pytest

from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.rates import Extract
from support.command import nearlink
from support.real_run import PATIENCE, wait_until

pytestmark = pytest.mark.slow

PEOPLE = generate(40, seed=1, extract=Extract(visits=2))
LINKS = {
    "command": ["-m", "nearlink.cli", "link", "a.csv", "b.csv", "--out=o"],
    "library": ["-c", "import nearlink as n; n.link(n.generate(40, seed=1).tables)"],
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    PEOPLE.write(tmp_path)
    monkeypatch.chdir(tmp_path)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_an_output_under_a_file_is_refused_before_any_file_is_read():
    done = nearlink("link", "a.csv", "absent.csv", "--out=b.csv/o", status=2)
    assert "b.csv" in done.stderr and "absent.csv" not in done.stderr


def test_generate_leaves_a_users_records_alone(tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    before = contents(tmp_path)
    done = nearlink("generate", "--records=5", "--out=.", status=2)
    assert "a.csv would be overwritten" in done.stderr
    assert contents(tmp_path) == before


def test_one_file_again_in_its_folder_keeps_its_keys_and_the_users_schema(tmp_path):
    nearlink("link", "a.csv", "--out=o")
    with (tmp_path / "o/schema-used.toml").open("a") as schema:
        schema.write("# mine\n")
    before = contents(tmp_path / "o")
    nearlink("link", "a.csv", "--schema=o/schema-used.toml", "--previous=o", "--out=o")
    after = contents(tmp_path / "o")
    assert after.keys() == {*before, "changes.csv"}
    assert all(after[name] == before[name] for name in ("schema-used.toml", "people.csv"))


@pytest.mark.parametrize(
    ("header", "cause"),
    [("absent", "absent"), ("patient_number", "no person number in row 4")],
)
def test_a_missing_or_empty_person_is_refused_and_the_last_run_stays(tmp_path, header, cause):
    table = pl.read_csv("a.csv", infer_schema=False)
    table[2, "patient_number"] = ""
    table.write_csv("a.csv")
    (tmp_path / "o").mkdir()
    (tmp_path / "o/people.csv").write_text("last month's")
    done = nearlink("link", "a.csv", "b.csv", f"--column=a:person={header}", "--out=o", status=2)
    assert cause in done.stderr
    assert contents(tmp_path / "o") == {"people.csv": b"last month's"}


@pytest.mark.parametrize("way", LINKS)
def test_a_hang_up_leaves_no_key_or_record_behind(tmp_path, way):
    (scratch := tmp_path / "scratch").mkdir()

    def has_a_key():
        return any(name.endswith(".key") for *_, names in os.walk(scratch) for name in names)

    with subprocess.Popen(
        [sys.executable, *LINKS[way]],
        env=os.environ | {"TMPDIR": str(scratch)},
        # The tests themselves may be running under nohup.
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as run:
        try:
            wait_until(has_a_key)
        finally:
            run.send_signal(signal.SIGHUP)
        assert run.wait(PATIENCE) != 0
    assert not list(scratch.iterdir())
    assert not contents(tmp_path / "o")
