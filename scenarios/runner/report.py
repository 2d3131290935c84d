"""The report of `link`. It is made from counts alone, so it holds no value from any record."""

from collections.abc import Sequence
from pathlib import Path
from string import ascii_lowercase

import msgspec
import polars as pl

from nearlink.core.matching.summary import Comparison
from nearlink.core.matching.wording import estimate_lines, files_of, range_text
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.left_out import LeftOut
from nearlink.parties.intake.report import IntakeReport
from nearlink.protocol.protocols import CLK
from nearlink.scenarios.reports.figures import BLUE, INK, ORANGE, log_scale, new_axes
from nearlink.scenarios.reports.learnt import add_learnt
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.reports.terms import CLK_IN_A_SENTENCE
from nearlink.scenarios.runner.launcher import RunResult
from nearlink.scenarios.runner.summary import cautions, finding, percent, unit_saw

_SMALLEST_GROUP = 10
_SCORES = {
    "match probability": "the chance that two records are one person",
    "centred": "how alike two CLKs are, with bits that everyone has counting for little",
}


def write_link_report(
    out: Path,
    result: RunResult,
    schema: Schema,
    seed: int | None,
    left_out: LeftOut,
    *,
    files: Sequence[str] = (),
    origin: str = "",
    groups: tuple[str, pl.DataFrame] | None = None,
) -> None:
    """`files` are the inputs' names. `origin` is "preset NAME" or the schema file's name."""
    report, summary, keys = Report(out, "Linkage report"), result.summary, result.keys
    report.introduce(
        "Which records are of the same people, and how far can the links be trusted?",
        _setup(result, schema, files, origin),
    )
    for caution in left_out.warnings + cautions(summary, schema):
        report.caution(caution)
    report.heading("How sure are the links?")
    _add_estimates(report, result)
    for one in summary.comparisons:
        _add_histogram(report, one, sealed=bool(summary.openings))
    for one in summary.comparisons:
        if one.learnt:
            which = files_of(one) if len(summary.comparisons) > 1 else ""
            add_learnt(report, one.learnt, which, sealed=bool(summary.openings))
    if groups:
        _add_groups(report, *groups)
    report.heading("What was read and sent")
    _add_files(report, result, schema)
    for sentence in left_out.listed:
        report.text(sentence)
    if summary.openings:
        _add_openings(report, result)
    report.heading("Missing and unreadable values")
    report.table(
        ["Field", *(f"File {name}" for name in result.reports)],
        [
            [field.name, *(_absent(read, field.name) for read in result.reports.values())]
            for field in schema.fields
        ],
        "A field that is often missing helps little, and its records are the likeliest missed.",
    )
    counts = {"linkage": summary, "files": result.reports, "people": keys.counts}
    counts["left_out"] = left_out.columns
    if keys.changes is not None:
        counts["changes"] = changes = keys.change_counts()
        report.heading("Since the previous run")
        report.text(
            f"Keys merged: {changes['merges']:,}. Keys split: {changes['splits']:,}. "
            "changes.csv lists them, and every other key is as it was."
        )
    recorded = {"protocol": result.plan.protocol} | msgspec.to_builtins(counts)
    report.write(_answer(result), recorded, seed)


def _answer(result: RunResult) -> str:
    """With many files, one range stands for all of theirs. The table has each."""
    summary = result.summary
    words, each = finding(summary, result.keys.counts), summary.comparisons
    precisions = [one.precision_range for one in each if one.precision_range]
    recalls = [one.recall_range for one in each if one.recall_range]
    if not 1 < len(each) == len(precisions) == len(recalls):
        return words
    precision, recall = (
        range_text((min(map(min, ranges)), max(map(max, ranges))))
        for ranges in (precisions, recalls)
    )
    return (
        f"{words.removesuffix(' '.join(estimate_lines(summary)))}For any two of the files, the "
        f"estimated precision is {precision} (links that are right), and recall {recall} (shared "
        "people who were linked)."
    )


