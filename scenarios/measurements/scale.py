"""How does `nearlink link` grow with size, and what does blocking lose?

It times the whole command, through the real parties: on one row a person, at a tenth of --records
and at all of them, and on an extract of --records rows whose people repeat.
"""

from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from nearlink.core.errors import InputError
from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.console import note
from nearlink.parties.storage.scratch import scratch_folder
from nearlink.parties.storage.spreadsheet import read_id_columns
from nearlink.scenarios.evaluation.cost import command_cost
from nearlink.scenarios.evaluation.in_process import encode_all
from nearlink.scenarios.evaluation.scores import are_true, evaluate_columns
from nearlink.scenarios.people.extracts import PERSON_HEADER
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.rates import Extract
from nearlink.scenarios.people.records import GENERATED_FIELDS, records_of
from nearlink.scenarios.reports.page import Report

_PEOPLE_A_ROW = 0.3
_CROWD = 10_000


def run(
    out: Path,
    seed: int = 1,
    records: int = 1_000_000,
    blocked: int = 200_000,
    only: Literal["all", "pairs", "extract", "blocking"] = "all",
) -> None:
    if records < 10:
        raise InputError("--records must be 10 or more.")
    report = Report(out, "Scale and blocking")
    report.introduce(
        "How long does nearlink take to link large files, and what does blocking lose?",
        "Two files of generated people, half of them in both, are linked on this machine. Each "
        "time is that of the whole command, with its three parties.",
    )
    report.define(
        "Blocking",
        "On large files, only records that agree on a few chosen bits are compared. That saves "
        "time, and can lose a link that comparing all pairs would find.",
    )
    report.define("F1", "One figure for false and missed links together. 1 is perfect.")
    result: dict[str, Any] = {}
    findings = []
    if only in ("all", "pairs"):
        result["runs"] = [time_link(size, seed) for size in (records // 10, records)]
        findings.append(show_pairs(report, *result["runs"]))
    if only in ("all", "extract"):
        result["extract"] = time_extract(records, seed)
        result["one_person"] = time_one_person(min(records, _CROWD), seed)
        findings.append(show_extract(report, result["extract"], result["one_person"]))
    if only in ("all", "blocking"):
        result["kept_by_blocking"] = kept_by_blocking(blocked, seed)
        findings.append(show_blocking(report, result["kept_by_blocking"], blocked))
    report.write(" ".join(findings), result, seed)


def show_pairs(report: Report, small: dict[str, float], large: dict[str, float]) -> str:
    report.heading("One row a person")
    report.table(
        ["Records a side", "Generate (s)", "Link (s)", "Largest process (GB)", "F1"],
        [
            [
                f"{one['records']:,}",
                *(f"{one[key]:.1f}" for key in ("generate", "link", "gb")),
                f"{one['f1']:.4f}",
            ]
            for one in (small, large)
        ],
        "With ten times the records, comparing all pairs would be a hundred times the work. See "
        "how the time grows, and whether F1 holds.",
    )
    return (
        f"Linking {large['records']:,} records a side took {large['link']:.0f} seconds, "
        f"{large['link'] / small['link']:.1f} times as long as a tenth of them."
    )


def show_extract(report: Report, extract: dict[str, float], crowd: dict[str, float]) -> str:
    report.heading("An extract against a register, with --dedupe")
    report.text(
        "An extract has a row for each visit, so its people repeat, and a register has one row a "
        "person. --dedupe finds the repeats, and gives each person that it finds one key."
    )
    names = {
        "Link (s)": f"{extract['seconds']:.1f}",
        "All processes together (GB)": f"{extract['total_gb']:.2f}",
        "Keys in the extract": f"{extract['keys']:,}",
        "F1 of pairs within the extract": f"{extract['f1_within']:.4f}",
        "F1 of people linked to the register": f"{extract['f1_people']:.4f}",
    }
    report.table(
        ["", f"{extract['rows']:,} rows"],
        list(names.items()),
        f"The extract really has {extract['people']:,} people, so that many keys would be right.",
    )
    report.table(
        ["The same number of rows", "CPU (s)"],
        [[k, f"{v:.1f}"] for k, v in crowd.items()],
        "See whether one person with very many rows slows a run down. With --column the file "
        "says whose each row is, and with --dedupe nearlink finds out.",
    )
    return (
        f"De-duplicating {extract['rows']:,} rows of {extract['people']:,} people and linking them "
        f"to a register of as many took {extract['seconds']:.0f} seconds and "
        f"{extract['total_gb']:.1f} GB."
    )


def show_blocking(report: Report, kept: dict[str, float], records: int) -> str:
    if not kept:
        return f"Nothing is blocked at {records:,} a side, so --blocked must be higher to test it."
    report.heading(f"Correct links that blocking keeps, at {records:,} a side")
    report.table(
        ["Of those found by all pairs", "Kept"],
        [[k, f"{v:.2%}"] for k, v in kept.items()],
        "At 100%, blocking lost nothing. See whether people whose details changed lose more.",
    )
    return f"Blocking kept {kept['Everyone']:.1%} of the correct links."


def time_link(records: int, seed: int) -> dict[str, float]:
    note(f"Generating and linking {records:,} a side")
    with scratch_folder() as folder:
        made = command_cost(folder, "generate", f"--records={records}", f"--seed={seed}", "--out=.")
        cost = link_cost(folder, seed)
        found, truth = (read_id_columns(folder / name) for name in ("pairs.csv", "truth.csv"))
        quality = evaluate_columns(found, truth)
    times = {"generate": made["seconds"], "link": cost["seconds"]}
    return {"records": records, **times, "gb": cost["gb"], "f1": quality.f1}


def link_cost(folder: Path, seed: int, *flags: str) -> dict[str, float]:
    usual = ("--protocol=clk", f"--seed={seed}", "--out=.")
    return command_cost(folder, "link", "a.csv", "b.csv", *usual, *flags)


def time_extract(rows: int, seed: int) -> dict[str, float]:
    """The hospital's own number for a patient is not used, so --dedupe has all of the work."""
    people = round(rows * _PEOPLE_A_ROW)
    note(f"Generating and linking {rows:,} rows of {people:,} people")
    with scratch_folder() as folder:
        flags = [f"--visits={rows / people}", "--identifiers=0.7", "--placeholders=0.01"]
        command_cost(folder, "generate", f"--records={people}", f"--seed={seed}", "--out=.", *flags)
        cost = link_cost(folder, seed, "--dedupe")
        found, truth = (read_id_columns(folder / f) for f in ("people.csv", "truth-people.csv"))
    quality = evaluate_columns(found, truth)
    assert quality.people
    return cost | {
        "rows": rows,
        "people": people,
        "keys": len(set(found["person"][:rows])),
        "f1_within": quality.within["a"].f1,
        "f1_people": quality.people.f1,
    }


def time_one_person(rows: int, seed: int) -> dict[str, float]:
    """CPU seconds to link one person's rows, and as many people's, to the same register."""
    note(f"Linking one person with {rows:,} rows, and {rows:,} people with one")
    crowd, register = generate(rows, seed=seed).tables
    extracts = {
        "Everyone has one row": crowd.with_columns(pl.col("id").alias(PERSON_HEADER)),
        "One person has them all": generate(1, seed=seed, extract=Extract(visits=rows)).tables[0],
    }
    seconds = {}
    for name, extract in extracts.items():
        with scratch_folder() as folder:
            extract.write_csv(folder / "a.csv")
            register.write_csv(folder / "b.csv")
            for flag in (f"--column=a:person={PERSON_HEADER}", "--dedupe"):
                seconds[f"{name}, {flag.partition('=')[0]}"] = link_cost(folder, seed, flag)["cpu"]
    return seconds


def kept_by_blocking(records: int, seed: int) -> dict[str, float]:
    """Empty at a size where all pairs are compared anyway."""
    note("Comparing blocking with all pairs")
    people, schema = generate(records, seed=seed), preset_schema("standard", GENERATED_FIELDS)
    filters = encode_all([records_of(table, schema) for table in people.tables], schema, seed)
    blocked = link_filters(filters, Scoring(), schema)
    if blocked.summary.comparisons[0].estimated_blocking_loss is None:
        return {}
    every = link_filters(filters, Scoring(exhaustive=True), schema)
    found, kept = (are_true(people.truth, linkage.groups) for linkage in (every, blocked))
    kinds = {
        "Everyone": np.ones(len(found), bool),
        "Moved house": people.moved_km > 0,
        "Changed surname": people.changed_surname(),
    }
    return {
        k: float((kept & found & who).sum() / max(1, (found & who).sum()))
        for k, who in kinds.items()
    }
