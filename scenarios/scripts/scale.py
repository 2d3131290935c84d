"""How does `nearlink link` grow with size, and what does blocking lose?

It times the whole command, through the real parties, at a tenth of --records and at all of them.
"""

import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from nearlink.core.linkage.link import link_filters
from nearlink.core.linkage.scoring import Scoring
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.console import note
from nearlink.parties.storage.spreadsheet import read_id_columns
from nearlink.scenarios.benchmark.bench import wall_seconds
from nearlink.scenarios.experiments.evaluation import are_true, evaluate_ids
from nearlink.scenarios.experiments.in_process import encode_all
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.records import GENERATED_FIELDS, records_of
from nearlink.scenarios.reports.page import Report


def run(out: Path, seed: int = 1, records: int = 1_000_000, blocked: int = 200_000) -> None:
    small, large = (time_link(size, seed) for size in (records // 10, records))
    note("Comparing blocking with all pairs")
    kept = kept_by_blocking(blocked, seed)

    report = Report(out, "Scale and blocking")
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
    )
    report.heading(f"Correct links that blocking keeps, at {blocked:,} a side")
    report.table(
        ["Of those found by all pairs", "Kept"], [[k, f"{v:.2%}"] for k, v in kept.items()]
    )
    report.write(
        f"Linking {records:,} records a side took {large['link']:.0f} seconds, "
        f"{large['link'] / small['link']:.1f} times as long as a tenth of them.",
        {"runs": [small, large], "kept_by_blocking": kept},
        seed,
    )


def time_link(records: int, seed: int) -> dict[str, float]:
    note(f"Generating and linking {records:,} a side")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def seconds(*words: str) -> float:
            command = [
                sys.executable,
                "-m",
                "nearlink.scenarios.cli",
                *words,
                f"--seed={seed}",
                "--out=.",
            ]
            return wall_seconds(partial(subprocess.check_output, command, cwd=folder))

        times = {
            "generate": seconds("generate", f"--records={records}"),
            "link": seconds("link", "a.csv", "b.csv"),
        }
        quality = evaluate_ids(*(read_id_columns(folder / f) for f in ("pairs.csv", "truth.csv")))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    gigabytes = peak / 1e9 * (1 if sys.platform == "darwin" else 1024)
    return {"records": records, **times, "gb": gigabytes, "f1": quality.f1}


def kept_by_blocking(records: int, seed: int) -> dict[str, float]:
    people, schema = generate(records, seed=seed), preset_schema("standard", GENERATED_FIELDS)
    filters = encode_all([records_of(table, schema) for table in people.tables], schema, seed)
    found, kept = (
        are_true(people.truth, link_filters(filters, Scoring(exhaustive=every), schema).groups)
        for every in (True, False)
    )
    kinds = {
        "Everyone": np.ones(len(found), bool),
        "Moved house": people.moved_km > 0,
        "Changed surname": people.changed_surname(),
    }
    return {
        k: float((kept & found & who).sum() / max(1, (found & who).sum()))
        for k, who in kinds.items()
    }
