import os
import re
import sys
from datetime import UTC, datetime

import pytest

from nearlink.core.errors import InputError
from nearlink.parties.__main__ import main
from nearlink.parties.network.address import Address, parse_address
from nearlink.parties.network.transport import listening_socket
from nearlink.parties.storage.party_folder import read_plan
from nearlink.protocol.plan import draft_plan, parse_plan
from nearlink.protocol.sealed import terms as sealed_terms
from nearlink.protocol.wire.identity import new_identity
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from support.real_run import RealRun, reserved_address

SCHEMA = 'version = 1\n[[fields]]\nname = "surname"\nkind = "name"\n'


@pytest.fixture
def nearlink(tmp_path, monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["nearlink", *words])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def identities(nearlink, tmp_path):
    (tmp_path / "s.toml").write_text(SCHEMA)
    for name in "ncu":
        assert nearlink("identity", name, "--dir", name)[0] == 0


@pytest.fixture
def run(tmp_path):
    with reserved_address() as address:
        yield RealRun(tmp_path, address)


def plan(*extra):
    common = "plan --schema s.toml --custodian n/n.crt --linkage-unit u/u.crt --out p.json"
    return [*common.split(), *extra]


def assert_refused(result, words):
    status, _, error = result
    assert status == 2
    assert words in error
    assert error.startswith("error: ")
    assert error.count("\n") == 1


@pytest.mark.usefixtures("identities")
def test_an_identity_is_private_and_never_overwritten(nearlink, tmp_path):
    key = tmp_path / "n" / "n.key"
    before = key.read_bytes()
    assert [path.stat().st_mode & 0o777 for path in (key, key.parent)] == [0o600, 0o700]
    assert_refused(nearlink("identity", "n", "--dir", "n"), "never overwritten")
    assert key.read_bytes() == before


@pytest.mark.usefixtures("identities")
def test_a_plan_is_for_clks_only_when_they_are_named(nearlink, tmp_path):
    (tmp_path / "s.toml").write_text(SCHEMA.replace("version = 1", "version = 2"))

    def planned(name, *flags):
        status, out, _ = nearlink(*plan("--custodian", "c/c.crt", "--out", name, *flags))
        assert status == 0
        return read_plan(tmp_path / name).protocol, "WARNING: this plan sends CLKs" in out

    assert planned("default") == ("sealed", False)
    assert planned("named", "--protocol", "clk") == ("clk", True)
    assert planned("next", "--previous", "default") == ("sealed", False)
    assert planned("after clks", "--previous", "named") == ("sealed", False)
    assert_refused(nearlink(*plan("--custodian", "c/c.crt", "--exhaustive")), "--protocol clk")


@pytest.mark.usefixtures("identities")
def test_the_last_word_of_plan_is_its_fingerprint(nearlink, tmp_path):
    flags = "--custodian c/c.crt --threshold 0.7 --similarity dice --solver optimal --exhaustive"
    flags += " --protocol clk"
    status, out, _ = nearlink(*plan(*flags.split(), "--release", "matched", "--max-records", "9"))
    written = read_plan(tmp_path / "p.json")
    assert (status, out.split()[-1]) == (0, written.fingerprint)
    assert (list(written.custodians), written.release, written.max_records) == (
        ["c", "n"],
        "matched",
        9,
    )
    assert written.scoring == type(written.scoring)(
        similarity="dice", threshold=0.7, solver="optimal", exhaustive=True
    )
    assert_refused(nearlink(*plan("--custodian", "c/c.crt")), "already exists")


@pytest.mark.usefixtures("identities")
def test_a_sealed_plan_states_its_bytes_and_time(nearlink):
    status, out, _ = nearlink(*plan("--custodian", "c/c.crt", "--protocol", "sealed"))
    assert status == 0
    assert re.search(r"Files of 100,000 records: [\d.]+ MB through .* About \d+ seconds", out)


