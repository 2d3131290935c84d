"""What `nearlink link` costs as a whole, with its three real processes."""

import sys
from pathlib import Path

from nearlink.parties.storage.spreadsheet import read_id_columns
from nearlink.parties.storage.transcript import read_transcript
from nearlink.scenarios.benchmark.bench import output_of, wall_seconds
from nearlink.scenarios.evaluation.cost import command_cost
from nearlink.scenarios.evaluation.scores import evaluate_columns

SMALL_RECORDS = 500
BARE_IMPORT = "import numpy, polars, matplotlib.figure, cryptography.x509"


def start_up(scratch: Path, seed: int, rounds: int) -> dict[str, float]:
    """The best seconds of a small link, and of importing the libraries that it needs."""
    folder = _generated(scratch, SMALL_RECORDS, seed)
    _link(folder, "sealed", seed)  # Compiles what is not cached yet.
    bare = [sys.executable, "-c", BARE_IMPORT]
    timed = [
        (_link(folder, "sealed", seed)["seconds"], wall_seconds(lambda: output_of(bare)))
        for _ in range(rounds)
    ]
    link, imports = map(min, zip(*timed, strict=True))
    return {"link": link, "import": imports}


def protocol_costs(
    scratch: Path, records: int, seed: int, rounds: int
) -> dict[str, dict[str, float]]:
    """For each protocol, `command_cost` of its quickest round, its `f1`, and `bytes` either way."""
    small, folder = (_generated(scratch, size, seed) for size in (SMALL_RECORDS, records))
    costs = {}
    for protocol in ("clk", "sealed"):
        _link(small, protocol, seed)
        timed = (_link(folder, protocol, seed) for _ in range(rounds))
        best = min(timed, key=lambda cost: cost["seconds"])
        frames = read_transcript(folder / protocol / "transcripts" / "linkage-unit.jsonl")
        found, truth = map(read_id_columns, (folder / protocol / "pairs.csv", folder / "truth.csv"))
        f1 = evaluate_columns(found, truth).f1
        costs[protocol] = best | {"bytes": sum(frame.size for frame in frames), "f1": f1}
    return costs


def against_earlier(
    scratch: Path, records: int, seed: int, rounds: int, earlier: Path
) -> list[float]:
    """The best seconds of a link of CLKs, by this nearlink and by the earlier one."""
    small, folder = (_generated(scratch, size, seed) for size in (SMALL_RECORDS, records))

    def seconds(files: Path, program: Path | None) -> float:
        flags = ("--preset=standard", f"--seed={seed}", f"--out={'old' if program else 'new'}")
        return command_cost(files, "link", "a.csv", "b.csv", *flags, program=program)["seconds"]

    _, *timed = (
        [seconds(files, program) for program in (None, earlier)]
        for files in (small, *[folder] * rounds)  # The first compiles what is not cached yet.
    )
    return [min(own) for own in zip(*timed, strict=True)]


def _generated(scratch: Path, records: int, seed: int) -> Path:
    folder = scratch / str(records)
    if not folder.exists():
        flags = (f"--records={records}", f"--seed={seed}", f"--out={folder.name}")
        command_cost(scratch, "generate", *flags)
    return folder


def _link(folder: Path, protocol: str, seed: int) -> dict[str, float]:
    flags = (f"--protocol={protocol}", f"--seed={seed}", f"--out={protocol}")
    return command_cost(folder, "link", "a.csv", "b.csv", *flags)
