import os
import shutil
import signal
import subprocess
import sys
import tempfile

import pytest

from nearlink.parties.storage.scratch import remove_abandoned, scratch_folder

OWNER = """
import sys
from nearlink.parties.storage.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "a.key").write_text("secret")
    print(folder / "a.key", flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))


@pytest.fixture(params=[signal.SIGTERM, signal.SIGHUP])
def ending(request):
    before = signal.signal(request.param, signal.SIG_DFL)
    yield request.param
    assert signal.signal(request.param, before) == signal.SIG_DFL


def test_a_signal_removes_it_and_a_second_does_not_cut_that_short(tmp_path, ending):
    tidied = []
    with pytest.raises(SystemExit) as exit_, scratch_folder() as folder:
        assert folder.stat().st_mode & 0o077 == 0
        try:
            signal.raise_signal(ending)
        finally:
            signal.raise_signal(ending)
            tidied.append(folder.exists())
    assert (exit_.value.code, tidied, list(tmp_path.iterdir())) == (128 + ending, [True], [])


@pytest.mark.parametrize(("module", "step"), [(tempfile, "mkdtemp"), (shutil, "rmtree")])
def test_so_does_a_signal_as_it_is_made_or_removed(tmp_path, monkeypatch, ending, module, step):
    real = getattr(module, step)

    def signalled(*arguments, **options):
        result = real(*arguments, **options)
        signal.raise_signal(ending)
        return result

    monkeypatch.setattr(module, step, signalled)
    with pytest.raises(SystemExit), scratch_folder():
        pass
    assert not list(tmp_path.iterdir())


def test_a_run_under_nohup_goes_on():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with scratch_folder() as folder:
            signal.raise_signal(signal.SIGHUP)
            assert folder.exists()
    finally:
        signal.signal(signal.SIGHUP, before)


def test_one_within_another_leaves_it_alone():
    with scratch_folder() as outer, scratch_folder():
        assert outer.exists()


@pytest.mark.slow
def test_the_next_start_removes_it_only_once_its_owner_is_dead(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-P", "-c", OWNER], **pipes) as owner:
        key = tmp_path / owner.stdout.readline().strip()
        with scratch_folder():
            assert key.read_text() == "secret"
        owner.kill()
    assert key.exists()
    with scratch_folder():
        assert not key.exists()
    assert not list(tmp_path.iterdir())


def test_what_is_not_this_users_scratch_folder_stays(tmp_path, monkeypatch):
    for name in ("elsewhere", "nearlink-scratch-dead", "nearlink-scratch-notes"):
        (tmp_path / name / "work").mkdir(parents=True)
    for name in ("elsewhere", "nearlink-scratch-dead"):
        (tmp_path / name / "owner.lock").touch()
    (tmp_path / "nearlink-scratch-link").symlink_to("elsewhere")
    with monkeypatch.context() as patch:
        patch.setattr(os, "geteuid", lambda: os.getuid() + 1)
        remove_abandoned()
    assert len(list(tmp_path.glob("*/work"))) == 4
    remove_abandoned()
    assert len(list(tmp_path.glob("*/work"))) == 3
    assert not (tmp_path / "nearlink-scratch-dead").exists()