@pytest.mark.usefixtures("identities")
@pytest.mark.parametrize(
    ("second", "words"),
    [
        (None, "2 to 26 custodians"),
        ("n/n.crt", "same name or key"),
        ("u/u.crt", "same name or key"),
        ("c/c.key", "is a private key"),
        ("s.toml", "not a certificate"),
        ("nothing.crt", "No such file"),
        ("old.crt", "valid only from"),
    ],
)
def test_plan_refuses_a_bad_roster(nearlink, tmp_path, second, words):
    expired = new_identity("old", datetime(2001, 1, 1, tzinfo=UTC))
    (tmp_path / "old.crt").write_text(expired.party.pem)
    assert_refused(nearlink(*plan(*(("--custodian", second) if second else ()))), words)
    assert not (tmp_path / "p.json").exists()


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ("--fingerprint 1234", "does not have that fingerprint"),
        ("--dir linkage-unit", "holds no identity that the plan names as a custodian"),
        ("--dir nowhere", "holds no identity"),
        ("--plan data/a.csv", "cannot be used"),
        ("--connect 7433", "is not HOST:PORT"),
        ("--out data/a.csv", "would overwrite"),
        ("--out a/a.key", "would overwrite"),
        ("--out data", "is a folder"),
        ("--column surname=absent", "absent"),
    ],
)
def test_a_custodian_refuses_before_it_connects(nearlink, run, extra, words):
    result = nearlink(*run.arguments("a"), *extra.split())
    assert_refused(result, words)
    assert run.plan.fingerprint not in result[2]
    assert not run.transcript("a")


def test_a_pipe_is_refused_because_a_run_could_not_resume_from_it(nearlink, run):
    run.files["a"].unlink()
    os.mkfifo(run.files["a"])
    assert_refused(nearlink(*run.arguments("a")), "Save it as a file")


def test_more_records_than_the_plan_allows_are_refused(nearlink, run):
    text = run.files["a"].read_text()
    run.files["a"].write_text(text + "x" + text.splitlines()[1] + "\n")
    assert_refused(nearlink(*run.arguments("a")), "41 records, and the plan allows 40")


def test_a_file_past_the_sealed_limit_is_not_sent_for_another_plan(nearlink, run, monkeypatch):
    monkeypatch.setattr(sealed_terms, "DEFAULT_MAX_RECORDS", 30)
    roster = list(run.plan.custodians.values()), run.plan.linkage_unit
    text = draft_plan(bytes(16), *roster, run.plan.schema, run.plan.scoring, protocol="sealed")
    (run.root / "plan.json").write_bytes(text)
    run.plan = parse_plan(text)
    assert_refused(nearlink(*run.arguments("a")), "takes up to 30 a custodian. Link it in parts")


def test_a_custodian_is_told_what_it_sends_and_gets(nearlink, run):
    others = run.start("b"), run.start(LINKAGE_UNIT)
    status, out, error = nearlink(*run.arguments("a"))
    assert status == 0
    assert "You are a.\nYou send linkage-unit 40 CLKs of" in error
    assert "You get back a random link id for every row" in error
    assert "linkage-unit may put names to them" in " ".join(error.split())
    assert "40 of 40 rows have a link id.\n" in out
    run.finish(*others)
    for path in (run.root / "a" / "runs").rglob("*"):
        assert path.stat().st_mode & 0o077 == 0


def test_an_address_in_use_is_refused(nearlink, run):
    with listening_socket(run.address):
        assert_refused(nearlink(*run.arguments(LINKAGE_UNIT)), "Address already in use")


@pytest.mark.slow
def test_a_wrong_scheduler_is_refused_before_anyone_can_upload(nearlink, run):
    with reserved_address() as nobody:
        flags = f"--scheduler=tcp://{nobody}", "--timeout=1"
        assert_refused(nearlink(*run.arguments(LINKAGE_UNIT), *flags), "--scheduler")


def test_addresses():
    assert parse_address("lu.example.org:7433") == Address("lu.example.org", 7433)
    assert parse_address(":1") == Address("127.0.0.1", 1)
    assert str(parse_address("[::1]:7433")) == "[::1]:7433"
    for text in ("host", "host:", "host:65536", "::1:7", "a..b:1", "a" * 64 + ":1", "é:1"):
        with pytest.raises(InputError):
            parse_address(text)
