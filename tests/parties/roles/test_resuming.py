"""Real programs, real sockets and real stores, through each kind of interruption."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress

import pytest

from nearlink.core.errors import InputError, RunError
from nearlink.parties.network import tls
from nearlink.parties.roles import driver
from nearlink.parties.storage.run_store import RunStore
from nearlink.protocol.clk.custodian import Custodian
from nearlink.protocol.clk.linkage_unit import LinkageUnit
from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.runner.starting import PARTY_COMMAND
from support import dying_party, real_run
from support.machines import shared_cast
from support.real_run import PATIENCE, RealRun, reserved_address, wait_until


@pytest.fixture
def run(tmp_path, request, monkeypatch):
    if getattr(request, "param", "clk") == "sealed":
        cast = shared_cast(2, 40, chunk_bytes=900, protocol="sealed")  # Four tiles.
        monkeypatch.setattr(real_run, "real_cast", lambda: cast)
    with reserved_address() as address:
        yield RealRun(tmp_path, address)


@pytest.fixture
def spawn():
    def kill_group(process):
        with suppress(ProcessLookupError):
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)

    def start(*words, **streams):
        process = stack.enter_context(
            subprocess.Popen(words, text=True, start_new_session=True, **streams)
        )
        stack.callback(kill_group, process)
        return process

    with ExitStack() as stack:
        yield start


@pytest.mark.slow
@pytest.mark.parametrize("run", ["clk", "sealed"], indirect=True)
def test_sigkill_of_every_party_in_every_phase_gives_the_same_links(run, spawn):
    command = (sys.executable, "-P", dying_party.__file__)
    parties = {
        name: spawn(*command, *run.arguments(name), stdout=subprocess.PIPE) for name in run.folders
    }
    unit = parties[LINKAGE_UNIT]
    for name in "ab":
        assert parties[name].wait(PATIENCE) == 0
    while unit.poll() is None:  # A receipt may have died with the linkage unit.
        run.finish("a", "b")
        with suppress(subprocess.TimeoutExpired):
            unit.wait(1)
    assert unit.returncode == 0
    run.assert_fault_free_links()
    for name, process in parties.items():
        killed_in = {line.removeprefix("killed in ") for line in process.stdout.read().split("\n")}
        table = LinkageUnit.PHASES if name == LINKAGE_UNIT else Custodian.PHASES
        assert killed_in >= table.keys() - {"new"}


def test_ctrl_c_says_how_to_resume_and_it_does(run, spawn):
    def hear_ctrl_c():  # A shell's background jobs inherit it ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    words = (*PARTY_COMMAND, *run.arguments(LINKAGE_UNIT))
    unit = spawn(*words, stderr=subprocess.PIPE, preexec_fn=hear_ctrl_c)
    a = run.start("a")
    for line in unit.stderr:
        if line.startswith("Waiting for b "):
            unit.send_signal(signal.SIGINT)
            break
    assert unit.stderr.read() == "error: Interrupted. Run the same command to resume.\n"
    assert unit.wait() == 1
    run.finish(a, "b", LINKAGE_UNIT)


def test_connections_that_break_on_every_kind_of_message_heal(run):
    unbroken = {kind for kind in Kind if kind < Kind.BYE}

    def garble_once(crossing):
        if crossing.message.kind in unbroken:
            unbroken.remove(crossing.message.kind)
            return b"\0\0\0\1\1"
        return None

    with run.tapped(garble_once) as address:
        run.finish(LINKAGE_UNIT, "a", "b", address=address)
    assert not unbroken


def test_a_stalled_connection_is_replaced(run, monkeypatch):
    monkeypatch.setattr(tls, "SILENCE_SECONDS", 0.5)
    monkeypatch.setattr(driver, "HEARTBEAT_SECONDS", 0.05)
    stalls = []

    def stall_once(crossing):
        if crossing.custodian != "a":
            return None
        if crossing.message.kind == Kind.CLKS and not stalls:
            stalls.append("stalled")
        elif crossing.message.kind == Kind.HELLO and stalls:
            stalls.append("over")
        return b"" if stalls == ["stalled"] else None

    with run.tapped(stall_once) as address:
        run.finish(LINKAGE_UNIT, "a", "b", address=address)
    assert "over" in stalls


@pytest.mark.parametrize("victim", ["a", LINKAGE_UNIT])
def test_a_full_disk_stops_the_party_and_loses_nothing(run, monkeypatch, victim):
    commit = RunStore.commit

    def commit_on_a_full_disk(store, saves, forgets=()):
        if store._path == run.folders[victim].store_file(run.plan) and "clks/a/1" in saves:
            store._database.execute("PRAGMA max_page_count = 1")
            saves = {**saves, "ballast": bytes(1 << 16)}
        commit(store, saves, forgets)

    monkeypatch.setattr(RunStore, "commit", commit_on_a_full_disk)
    running = {name: run.start(name) for name in run.folders}
    with pytest.raises(RunError, match=r"disk is full\. Free some space"):
        running.pop(victim).result(PATIENCE)
    monkeypatch.undo()
    run.finish(victim, *running.values())


def test_a_party_alone_says_whom_it_waits_for_and_gives_up_on_time(run, monkeypatch, capsys):
    monkeypatch.setattr(driver, "HEARTBEAT_SECONDS", 0.02)
    with pytest.raises(RunError, match=r"0\.1 s of waiting for linkage-unit\. Run the same"):
        run.start("a", timeout=0.1).result(PATIENCE)
    with pytest.raises(RunError, match="waiting for a, b"):
        run.start(LINKAGE_UNIT, timeout=0.1).result(PATIENCE)
    a, unit = run.start("a"), run.start(LINKAGE_UNIT)
    wait_until(lambda: "Waiting for b (offering)." in capsys.readouterr().err)
    run.finish(a, unit, "b")


def test_a_late_custodian_collects_and_a_finished_run_reports_again(run, monkeypatch):
    commit = RunStore.commit

    def leave_before_collecting(store, saves, forgets=()):
        if "release/b" in saves and "state/collecting" in saves:
            raise RunError("gone")
        commit(store, saves, forgets)

    monkeypatch.setattr(RunStore, "commit", leave_before_collecting)
    unit, a, b = (run.start(name) for name in (LINKAGE_UNIT, "a", "b"))
    a.result(PATIENCE)
    assert str(b.exception(PATIENCE)) == "gone"
    assert not unit.done()
    monkeypatch.undo()
    run.finish(unit, "b")

    lengths = [len(run.transcript(name)) for name in run.folders]
    run.out("a").unlink()
    for name in run.folders:  # One at a time, so each has nobody to talk to.
        run.start(name).result(PATIENCE)
    run.assert_fault_free_links()
    assert run.start(LINKAGE_UNIT).result(PATIENCE) == unit.result()
    assert [len(run.transcript(name)) for name in run.folders] == lengths


def test_a_changed_input_is_refused_until_it_is_put_back(run):
    run.start("a", timeout=0).exception(PATIENCE)
    original = run.files["a"].read_bytes()
    run.files["a"].write_bytes(original + b"\n")
    with pytest.raises(InputError, match="changed since this run began"):
        run.start("a").result(PATIENCE)
    run.files["a"].write_bytes(original)
    run.finish(*run.folders)


def test_a_second_process_on_the_folder_is_refused(run):
    unit = run.start(LINKAGE_UNIT)
    run.wait_for_state(LINKAGE_UNIT, "relaying offers")
    words = [*PARTY_COMMAND, *run.arguments(LINKAGE_UNIT)]
    second = subprocess.run(words, capture_output=True, text=True)
    assert second.returncode == 2
    assert second.stderr.startswith("error: Another nearlink process is using")
    run.finish(unit, "a", "b")


def test_a_missing_store_is_not_taken_for_a_new_run(run):
    run.finish(*run.folders)
    run.folders["a"].store_file(run.plan).unlink()
    with pytest.raises(InputError, match="is missing, so this run cannot resume"):
        run.start("a").result(PATIENCE)


def test_an_abort_reaches_everyone_and_stays(run):
    def alter_offers(crossing):
        if crossing.message.kind == Kind.OFFER and not crossing.to_linkage_unit:
            return crossing.frame[:-1] + bytes([crossing.frame[-1] ^ 1])
        return None

    with run.tapped(alter_offers) as address:
        running = [run.start(LINKAGE_UNIT), run.start("a", address), run.start("b", address)]
        errors = [str(party.exception(PATIENCE)) for party in running]
    errors.append(str(run.start("a").exception(PATIENCE)))
    assert all("was aborted" in error and "was altered" in error for error in errors)
    assert not [e for name in run.folders for e in run.transcript(name) if e.type == "clks"]
