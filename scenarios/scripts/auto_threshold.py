"""How near is the automatic threshold to the best one, and does the optimal solver help?

It runs on generated people at several overlaps, or on --data DIR with a.csv, b.csv and truth.csv.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.core.errors import InputError
from nearlink.core.linkage.link import link_filters
from nearlink.core.linkage.scoring import Scoring
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.console import progress_display
from nearlink.parties.intake.load import load_records
from nearlink.parties.intake.schemas import shared_schema
from nearlink.parties.storage.spreadsheet import read_id_columns
from nearlink.scenarios.experiments.evaluation import evaluate_rows
from nearlink.scenarios.experiments.in_process import encode_all, with_hindsight
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.records import GENERATED_FIELDS, records_of
from nearlink.scenarios.reports.figures import new_axes
from nearlink.scenarios.reports.page import Report

OVERLAPS = (0.0, 0.1, 0.5, 1.0)
Case = tuple[str, Schema, list[Records], Ints]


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
    runs: dict[str, list[dict[str, float]]] = {}
    with progress_display() as progress:
        for run_seed in range(seed, seed + seeds):
            progress("Linking", run_seed - seed, seeds)
            cases = [from_files(data, preset)] if data else generated(records, run_seed, preset)
            for name, schema, sets, truth in cases:
                runs.setdefault(name, []).append(measure(schema, sets, truth, run_seed))
    medians = {
        name: {key: float(np.median([one[key] for one in found])) for key in found[0]}
        for name, found in runs.items()
    }
    scored = {name: one for name, one in medians.items() if one["true"]}

    report = Report(out, "The automatic threshold")
    report.text(f"Preset {preset}, the median of {seeds} seeds. Only “best” saw the truth.")
    rows = [
        [name, f"{one['links']:,.0f}"]
        + [f"{one[key]:.4f}" if one["true"] else "\u2013" for key in ("greedy", "optimal", "best")]
        for name, one in medians.items()
    ]
    report.table(["Data", "Links", "F1, automatic", "F1, optimal solver", "F1, best"], rows)
    axes = new_axes("Data", "F1 lost against the best threshold")
    for name in scored:
        losses = [one["lost"] for one in runs[name]]
        axes.plot([name] * seeds, losses, "o", color="C0")
    axes.margins(x=0.2)
    report.figure("lost", axes, "One point for each seed. Lower is better.")
    worst = max((one["lost"] for one in scored.values()), default=0)
    worst_run = max((one["lost"] for name in scored for one in runs[name]), default=0)
    finding = (
        f"Against the best threshold, the automatic one loses at most {worst:.4f} F1 in the "
        f"median of the seeds, and {worst_run:.4f} in the worst single run."
    )
    report.write(finding, {"medians": medians, "runs": runs}, seed)


def measure(schema: Schema, sets: list[Records], truth: Ints, seed: int) -> dict[str, float]:
    filters = encode_all(sets, schema, seed)
    greedy = link_filters(filters, Scoring(), schema).groups
    optimal = link_filters(filters, Scoring(solver="optimal"), schema).groups
    f1, best = evaluate_rows(greedy, truth).f1, with_hindsight(filters, schema, truth)[1].f1
    return {
        "true": len(truth),
        "links": len(greedy),
        "greedy": f1,
        "optimal": evaluate_rows(optimal, truth).f1,
        "best": best,
        "lost": best - f1,
    }


def generated(records: int, seed: int, preset: str) -> Iterator[Case]:
    schema = preset_schema(preset, GENERATED_FIELDS)
    for overlap in OVERLAPS:
        people = generate(records, seed=seed, overlap=overlap)
        sets = [records_of(table, schema) for table in people.tables]
        yield f"{overlap:.0%} overlap", schema, sets, people.truth


def from_files(folder: Path, preset: str) -> Case:
    files = [folder / "a.csv", folder / "b.csv"]
    schema = shared_schema(files, preset=preset)
    read = [load_records(file, schema) for file in files]
    truth, rows = read_id_columns(folder / "truth.csv"), []
    for column, one in zip(("a_id", "b_id"), read, strict=True):
        row_of = {id_: row for row, id_ in enumerate(one.ids)}
        if column not in truth or not row_of.keys() >= set(truth[column]):
            raise InputError(f"truth.csv needs a column {column} of ids from {column[0]}.csv.")
        rows.append([row_of[id_] for id_ in truth[column]])
    return folder.resolve().name, schema, [one.records for one in read], np.array(rows, int).T
