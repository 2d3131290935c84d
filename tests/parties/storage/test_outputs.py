"""Every command that writes, with a user's file in its way."""

import shlex
import sys
from pathlib import Path

import pytest

import nearlink as api
from nearlink.api.results import Page
from nearlink.cli import build_app, main
from nearlink.core.errors import InputError
from support.real_run import RealRun, reserved_address

MINE = b"id,notes\n1,three years of work\n"
FILES = "data/a.csv data/b.csv"
ENCODE = "encode data/a.csv --schema schema.toml --secret-file secret"
PLAN = "plan --schema schema.toml --custodian a/a.crt --custodian b/b.crt --linkage-unit u/u.crt"
OWN_SCENARIO = """
import nearlink

def run(out, seed: int = 1):
    nearlink.Report(out, "Mine").write("Done.", {}, seed)
"""
# Each command, and the file that is in its way. Those that are refused leave it where it is.
REFUSED = {
    f"schema {FILES} --out mine": "mine",
    f"{ENCODE} --out mine": "mine",
    f"{ENCODE} --out new.clks --ids-out mine": "mine",
    "match a.clks a.clks --out mine": "mine",
    "custodian {custodian} --out mine": "mine",
    f"{PLAN} --out mine": "mine",
    "hand-over data/a.csv --keys keys --out mine": "mine",
    "identity c --dir c": "c/c.key",
    "generate --records 20 --out g": "g/b.csv",
    "demo --records 20 --out d": "d/truth.csv",
    f"link {FILES} --out l": "l/schema-used.toml",
}
KEPT_BESIDE = {
    f"link {FILES} --out k": "k/pairs.csv",
    "audit --records 100 --attack frequency --out au": "au/report.html",
    "sweep --records 100 --seeds 1 --preset standard --attack frequency --out sw": "sw/result.json",
    "scenario own.py --out sc": "sc/report.html",
}
WRITE_ONLY_IN_THEIR_RUN = {"check", "evaluate", "linkage-unit"}


@pytest.fixture
def nearlink(tmp_path, monkeypatch, capsys):
    def run(line):
        monkeypatch.setattr(sys, "argv", ["nearlink", *shlex.split(line)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, capsys.readouterr().err

    monkeypatch.chdir(tmp_path)
    api.generate(30, seed=1).write("data")
    Path("secret").write_text("5c1e0b7a93f4d28e6a01c7b35d9f8e42")
    assert run(f"schema {FILES} --out schema.toml")[0] == 0
    return run


def in_the_way(name, content=MINE):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content)


def test_the_table_has_every_command():
    commands = {one.callback.__name__.replace("_", "-") for one in build_app().registered_commands}
    tried = {line.split()[0] for line in (*REFUSED, *KEPT_BESIDE)}
    assert commands == tried | WRITE_ONLY_IN_THEIR_RUN


@pytest.mark.slow
def test_no_command_replaces_a_users_file(nearlink, tmp_path):
    Path("own.py").write_text(OWN_SCENARIO)
    for line in [f"{ENCODE} --out a.clks", *(f"identity {n} --dir {n}" for n in "abu")]:
        assert nearlink(line)[0] == 0
    with reserved_address() as address:
        custodian = shlex.join(RealRun(tmp_path / "run", address).arguments("a")[1:])
    for line, name in REFUSED.items():
        in_the_way(name)
        status, error = nearlink(line.format(custodian=custodian))
        assert (status, name in error, Path(name).read_bytes()) == (2, True, MINE), line
    for line, name in KEPT_BESIDE.items():
        in_the_way(name)
        status, error = nearlink(line)
        kept = Path(name).with_stem(f"{Path(name).stem}.yours-1")
        assert (status, kept.name in error, kept.read_bytes()) == (0, True, MINE), line


def test_no_function_replaces_a_users_file(nearlink):
    in_the_way("mine/b.csv")
    for write in (
        lambda: api.generate(30, seed=2).write("mine"),
        lambda: api.encode("data/a.csv", secret=Path("secret").read_text(), out="mine/b.csv"),
        lambda: Page("<!doctype html>").save("mine/b.csv"),
    ):
        with pytest.raises(InputError, match="would be overwritten"):
            write()
    assert {path.name: path.read_bytes() for path in Path("mine").iterdir()} == {"b.csv": MINE}


def test_an_output_of_another_kind_is_not_replaced(nearlink):
    assert nearlink("identity a --dir a")[0] == 0
    for name in ("a/a.key", "data/truth.csv"):
        before = Path(name).read_bytes()
        assert nearlink(f"schema {FILES} --out {name}")[0] == 2
        assert Path(name).read_bytes() == before


def test_an_untouched_output_is_replaced_and_an_edited_one_is_kept(nearlink):
    assert nearlink(f"schema {FILES} --preset fields --out schema.toml")[0] == 0
    api.generate(30, seed=2).write("data")
    assert nearlink("generate --records 30 --seed 3 --out data")[0] == 0
    api.generate(30, seed=4).write("data")
    assert not list(Path().rglob("*yours*"))
    edited = Path("schema.toml").read_text().replace("load = 0.4", "load = 0.3")
    Path("schema.toml").write_text(edited)
    status, error = nearlink(f"schema {FILES} --out schema.toml")
    assert (status, "kept as schema.yours-1.toml" in error) == (0, True)
    assert Path("schema.yours-1.toml").read_text() == edited
    assert 'layout = "single"' in Path("schema.toml").read_text()


def test_the_first_list_of_outputs_is_still_read(nearlink):
    sample = Path(__file__).parents[2] / "samples" / "outputs-v1"
    for path in sample.iterdir():
        in_the_way(f"old/{path.name}", path.read_bytes())
    assert nearlink(f"schema {FILES} --out old/schema.toml")[0] == 0
    assert not list(Path("old").glob("*yours*"))
