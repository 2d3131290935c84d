"""A sweep's page, chart and CSV files."""

from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from nearlink.parties.storage.spreadsheet import write_csv
from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit.results import LOWER_BOUND, share, trial_of
from nearlink.scenarios.reports.figures import COLOURS, INK, MARKERS, log_scale, new_axes
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.reports.terms import CLK
from nearlink.scenarios.sweep.grid import LINKAGE
from nearlink.scenarios.sweep.tables import Tables

FILES = (
    "report.html",
    "result.json",
    "sweep.csv",
    "runs.csv",
    "quality.csv",
    "sweep.png",
    "sizes.png",
)
_MOST_INCHES = 60
_PROTOCOLS = {"clk": "CLK", "sealed": "sealed"}


def finding(tables: Tables) -> str:
    """Each schema's worst figure over the sizes, and what was left out."""
    protocol = f"With the {_PROTOCOLS[tables.protocol]} protocol"
    if not tables.strongest.is_empty():
        worst = _worst(tables.strongest)
        parts = [f"{protocol}, the strongest attack without a key re-identifies at most {worst}."]
    else:
        parts = [
            f"{protocol}, {name} {trial_of(str(name)).learns.format('this share')}: at most "
            f"{_worst(rows)}."
            for (name,), rows in tables.table.partition_by("attack", as_dict=True).items()
        ]
        parts.append("No attack that re-identifies people without a key was tried.")
    skipped = tables.not_tried.filter(pl.col("attack") != LINKAGE)
    left_out = [
        f"{name} under {' and '.join(rows['schema'].unique(maintain_order=True))}"
        for (name,), rows in skipped.partition_by("attack", as_dict=True).items()
        if tables.protocol in attack_named(str(name)).protocols
    ]
    if left_out:
        parts.append(f"Not tried: {'; '.join(left_out)}.")
    if tables.protocol != "clk":
        parts.append("This says nothing about sending those CLKs.")
    return " ".join(parts)


def _worst(rows: pl.DataFrame) -> str:
    worst = (
        max(own.iter_rows(named=True), key=itemgetter("success", "records"))
        for own in rows.partition_by("schema")
    )
    return "; ".join(
        f"{share(row['success'])} in a file of {row['records']:,} under {row['schema']} "
        f"(guessing gets {share(row['chance'])})"
        for row in worst
    )


def chart(tables: Tables) -> Axes:
    """A band for each attack, and in it a line for each schema, so that no mark hides another."""
    table = tables.table
    sized = table.group_by("schema", "attack", "given").len()["len"].gt(1).any()
    size = pl.format("\n{} records", "records") if sized else pl.lit("")
    case = pl.concat_str("attack", (" " + pl.col("given")).str.strip_chars_end(), size)
    table = table.with_columns(case=case)
    cases, schemas = (
        table[name].unique(maintain_order=True).to_list() for name in ("case", "schema")
    )
    height = min(_MOST_INCHES, 1.6 + len(cases) * (0.2 + 0.13 * len(schemas)))
    axes = new_axes("Success (0 to 1)", "", height=height)
    for index, schema in enumerate(schemas):
        rows = table.filter(schema=schema)
        y = np.array(list(map(cases.index, rows["case"]))) + (index + 1) / (len(schemas) + 1)
        label = None if index else "guessing"
        axes.plot(rows["chance"], y, "|", color=INK, markersize=9, label=label)
        axes.errorbar(rows["success"], y, xerr=_reach(rows), ls="", label=schema, **_style(index))
    axes.set_yticks(np.arange(len(cases)) + 0.5, cases)
    axes.set_yticks(range(len(cases)), minor=True)
    axes.tick_params(axis="y", which="both", length=0)
    axes.grid(False, axis="y")
    axes.grid(True, axis="y", which="minor")
    axes.set(xlim=(-0.03, 1.03), ylim=(max(1, len(cases)), 0))
    if schemas:
        axes.figure.legend(loc="outside upper center", ncols=2)
    return axes


