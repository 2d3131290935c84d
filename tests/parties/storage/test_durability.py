"""A power cut keeps only what was synced, so these watch the system calls."""

import re
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from nearlink.parties.storage.run_store import RunStore

WORK = """
import os, sys
from pathlib import Path
from nearlink.parties.storage.run_store import RunStore
RunStore(Path(sys.argv[1], "runs/1/store")).commit({"a": b"1"})
os._exit(0)
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_every_change_to_a_folder_is_synced_before_the_commit_returns(tmp_path):
    calls = "trace=/^(fsync|fdatasync|mkdir|mkdirat|rename|renameat2?|unlink|unlinkat)$"
    log = tmp_path / "log"
    command = ["strace", "-yz", "-o", log, "-e", calls, sys.executable, "-P", "-c", WORK, tmp_path]
    subprocess.run(command, check=True)
    changed, unsynced = [], set()
    for line in log.read_text().splitlines():
        for path in re.findall(rf'["<]({re.escape(str(tmp_path))}[^">]*)', line)[-1:]:
            if "sync(" in line:
                unsynced.discard(path)
            else:
                folder, _, name = path.rpartition("/")
                changed.append(name)
                unsynced.add(folder)
    assert changed == ["runs", "1", "store", "store-journal"]
    assert not unsynced


def test_the_store_asks_macos_to_flush_the_drive(tmp_path):
    with closing(RunStore(tmp_path / "store")) as store:
        assert store._database.execute("PRAGMA fullfsync").fetchone() == (1,)
