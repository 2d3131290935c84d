"""How near is the automatic threshold to the best one, and does the optimal solver help?

It runs on generated people at several overlaps and with repeated people, or on --data DIR with
a.csv, b.csv and truth.csv.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from nearlink.core.errors import InputError
from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.parties.console import progress_display
from nearlink.scenarios.evaluation.in_process import encode_all, generous_links
from nearlink.scenarios.evaluation.known_files import KnownFiles, files_in, generated_files
from nearlink.scenarios.reports.figures import BLUE, new_axes
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.sweep.running import on_all_cores

OVERLAPS = (0.0, 0.1, 0.5, 1.0)
Case = Callable[[int], KnownFiles]
"""Makes the files for a seed."""


def run(
    out: Path,
    seed: int = 1,
    records: int = 10_000,
    seeds: int = 3,
    preset: str = "standard",
    data: Path | None = None,
) -> None:
    if seeds < 1:
        raise InputError("--seeds must be at least 1.")
    all_seeds = range(seed, seed + seeds)
    cases = given(data, preset) if data else generated(records, preset)
    jobs = {(name, one): partial(measure, cases[name], one) for name in cases for one in all_seeds}
    with progress_display() as progress:
        done = on_all_cores("Linking", jobs, progress)
    runs = {name: [done[name, one] for one in all_seeds] for name in cases}
    medians = {
        name: {key: float(np.median([one[key] for one in found])) for key in found[0]}
        for name, found in runs.items()
    }
    scored = {name: one for name, one in medians.items() if one["true"]}

    report = Report(out, "The automatic threshold")
    source = (
        f"The files in {data.resolve().name}" if data else f"Two generated files of {records:,}"
    )
    report.introduce(
        "How much is lost by choosing the threshold from the scores, with no truth to hand?",
        f"{source} are linked under the preset {preset}, at the automatic threshold and at the "
        "best one. Only “best” saw the truth. "
        + (f"Each case is run with {seeds} seeds." if seeds > 1 else "Each case is run once."),
    )
    report.define("Threshold", "The lowest score at which two records are linked.")
    report.define("F1", "One figure for false and missed links together. 1 is perfect.")
    report.define("Overlap", "The share of each file's people who are in the other too.")
    if not data:
        report.define("A third repeated", "A third of each file's people have a second row.")
    report.define("Optimal solver", "Takes the highest total score, and not the best pair first.")
    columns = {"lost": "F1 lost", "greedy": "F1, automatic", "best": "F1, best"}
    columns["optimal"] = "F1, optimal solver"
    caption = "The nearer the loss is to 0, the better."
    if len(scored) < len(medians):
        caption += " With nobody shared there is no F1, and every link is false."
    if seeds > 1:
        columns = {"most": "F1 lost, worst seed"} | columns
        caption += " But for the worst seed, each cell is a median, so a row need not subtract."
    rows = []
    for name, one in medians.items():
        shown = one | {"most": max(each["lost"] for each in runs[name])}
        figures = [f"{shown[key]:.4f}" if one["true"] else "\u2013" for key in columns]
        rows.append([name, *figures, f"{one['links']:,.0f}"])
    report.table(["Data", *columns.values(), "Links"], rows, caption)
    axes = new_axes("F1 lost against the best threshold", "Data")
    for name in scored:
        losses = [one["lost"] for one in runs[name]]
        axes.plot(losses, [name] * seeds, "o", color=BLUE)
    axes.margins(y=0.2)
    axes.invert_yaxis()
    report.figure(
        "lost",
        axes,
        "One point for each seed. At 0, nothing was lost, and the point farthest right is the "
        "worst run.",
    )
    worst = max((one["lost"] for one in scored.values()), default=0)
    worst_run = max((one["lost"] for name in scored for one in runs[name]), default=0)
    finding = f"Against the best threshold, the automatic one loses at most {worst_run:.4f} F1."
    if seeds > 1:
        finding += f" In the median of the seeds it loses at most {worst:.4f}."
    report.write(finding, {"medians": medians, "runs": runs}, seed)


def measure(case: Case, seed: int) -> dict[str, float]:
    files = case(seed)
    filters = encode_all(files.sets, files.schema, seed)
    greedy = link_filters(filters, Scoring(), files.schema).groups
    optimal = link_filters(filters, Scoring(solver="optimal"), files.schema).groups
    f1, generous = files.by_person(greedy).f1, generous_links(filters, files.schema)
    best = max(f1, files.best_f1(generous.groups, generous.scores))
    return {
        "true": len(files.truth),
        "links": len(greedy),
        "greedy": f1,
        "optimal": files.by_person(optimal).f1,
        "best": best,
        "lost": best - f1,
    }


def generated(records: int, preset: str) -> dict[str, Case]:
    usual = partial(generated_files, preset, records)
    cases: dict[str, Case] = {f"{one:.0%} overlap": partial(usual, overlap=one) for one in OVERLAPS}
    return cases | {"a third repeated": partial(usual, repeated=(1 / 3, 1 / 3))}


def given(folder: Path, preset: str) -> dict[str, Case]:
    name, files = folder.resolve().name, files_in(folder, preset)
    return {name: lambda _: files, f"{name}, cut to 10% overlap": partial(files.cut_to, 0.1)}