def _by_size(strongest: pl.DataFrame) -> Axes:
    axes = new_axes("Records in the file", "Share re-identified", height=4.4)
    for index, rows in enumerate(strongest.partition_by("schema")):
        rows = rows.sort("records")
        line = rows["records"], rows["success"], _reach(rows)
        axes.errorbar(*line, label=rows["schema"][0], **_style(index))
    axes.set(ylim=(-0.03, 1.03))
    log_scale(axes, "x")
    axes.set_xticks(strongest["records"].unique())
    axes.figure.legend(loc="outside upper center", ncols=2)
    return axes


def _style(index: int) -> dict[str, Any]:
    marker = MARKERS[(index + index // len(COLOURS)) % len(MARKERS)]
    return {"color": COLOURS[index % len(COLOURS)], "marker": marker, "capsize": 2}


def _reach(rows: pl.DataFrame) -> Any:
    mean = pl.col("success")
    return rows.select(below=mean - pl.col("low"), above=pl.col("high") - mean).to_numpy().T


def _interval(row: dict[str, Any]) -> str:
    return "\u2013" if row["low"] is None else f"{share(row['low'])} to {share(row['high'])}"


def write_sweep(out: Path, tables: Tables, people: str, seeds: list[int]) -> None:
    report, table = Report(out, "Encodings against attacks"), tables.table
    repeats = (
        f"Each figure is the mean of {len(seeds)} seeds, with its 95% interval."
        if len(seeds) > 1
        else "There is one seed, so there are no intervals."
    )
    report.introduce(
        "Which of these encodings gives away the least?",
        f"The lab encoded {people} in each way, attacked what the linkage unit would hold under "
        f"the {_PROTOCOLS[tables.protocol]} protocol, and scored the guesses against the truth, "
        f"which no attack saw. {repeats}",
    )
    report.define("CLK", CLK)
    report.define("Success", "Each attack's own measure, which the caption of its table gives.")
    report.define("Guessing", "What the same measure gives to someone who does not attack.")
    report.caution(LOWER_BOUND)
    caption = "A mark near its guessing tick means that the attack learnt little."
    caption += " A line through a mark is its interval." * (len(seeds) > 1)
    report.figure("sweep", chart(tables), caption)
    if tables.strongest["schema"].is_duplicated().any():
        caption = "The strongest attack without a key. A rising line means larger files leak more."
        report.figure("sizes", _by_size(tables.strongest), caption)
    if len(tables.quality):
        report.heading("What each costs in links")
        report.table(
            ["Schema", "Records a side", "F1", "Interval"],
            [
                [row["schema"], f"{row['records']:,}", share(row["f1"]), _interval(row)]
                for row in tables.quality.iter_rows(named=True)
            ],
            "F1 is 100% when no link is false and none is missed.",
        )
    report.heading("Every figure")
    for (name,), rows in table.partition_by("attack", as_dict=True).items():
        attack = attack_named(str(name))
        report.heading(f"{attack.title} ({name})", level=3)
        report.table(
            ["Schema", "Records", "Success", "Interval", "Guessing", "The attacker had"],
            [
                [
                    r["schema"],
                    f"{r['records']:,}",
                    share(r["success"]),
                    _interval(r),
                    share(r["chance"]),
                    r["setting"],
                ]
                for r in rows.iter_rows(named=True)
            ],
            f"{attack.words} Success: it {trial_of(attack.name).learns.format('this share')}.",
        )
    if len(tables.not_tried):
        report.heading("Not tried")
        caption = "These have no figure, which does not mean that they would fail."
        report.table(["Schema", "Attack", "Reason"], tables.not_tried.rows(), caption)
    for name, frame in (("sweep", table), ("runs", tables.runs), ("quality", tables.quality)):
        write_csv(out / f"{name}.csv", frame.to_dict())
    result = {
        name: getattr(tables, name).to_dicts()
        for name in ("table", "quality", "strongest", "not_tried")
    }
    report.write(finding(tables), result | {"protocol": tables.protocol}, seeds[0])
