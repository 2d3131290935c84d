"""What a whole `nearlink` command costs, with every process that it starts."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from nearlink.core.errors import RunError

_SAMPLE_SECONDS = 0.2


def command_cost(folder: Path, *words: str, program: Path | None = None) -> dict[str, float]:
    """`seconds` on the clock, `cpu` seconds, `gb` in the largest process and `total_gb` in all.

    The total is sampled, and only where /proc shows it. Elsewhere it is the largest process.
    `program` is another install's `nearlink`, to run in place of this one.
    """
    own = [sys.executable, "-m", "nearlink.cli"]
    command = [*([str(program.absolute())] if program else own), *words]
    start, totals, ended = time.perf_counter(), [0], threading.Event()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:

        def sample() -> None:
            while not ended.wait(_SAMPLE_SECONDS):
                totals.append(_resident_bytes(str(process.pid)))

        threading.Thread(target=sample, daemon=True).start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            ended.set()
            process.terminate()
    if process.returncode:
        raise RunError(f"`nearlink {words[0]}` ended with status {process.returncode}.")
    largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "seconds": time.perf_counter() - start,
        "cpu": usage.ru_utime + usage.ru_stime,
        "gb": largest / 1e9,
        "total_gb": max(largest, *totals) / 1e9,
    }


def _resident_bytes(pid: str) -> int:
    total = 0
    with suppress(OSError):  # The process may end at any moment.
        total = int(Path("/proc", pid, "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
        for listing in Path("/proc", pid, "task").glob("*/children"):
            total += sum(map(_resident_bytes, listing.read_text().split()))
    return total