def _setup(result: RunResult, schema: Schema, files: Sequence[str], origin: str) -> list[str]:
    named = zip(result.reports, files, strict=False)
    which = " ".join(f"File {letter} is {name}." for letter, name in named)
    fields = ", ".join(field.name for field in schema.fields)
    if result.plan.protocol == CLK:
        sent = (
            f"turned its records into CLKs of {schema.output_length:,} bits, made from {fields}. "
            f"{CLK_IN_A_SENTENCE} The encoding is {origin or 'the one in schema-used.toml'}."
        )
    else:
        sent = (
            f"sent its {fields} under the sealed protocol, which masks them so that they can be "
            "compared and not read."
        )
    lines = [
        which,
        f"Each file's holder, or custodian, {sent}",
        f"A third party, the linkage unit, scored the pairs. It saw {unit_saw(result)}.",
    ]
    return [line for line in lines if line]


def _add_estimates(report: Report, result: RunResult) -> None:
    each = result.summary.comparisons
    how = "automatic" if each[0].automatic else "as given"
    rows = [
        ["Estimated precision", *(_range(one.precision_range) for one in each)],
        ["Estimated recall", *(_range(one.recall_range) for one in each)],
        ["Links in pairs.csv", *(f"{_pairs_written(result, one):,}" for one in each)],
        [f"Threshold, {how}", *(f"{one.threshold:.3f}" for one in each)],
        ["Close calls", *(f"{one.close_calls:,}" for one in each)],
    ]
    caption = "Plan for the low end of each range. A wide one means that the scores cannot tell."
    if len(each) > 1:
        caption += (
            " The ranges are for each two files' own links. pairs.csv also joins records through "
            "a third file."
        )
    elif _pairs_written(result, each[0]) != each[0].links:
        caption += " The ranges count people. pairs.csv has a line for each of their rows."
    report.table(["Files", *map(files_of, each)], rows, caption)
    report.define("Precision", "The share of the links that join two records of one person.")
    report.define("Recall", "The share of the people in both files who were linked.")
    score = _SCORES.get(each[0].measure, "how alike two CLKs are")
    report.define("Score", f"From 0 to 1: {score}. The threshold is the lowest score that links.")
    report.define("Close call", "A link whose score is barely above the threshold or a rival's.")
    report.define(
        "Sure, possible",
        "The grades in people.csv. A sure link leaves little doubt. A possible one may join "
        "relatives or namesakes.",
    )
    if len(each) > 1:
        report.define("Group", "One person's records in two or more of the files.")
    report.text(
        "No party knows the right answer, so the ranges come from the scores alone. They allow "
        "for relatives, namesakes, repeated rows and matches that score like non-matches. They "
        "cannot see people whose two records have next to nothing in common. If you have a truth "
        "file, nearlink evaluate checks the links against it."
    )


def _range(bounds: tuple[float, float] | None) -> str:
    return "\u2013" if bounds is None else range_text(bounds)


def _pairs_written(result: RunResult, comparison: Comparison) -> int:
    if len(result.ids) == 2:
        return len(result.ids["a_id"])
    columns = (result.ids[f"{ascii_lowercase[side]}_id"] for side in comparison.sides)
    # A third file's further rows repeat the other two files' pair.
    return len({pair for pair in zip(*columns, strict=True) if all(pair)})


