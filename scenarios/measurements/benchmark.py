"""Time nearlink against anonlink, faiss and clkhash, a small link, and the sealed protocol.

`--parts` chooses among peers, start and sealed. The first run installs the peers with pip, into
a virtual environment of their own. The protocols are timed at --sealed-records and a tenth of it.
--earlier names the `nearlink` program of another release, whose link of --sealed-records CLKs a
side is then timed beside ours.
"""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from nearlink.core.errors import InputError, RunError
from nearlink.parties.console import note, say
from nearlink.parties.storage.spreadsheet import read_id_columns
from nearlink.scenarios.benchmark import whole_runs
from nearlink.scenarios.benchmark.bench import Bench, compile_bytecode, wall_seconds
from nearlink.scenarios.reports.figures import INK, new_axes
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.reports.terms import CLK

DICE = 0.8
PARTS = ("peers", "start", "sealed")
Finding = tuple[str, dict[str, object]]


def run(
    out: Path,
    seed: int = 1,
    records: int = 60_000,
    encoded: int = 100_000,
    rounds: int = 3,
    peers: Path = Path(".peers"),
    parts: str = "peers,start,sealed",
    sealed_records: int = 100_000,
    earlier: Path | None = None,
) -> None:
    if rounds < 1:
        raise InputError("--rounds must be at least 1.")
    if sealed_records < 10:
        raise InputError("--sealed-records must be 10 or more.")
    chosen = parts.split(",")
    if not set(chosen) <= set(PARTS):
        raise InputError(f"--parts takes one or more of {', '.join(PARTS)}, joined by commas.")
    if earlier and not earlier.is_file():
        raise InputError(f"--earlier: there is no program {earlier}. Check the path.")
    compile_bytecode()
    report, result, findings = Report(out, "Speed"), dict[str, object](), []
    report.introduce(
        "How fast is nearlink, beside the tools that do the same jobs?",
        "Each job runs on generated people on this machine, "
        + (f"and gets its best time of {rounds} rounds." if rounds > 1 else "and is timed once."),
    )
    report.define("CLK", f"{CLK} To encode is to make it.")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        jobs: dict[str, Callable[[], Finding]] = {
            "peers": lambda: against_peers(report, scratch, seed, records, encoded, rounds, peers),
            "start": lambda: time_start(report, scratch, seed, rounds),
            "sealed": lambda: time_sealed(report, scratch, seed, sealed_records, rounds),
        }
        wanted = [jobs[part] for part in dict.fromkeys(chosen)]
        if earlier:
            wanted.append(
                lambda: time_earlier(report, scratch, seed, sealed_records, rounds, earlier)
            )
        for job in wanted:
            finding, figures = job()
            findings.append(finding)
            result |= figures
    report.write(" ".join(findings), result, seed)


def time_start(report: Report, scratch: Path, seed: int, rounds: int) -> Finding:
    note("Timing a small link")
    seconds = whole_runs.start_up(scratch, seed, rounds)
    report.heading("A small link")
    report.table(
        ["Command", "Seconds"],
        [
            [f"nearlink link, {whole_runs.SMALL_RECORDS} a side", f"{seconds['link']:.2f}"],
            [f'python -c "{whole_runs.BARE_IMPORT}"', f"{seconds['import']:.2f}"],
        ],
        "The second row only starts Python and loads libraries, which a link must do too. The "
        "nearer the first is to it, the less nearlink adds.",
    )
    ratio = seconds["link"] / seconds["import"]
    finding = f"A small link takes {ratio:.1f} times as long as loading its libraries."
    return finding, {"start": seconds}


