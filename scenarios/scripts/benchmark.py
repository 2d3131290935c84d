"""Time nearlink against anonlink, faiss and clkhash, on the same input and the same cores.

The first run installs the peers with pip, into a virtual environment of their own.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

from nearlink.core.errors import InputError, RunError
from nearlink.parties.console import note, say
from nearlink.parties.storage.spreadsheet import read_id_columns
from nearlink.scenarios.benchmark.bench import Bench, wall_seconds
from nearlink.scenarios.reports.figures import new_axes
from nearlink.scenarios.reports.page import Report

DICE = 0.8


def run(
    out: Path,
    seed: int = 1,
    records: int = 60_000,
    encoded: int = 100_000,
    rounds: int = 3,
    peers: Path = Path(".peers"),
) -> None:
    if rounds < 1:
        raise InputError("--rounds must be at least 1.")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        note("Preparing the peers and the input")
        bench = Bench(scratch, peers)
        a, b = bench.clk_files(records, seed)
        table, our_schema, their_schema = bench.table_and_schemas(encoded, seed)
        ours, theirs = scratch / "ours.csv", scratch / "theirs.json"
        match = ("match", a, b, "--exhaustive", "--threads=1", f"--threshold={DICE}", "--out", ours)
        bench.command(1, *match)  # Compiles what is not cached yet.

        timed = []
        for number in range(1, rounds + 1):
            note(f"Timing round {number} of {rounds}")
            timed.append(
                time_kernels(bench, a, b)
                | {
                    "Whole match, anonlink": (
                        wall_seconds(lambda: bench.command(1, *match)),
                        wall_seconds(lambda: bench.peer(1, "anonlink_match", a, b, DICE, theirs)),
                    )
                }
                | time_encoders(bench, table, our_schema, their_schema)
            )
        links = count_same_links(ours, theirs)

    # Other work on the machine only ever adds time, so each side gets its quickest round.
    seconds = {name: np.min([one[name] for one in timed], axis=0).tolist() for name in timed[0]}
    one_thread = seconds["Kernel, anonlink"][0]
    ratios = {name: other / own for name, (own, other) in seconds.items()}
    for name, (own, other) in seconds.items():
        say(f"{name:<34}{own:8.2f} s against {other:7.2f} s {ratios[name]:6.1f} times")
    report = Report(out, "Speed against the peers")
    report.text(
        f"{records:,} CLKs a side of 1,024 bits, with Dice at {DICE}, and {encoded:,} records to "
        f"encode. Both tools found the same {links:,} links. Times are the best of {rounds}."
    )
    report.table(
        ["Job", "nearlink (s)", "The other (s)", "Times faster"],
        [
            [n, f"{own:.2f}", f"{other:.2f}", f"{ratios[n]:.1f}"]
            for n, (own, other) in seconds.items()
        ],
    )
    axes = new_axes("Times faster", "")
    axes.bar_label(axes.barh(list(ratios), list(ratios.values())), fmt="%.1f", padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.15)
    report.figure("ratios", axes, "The other's time divided by nearlink's.")
    report.write(
        f"On one thread nearlink compares {records**2 / one_thread / 1e6:,.0f} million pairs a "
        f"second, {ratios['Kernel, anonlink']:.1f} times anonlink's rate.",
        {"seconds": seconds, "ratios": ratios, "links": links},
        seed,
    )


def time_kernels(bench: Bench, a: Path, b: Path) -> dict[str, tuple[float, float]]:
    one_thread, two_threads = (bench.own(cores, "kernel", a, b, DICE, cores) for cores in (1, 2))
    return {
        "Kernel, anonlink": (one_thread, bench.peer(1, "anonlink_kernel", a, b, DICE)),
        "Kernel, faiss": (one_thread, bench.peer(1, "faiss_kernel", a, b, DICE)),
        "Kernel, two threads against one": (two_threads, one_thread),
    }


def time_encoders(
    bench: Bench, table: Path, our_schema: Path, their_schema: Path
) -> dict[str, tuple[float, float]]:
    seconds = {}
    for cores, words in ((1, "one core"), (2, "two cores")):
        seconds[f"Encoding, {words}, clkhash"] = (
            bench.own(cores, "encode_rows", table, our_schema),
            bench.peer(cores, "clkhash_rows", table, their_schema, cores),
        )
        seconds[f"The same from CSV, {words}"] = (
            bench.own(cores, "read_and_encode", table, our_schema),
            bench.peer(cores, "clkhash_csv", table, their_schema, cores),
        )
    return seconds


def count_same_links(ours: Path, theirs: Path) -> int:
    rows = read_id_columns(ours)
    links = set(zip(map(int, rows["a_row"]), map(int, rows["b_row"]), strict=True))
    if differing := links ^ set(map(tuple, json.loads(theirs.read_bytes()))):
        raise RunError(f"{len(differing):,} links differ from anonlink's. Please report it.")
    return len(links)
