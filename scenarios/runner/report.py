"""The report of `link`. It is made from counts alone, so it holds no value from any record."""

from pathlib import Path
from string import ascii_lowercase

import msgspec

from nearlink.core.linkage.summary import Comparison
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.report import IntakeReport
from nearlink.scenarios.reports.figures import BLUE, INK, ORANGE, log_scale, new_axes
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.runner.launcher import RunResult
from nearlink.scenarios.runner.summary import cautions, finding, percent


def write_link_report(out: Path, result: RunResult, schema: Schema, seed: int | None) -> None:
    report, summary = Report(out, "Linkage report"), result.summary
    if warnings := cautions(result.summary, schema):
        report.bullets(warnings)
    report.heading("How sure are the links?")
    each = summary.comparisons
    report.table(
        ["Files", *map(_files, each)],
        [
            ["Links", *(f"{one.links:,}" for one in each)],
            [
                "Threshold, automatic" if each[0].automatic else "Threshold, as given",
                *(f"{one.threshold:.3f}" for one in each),
            ],
            ["Close calls", *(f"{one.close_calls:,}" for one in each)],
            ["Estimated precision", *(percent(one.estimated_precision) for one in each)],
            ["Estimated recall", *(percent(one.estimated_recall) for one in each)],
        ],
    )
    report.text(
        "The estimates come from the scores alone. Recall is on the high side, because a match "
        "that scores like a stranger cannot be counted. A close call barely beat the threshold, "
        "or another candidate for one of its two records."
    )
    for one in each:
        _add_histogram(report, one)
    report.heading("What was read and sent")
    _add_files(report, result, schema)
    report.heading("Missing and unreadable values")
    report.table(
        ["Field", *(f"File {name}" for name in result.reports)],
        [
            [field.name, *(_absent(read, field.name) for read in result.reports.values())]
            for field in schema.fields
        ],
    )
    counts = msgspec.to_builtins({"linkage": summary, "files": result.reports})
    report.write(finding(summary), counts, seed)


def _files(comparison: Comparison) -> str:
    return " and ".join(ascii_lowercase[side] for side in comparison.sides)


def _add_histogram(report: Report, comparison: Comparison) -> None:
    axes = new_axes(
        f"Score ({comparison.measure}, 0 to 1)", "Records", f"Files {_files(comparison)}"
    )
    edges = comparison.bin_edges
    axes.stairs(
        comparison.best_counts, edges, fill=True, color=BLUE, alpha=0.75, label="Best match"
    )
    axes.stairs(comparison.runner_up_counts, edges, color=ORANGE, linewidth=2, label="Runner-up")
    axes.axvline(comparison.threshold, color=INK, linestyle="--", label="Threshold")
    axes.set(
        xlim=(0, 1), ylim=(0.7, 8 * max(1, *comparison.best_counts, *comparison.runner_up_counts))
    )
    log_scale(axes, "y")
    axes.legend(loc="upper center", ncols=3, frameon=True, edgecolor="white", framealpha=1)
    report.figure(
        "scores-" + _files(comparison).replace(" and ", "-"),
        axes,
        "Best matches to the right of the threshold became links. Runners-up show what two "
        "different people score.",
    )


def _add_files(report: Report, result: RunResult, schema: Schema) -> None:
    reads = list(result.reports.values())
    rows = [
        ["Records", *(f"{read.rows:,}" for read in reads)],
        ["Too sparse to link", *(f"{read.too_sparse:,}" for read in reads)],
        ["Repeats of an earlier record", *(f"{read.duplicates:,}" for read in reads)],
        [f"Filter fill, of {schema.output_length:,} bits", *map(percent, result.summary.mean_fill)],
        ["Bytes sent to the linkage unit", *(f"{n:,}" for n in result.bytes_received.values())],
    ]
    for level in dict.fromkeys(key for read in reads for key, n in read.geocoding.items() if n):
        rows.append([f"Position: {level}", *(f"{r.geocoding.get(level, 0):,}" for r in reads)])
    report.table(["", *(f"File {name}" for name in result.reports)], rows)


def _absent(read: IntakeReport, field: str) -> str:
    count = read.missing[field] + read.unreadable[field]
    return f"{count:,} ({percent(count / read.rows)})"
