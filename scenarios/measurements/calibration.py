"""Do the estimated ranges of precision and recall hold the truth?

It links generated people in easy and hard cases, or --data DIR with a.csv, b.csv and truth.csv.
--presets takes names with commas between, and --columns takes FIELD=HEADER in the same way.
"""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from matplotlib.axes import Axes

from nearlink.core.errors import InputError
from nearlink.core.matching.wording import range_text
from nearlink.parties.console import progress_display
from nearlink.parties.tables.options import ReadOptions
from nearlink.scenarios.evaluation.calibration import (
    Band,
    Claim,
    Outcome,
    cases_in,
    check,
    generated_cases,
)
from nearlink.scenarios.reports.figures import BLUE, GREY, RED, new_axes
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.sweep.running import on_all_cores

_COLUMNS = ("Links", "Precision said", "True precision", "Recall said", "True recall", "Verdict")


def run(
    out: Path,
    seed: int = 1,
    records: int = 1000,
    seeds: int = 1,
    presets: str = "standard,fields",
    data: Path | None = None,
    columns: str = "",
) -> None:
    if seeds < 1:
        raise InputError("--seeds must be at least 1.")
    names = [name.strip() for name in presets.split(",")]
    named = [part.partition("=") for part in columns.split(",") if part]
    if not all(sign for _, sign, _ in named) or (named and not data):
        raise InputError("--columns takes FIELD=HEADER,FIELD=HEADER for the files of --data.")
    options = ReadOptions(columns={field.strip(): header for field, _, header in named})
    runs = [
        (preset, run_seed, case)
        for preset, run_seed in product(names, range(seed, seed + seeds))
        for case in (
            cases_in(data, preset, run_seed, options)
            if data
            else generated_cases(preset, records, run_seed)
        )
    ]
    labels = [{"preset": preset, "case": case.name, "seed": own} for preset, own, case in runs]
    jobs = {number: partial(check, case, own) for number, (_, own, case) in enumerate(runs)}
    with progress_display() as progress:
        outcomes = list(on_all_cores("Linking", jobs, progress).values())

    report = Report(out, "Checking the estimates")
    files = f"the files in {data.resolve().name}" if data else f"{records:,} generated records each"
    report.introduce(
        "A real linkage has no truth file. Can its ranges of precision and recall be believed?",
        f"Each run links two files ({files}), with one thing changed to make it harder. The "
        "linkage unit gives its ranges from the scores alone. Only then is the truth opened.",
    )
    report.define("Precision", "The share of the links that join two records of one person.")
    report.define("Recall", "The share of the people in both files who were linked.")
    report.define("Overlap", "The share of each file's people who are in the other too.")
    report.define("Threshold", "The lowest score that links. It is automatic unless one is named.")
    report.heading("The ranges against the truth")
    for name in ("precision", "recall"):
        report.figure(
            name,
            plot(name, [claim for one in outcomes if (claim := getattr(one, name))]),
            f"Each upright line is one run's range of {name}. It holds the truth if it touches "
            "the diagonal. A range wholly above the diagonal promised too much.",
        )
    if bands := pooled_bands(outcomes):
        report.heading("The probabilities against the truth")
        report.figure(
            "probabilities",
            plot_bands(bands),
            "The links and near misses of all the runs with one filter a field, in bands of their "
            "probability. A point above the diagonal was right more often than the model said. "
            "Each is labelled with its number of pairs.",
        )
    report.heading("Every run")
    report.table(
        [*map(str.title, labels[0]), *_COLUMNS],
        [[*label.values(), *cells(one)] for label, one in zip(labels, outcomes, strict=True)],
        "Each true figure should lie within the range to its left, and the narrower that is, the "
        "more it tells. A dash marks a figure that does not exist: precision with no links, or "
        "recall with nobody shared.",
    )
    total = totals(outcomes)
    report.write(
        finding(outcomes),
        total
        | {
            "bands": list(map(asdict, bands)),
            "runs": [a | asdict(b) for a, b in zip(labels, outcomes, strict=True)],
        },
        seed,
    )


def totals(outcomes: Sequence[Outcome]) -> dict[str, object]:
    """A run that gives no range is not counted as holding the truth."""
    return {
        "estimated": sum(one.estimated for one in outcomes),
        "held": sum(one.estimated and not one.miss for one in outcomes),
        "worst_miss": max(one.miss for one in outcomes),
        "with_links": sum(one.links > 0 for one in outcomes),
        "declined": sum(one.declined for one in outcomes),
    }


def pooled_bands(outcomes: Sequence[Outcome]) -> list[Band]:
    each = zip(*(one.bands for one in outcomes if one.bands), strict=True)
    pooled = (Band(*map(sum, zip(*map(astuple, bands), strict=True))) for bands in each)
    return [band for band in pooled if band.pairs]


def finding(outcomes: Sequence[Outcome]) -> str:
    """With the ranges' width, since one from 0% to 100% always holds."""
    total = totals(outcomes)
    claims = [claim for one in outcomes for claim in (one.precision, one.recall) if claim]
    widths = [claim.said[1] - claim.said[0] for claim in claims if claim.said]
    words = f"The ranges held the truth in {total['held']} of the {total['estimated']} runs that "
    words += "gave any."
    if total["worst_miss"]:
        words += f" The worst true figure lay {total['worst_miss']:.1%} outside its range."
    if widths:
        words += f" The median range is {100 * median(widths):.0f} percentage points wide."
    return f"{words} Of {total['with_links']} runs with links, {total['declined']} gave no range."


def cells(one: Outcome) -> list[str]:
    row = [f"{one.links:,}"]
    for claim in (one.precision, one.recall):
        row += [range_text(claim.said), f"{claim.true:.1%}"] if claim else ["\u2013"] * 2
    return [*row, f"Out by {one.miss:.1%}" if one.miss else "Held" if one.estimated else "No range"]


def plot(name: str, claims: Sequence[Claim]) -> Axes:
    axes = new_axes(f"True {name} (share)", f"Estimated {name} (share)", height=4.8)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1)
    for missed, colour, marker, label in ((False, BLUE, "_", "Held"), (True, RED, "x", "Missed")):
        drawn = [(one.true, one.said) for one in claims if one.said and bool(one.miss) == missed]
        for index, (true, said) in enumerate(drawn):
            axes.plot([true] * 2, said, color=colour, marker=marker, label=None if index else label)
    if any(one.said for one in claims):
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return axes


def plot_bands(bands: Sequence[Band]) -> Axes:
    axes = new_axes("Probability given (mean)", "Pairs that are one person (share)", height=4.8)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1)
    points = [(band.said / band.pairs, band.right / band.pairs) for band in bands]
    axes.plot(*zip(*points, strict=True), color=BLUE, marker="o")
    for band, point in zip(bands, points, strict=True):
        axes.annotate(f"{band.pairs:,}", point, (-6, 6), textcoords="offset points", ha="right")
    axes.set(xlim=(-0.08, 1.02), ylim=(0, 1.08))
    return axes
