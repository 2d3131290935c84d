"""What `nearlink link` costs as a whole, with its three real processes."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nearlink.parties.storage.transcript import read_transcript
from nearlink.scenarios.benchmark.bench import output_of, wall_seconds
from nearlink.scenarios.experiments.cost import command_cost

SMALL_RECORDS = 500
BARE_IMPORT = "import numpy, polars, matplotlib.figure, cryptography.x509"


def start_up(scratch: Path, seed: int, rounds: int) -> dict[str, float]:
    """The best seconds of a small link, and of importing the libraries that it needs."""
    folder = _generated(scratch, SMALL_RECORDS, seed)
    _link(folder, "clk")  # Compiles what is not cached yet.
    bare = [sys.executable, "-c", BARE_IMPORT]
    timed = [
        (_link(folder, "clk")["seconds"], wall_seconds(lambda: output_of(bare)))
        for _ in range(rounds)
    ]
    link, imports = map(min, zip(*timed, strict=True))
    return {"link": link, "import": imports}


def protocol_costs(
    scratch: Path, records: int, seed: int, rounds: int
) -> dict[str, dict[str, float]]:
    """For each protocol, `command_cost` of its quickest round, and the `bytes` sent either way."""
    small, folder = (_generated(scratch, size, seed) for size in (SMALL_RECORDS, records))
    costs = {}
    for protocol in ("clk", "sealed"):
        _link(small, protocol)
        best = min((_link(folder, protocol) for _ in range(rounds)), key=lambda c: c["seconds"])
        frames = read_transcript(folder / protocol / "transcripts" / "linkage-unit.jsonl")
        costs[protocol] = best | {"bytes": sum(frame.size for frame in frames)}
    return costs


def mpyc_seconds_per_pair(python: Path) -> float:
    """Processor time, of all three parties together."""
    script = Path(__file__).with_name("mpyc_party.py")
    commands = [[python, script, "-M3", f"-I{party}", "--no-log"] for party in range(3)]
    with ThreadPoolExecutor(len(commands)) as pool:
        return sum(map(float, pool.map(output_of, commands)))


def _generated(scratch: Path, records: int, seed: int) -> Path:
    folder = scratch / str(records)
    if not folder.exists():
        flags = (f"--records={records}", f"--seed={seed}", f"--out={folder.name}")
        command_cost(scratch, "generate", *flags)
    return folder


def _link(folder: Path, protocol: str) -> dict[str, float]:
    flags = (f"--protocol={protocol}", f"--out={protocol}")
    return command_cost(folder, "link", "a.csv", "b.csv", *flags)