def _add_histogram(report: Report, comparison: Comparison, sealed: bool) -> None:
    files = files_of(comparison)
    axes = new_axes(
        f"Score ({comparison.measure}, 0 to 1)", "Records (log scale)", f"Files {files}"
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
    # Minor ticks and a fitted layout would take a tenth of a small run.
    axes.minorticks_off()
    axes.figure.set(layout_engine="none")
    axes.set_position((0.19, 0.13, 0.78, 0.78))
    axes.legend(loc="upper center", ncols=3, frameon=True, edgecolor="white", framealpha=1)
    report.figure(
        "scores-" + files.replace(" and ", "-"),
        axes,
        "The filled bars are the records' best matches, and those right of the dashed threshold "
        "became links. The line is their second best, which shows what different people score. "
        "The less the line reaches past the threshold, the safer the links."
        + " Under the sealed protocol, only the pairs that were opened can be drawn."
        * sealed,
        f"Scores between files {files}: {comparison.links:,} best matches reach the threshold of "
        f"{comparison.threshold:.3f}.",
    )


def _add_groups(report: Report, column: str, shares: pl.DataFrame) -> None:
    """A small group's name could be one person's value, so those are shown as one."""
    is_small = pl.col("people") < _SMALLEST_GROUP
    pooled = (
        shares.with_columns(
            group=pl.when(is_small).then(pl.lit("(small groups)")).otherwise("group")
        )
        .group_by("file", "group", maintain_order=True)
        .agg(pl.sum("people", "linked"))
    )
    report.heading(f"Who was linked, by {column}")
    report.table(
        ["Group", "File", "People", "Linked", "Share"],
        [
            [group, file, f"{people:,}", f"{linked:,}", percent(linked / people)]
            for file, group, people, linked in pooled.rows()
        ],
        "A lower share may be real, or may mean that the group's details are recorded less well. "
        f"Groups of under {_SMALLEST_GROUP} people are shown together, and groups.csv has each.",
    )


def _add_files(report: Report, result: RunResult, schema: Schema) -> None:
    reads, people = list(result.reports.values()), list(result.keys.counts.values())
    rows = [
        ["Records", *(f"{read.rows:,}" for read in reads)],
        ["People", *(f"{own['people']:,}" for own in people)],
        ["People linked", *(f"{own['linked']:,}" for own in people)],
        ["Of those, graded sure", *(f"{own['sure']:,}" for own in people)],
        ["Too sparse to link", *(f"{read.too_sparse:,}" for read in reads)],
        ["Repeats of an earlier record", *(f"{read.duplicates:,}" for read in reads)],
        ["Bytes sent to the linkage unit", *(f"{n:,}" for n in result.bytes_received.values())],
    ]
    if of_clks := result.plan.protocol == CLK:
        fill = map(percent, result.summary.mean_fill)
        rows.append([f"Filter fill, of {schema.output_length:,} bits", *fill])
    for level in dict.fromkeys(key for read in reads for key, n in read.geocoding.items() if n):
        rows.append([f"Position: {level}", *(f"{r.geocoding.get(level, 0):,}" for r in reads)])
    report.table(
        ["Count", *(f"File {name}" for name in result.reports)],
        rows,
        "Check these against what you know of the files. A position is given in the file, looked "
        "up from the address, or unplaced."
        + " Fill is the share of a CLK's bits that are set."
        * of_clks,
    )


def _add_openings(report: Report, result: RunResult) -> None:
    each = result.summary.openings
    report.heading("What the sealed protocol opened")
    report.table(
        ["Files", *map(files_of, result.summary.comparisons)],
        [
            ["Anonymous pairs that met", *(f"{one.met:,}" for one in each)],
            ["Pairs opened", *(f"{one.opened:,}" for one in each)],
            ["Decoys among those asked for", *(f"{one.decoys:,}" for one in each)],
            ["Lowest score opened", *(f"{one.floor:.3f}" for one in each)],
            ["Higher, but left shut", *(f"{one.did_not_fit:,}" for one in each)],
        ],
        "The linkage unit learnt which two records a score belongs to only for the opened pairs. "
        "Decoys are invented non-matches, and opening stops after a few. A pair that is left shut "
        "cannot be linked, and the least likely are left first.",
    )


def _absent(read: IntakeReport, field: str) -> str:
    count = read.missing[field] + read.unreadable[field]
    return f"{count:,} ({percent(count / read.rows)})"