def time_sealed(report: Report, scratch: Path, seed: int, records: int, rounds: int) -> Finding:
    costs = {}
    for size in (records // 10, records):
        note(f"Timing both protocols at {size:,} a side")
        costs[size] = whole_runs.protocol_costs(scratch, size, seed, rounds)
    report.heading("The sealed protocol")
    report.table(
        ["Run", "Seconds", "Processor (s)", "kB a row", "Largest process (GB)", "F1"],
        [
            [
                f"{size:,} a side, {protocol}",
                f"{cost['seconds']:.1f}",
                f"{cost['cpu']:.1f}",
                f"{cost['bytes'] / (2 * size) / 1e3:.2f}",
                f"{cost['gb']:.2f}",
                f"{cost['f1']:.3f}",
            ]
            for size, both in costs.items()
            for protocol, cost in both.items()
        ],
        "The whole of nearlink link, with all three parties. Under clk the party that matches sees "
        "the CLKs, and under sealed it does not. The gap between their rows is the price. F1 is 1 "
        "if no link is false or missed.",
    )
    small, large = costs.values()
    price, growth = (
        large["sealed"]["seconds"] / c["seconds"] for c in (large["clk"], small["sealed"])
    )
    return (
        f"A sealed link of {records:,} a side takes {price:.1f} times the CLK protocol's time, "
        f"and {growth:.1f} times its own for a tenth of the rows.",
        {"protocols": {str(size): both for size, both in costs.items()}},
    )


def time_earlier(
    report: Report, scratch: Path, seed: int, records: int, rounds: int, earlier: Path
) -> Finding:
    note(f"Timing the earlier release at {records:,} a side")
    own, other = whole_runs.against_earlier(scratch, records, seed, rounds, earlier)
    report.heading("Against an earlier release")
    report.table(
        ["Release", "Seconds"],
        [["This one", f"{own:.1f}"], ["The earlier one", f"{other:.1f}"]],
        f"The whole of nearlink link --preset standard, on the same {records:,} records a side.",
    )
    finding = f"A link of CLKs takes {own / other:.2f} of the earlier release's time."
    return finding, {"earlier": [own, other]}


def against_peers(
    report: Report, scratch: Path, seed: int, records: int, encoded: int, rounds: int, peers: Path
) -> Finding:
    note("Preparing the peers and the input")
    bench = Bench(scratch, peers)
    a, b = bench.clk_files(records, seed)
    standard = bench.clk_files(records, seed, "standard")
    table, our_schema, their_schema = bench.table_and_schemas(encoded, seed)
    ours, theirs = scratch / "ours.csv", scratch / "theirs.json"
    match = ("match", a, b, "--exhaustive", "--threads=1", f"--threshold={DICE}", "--out", ours)
    bench.command(1, *match)  # Compiles what is not cached yet.

    timed = []
    for number in range(1, rounds + 1):
        note(f"Timing round {number} of {rounds}")
        timed.append(
            time_kernels(bench, a, b)
            | time_default_scoring(bench, *standard)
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
    return show_peers(report, seconds, records, encoded, links)


def show_peers(
    report: Report, seconds: dict[str, list[float]], records: int, encoded: int, links: int
) -> Finding:
    """`seconds` has nearlink's time and the other's, for each job."""
    one_thread = seconds["Kernel, anonlink"][0]
    ratios = {name: other / own for name, (own, other) in seconds.items()}
    for name, (own, other) in seconds.items():
        say(f"{name:<38}{own:8.2f} s against {other:7.2f} s {ratios[name]:6.2f} times")
    report.heading("Against the peers")
    report.text(
        f"{records:,} CLKs a side of 1,024 bits, with Dice at {DICE}, and {encoded:,} records to "
        f"encode. Both tools found the same {links:,} links."
    )
    report.define("Peers", "anonlink matches CLKs, clkhash makes them, and faiss searches bits.")
    report.define("Kernel", "Only the comparing of every pair, with the CLKs already in memory.")
    report.define("Dice", "The score of two CLKs: their shared bits over their mean number set.")
    report.table(
        ["Job", "nearlink (s)", "The other (s)", "Times faster"],
        [
            [n, f"{own:.2f}", f"{other:.2f}", f"{ratios[n]:.1f}"]
            for n, (own, other) in seconds.items()
        ],
        "Each job names what nearlink is timed against. Above 1 in the last column, it is faster.",
    )
    axes = new_axes("Times faster", "")
    axes.bar_label(axes.barh(list(ratios), list(ratios.values())), fmt="%.1f", padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.15)
    axes.axvline(1, color=INK, linestyle="--", linewidth=1)
    report.figure(
        "ratios",
        axes,
        "The other's time divided by nearlink's. Past the dashed line, nearlink is the faster.",
    )
    return (
        f"On one thread nearlink compares {records**2 / one_thread / 1e6:,.0f} million pairs a "
        f"second, {ratios['Kernel, anonlink']:.1f} times anonlink's rate.",
        {"seconds": seconds, "ratios": ratios, "links": links},
    )


def time_kernels(bench: Bench, a: Path, b: Path) -> dict[str, tuple[float, float]]:
    one_thread, two_threads = (bench.own(n, "kernel", a, b, "dice", DICE, n) for n in (1, 2))
    return {
        "Kernel, anonlink": (one_thread, bench.peer(1, "anonlink_kernel", a, b, DICE)),
        "Kernel, faiss": (one_thread, bench.peer(1, "faiss_kernel", a, b, DICE)),
        "Kernel, two threads against one": (two_threads, one_thread),
    }


def time_default_scoring(bench: Bench, a: Path, b: Path) -> dict[str, tuple[float, float]]:
    """An automatic threshold needs each record's best few candidates, however low they score."""
    default, dice = (
        bench.own(1, "kernel", a, b, *how, 1) for how in (("centred", 0), ("dice", DICE))
    )
    return {"Kernel, default scoring against Dice": (default, dice)}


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
