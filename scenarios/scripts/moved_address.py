"""Does encoding where people live link them better, when many have moved?

Each encoding gets its best address weight and, but for `standard`, its best threshold, both
picked with the truth in hand. Every figure then comes from runs through the real parties.
"""

import tempfile
from functools import partial
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.schema.model import Schema
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.console import progress_display
from nearlink.scenarios.experiments.evaluation import Quality, evaluate_columns
from nearlink.scenarios.experiments.in_process import encode_all, mean_and_margin, with_hindsight
from nearlink.scenarios.people.generator import Population, generate
from nearlink.scenarios.people.rates import MOVED
from nearlink.scenarios.people.records import GENERATED_FIELDS, records_of
from nearlink.scenarios.reports.figures import COLOURS, MARKERS, new_axes
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.runner.launcher import run_parties
from nearlink.scenarios.sweep.running import on_all_cores

TEXT = [name for name in GENERATED_FIELDS if name != "location"]
WEIGHTS = (6, 10, 14, 18, 23, 29)
BANDS = {"0": 0, "0-3": 3, "3-10": 10, "10-50": 50, "over 50": np.inf}


def encodings(weight: float) -> dict[str, Schema]:
    """The last three differ only in the address and the similarity."""
    text_only = preset_schema("standard", TEXT, weight)
    return {
        "no address": preset_schema("ngram", TEXT, 0),
        "ngram": preset_schema("ngram", TEXT, weight),
        "article": preset_schema("article", GENERATED_FIELDS, weight),
        "standard, text, Dice": replace(text_only, similarity="dice"),
        "standard, text": text_only,
        "standard": preset_schema("standard", GENERATED_FIELDS, weight),
    }


def run(
    out: Path, seed: int = 1, records: int = 10_000, seeds: int = 5, sweep: bool = True
) -> None:
    if seeds < 1:
        raise InputError("--seeds must be at least 1.")
    shares = (0.0, MOVED, 0.86) if sweep else (MOVED,)
    all_seeds, trial = range(seed, seed + seeds), generate(records, seed=seed)
    tries = {
        (name, weight): partial(hindsight, trial, schema, seed)
        for weight in WEIGHTS
        for name, schema in encodings(weight).items()
    }
    with progress_display() as progress:
        tried = on_all_cores("Finding the best weights", tries, progress)
        weights = {n: min((tried[n, w][1].errors, w) for w in WEIGHTS)[1] for n in encodings(1)}
        weights["no address"] = 0
        runs = product(weights, shares, all_seeds)
        jobs = {run: partial(measure, *run, records, weights[run[0]]) for run in runs}
        found = on_all_cores("Linking", jobs, progress)
    errors = {n: {m: [found[n, m, s][0] for s in all_seeds] for m in shares} for n in weights}
    recalls = {name: [found[name, MOVED, one][1] for one in all_seeds] for name in weights}

    report = Report(out, "Linking people who have moved")
    usual = {name: mean_and_margin(by_share[MOVED]) for name, by_share in errors.items()}
    spread = f"the mean of {seeds} seeds, with its 95% interval" if seeds > 1 else "from one seed"
    report.introduce(
        "Does encoding where people live link them better, when many have moved?",
        [
            f"Two files of {records:,} generated records share half their people, and {MOVED:.0%} "
            f"of people moved. Errors are false plus missed links, {spread}.",
            "Every encoding's address weight was picked with the truth in hand. So was the "
            "threshold of each rival, which favours them: standard chose its own from the scores.",
        ],
    )
    report.define("Threshold", "The lowest score at which two records are linked.")
    report.define("Address weight", "The share of a record's bits that its address sets.")
    report.define("ngram", "Every field as pairs of letters. “No address” leaves the address out.")
    report.define("article", "The location as in Henecka's “Distance aware address encoding”.")
    report.define("standard", "Our default. “Text” drops its location, and “Dice” its scoring too.")
    report.table(
        ["Encoding", "Best address weight", "Errors"],
        [[name, f"{weights[name]}%", with_interval(*usual[name])] for name in usual],
        "Fewer errors are better. "
        + ("Where intervals overlap, the" if seeds > 1 else "With one seed, a small")
        + " difference may be chance.",
    )
    by_distance = new_axes("Distance moved (km)", "Recall (share of true pairs)", height=4.6)
    by_share = new_axes("People who moved (%)", "Errors (false plus missed links)", height=4.6)
    for name, colour, marker in zip(weights, COLOURS[::-1], MARKERS[::-1], strict=True):
        for axes, x, samples, most in (
            (by_distance, list(BANDS), list(zip(*recalls[name], strict=True)), 1),
            (by_share, [100 * share for share in shares], list(errors[name].values()), np.inf),
        ):
            means, margins = np.array([mean_and_margin(sample) for sample in samples]).T
            reach = np.minimum(margins, [means, most - means])
            axes.errorbar(x, means, reach, color=colour, marker=marker, capsize=3, label=name)
    by_distance.set_ylim(top=1.005)
    by_share.set_ylim(bottom=0)
    for axes in (by_distance, by_share):
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    bars = " Bars are 95% intervals." * (seeds > 1)
    report.figure(
        "recall-by-distance",
        by_distance,
        "The share of people who were found, by how far they moved. The more a line falls, the "
        f"more that encoding loses movers.{bars}",
    )
    report.figure(
        "errors-by-share",
        by_share,
        ("Errors as more people move, at the same weights." if sweep else "The table's errors.")
        + f" The lowest mark is the best encoding.{bars}",
    )
    report.write(
        f"nearlink's standard encoding makes {usual['standard'][0]:.0f} errors, and "
        f"{usual['standard, text'][0]:.0f} with the address as text alone. The classic encoding, "
        f"ngram, makes {usual['ngram'][0]:.0f}, or {usual['standard, text, Dice'][0]:.0f} with our "
        f"way of cutting up names and dates. That of Henecka's article makes "
        f"{usual['article'][0]:.0f}.",
        {"weights": weights, "errors": errors, "bands_km": list(BANDS), "recall": recalls},
        seed,
    )


def with_interval(mean: float, margin: float) -> str:
    """A count cannot be negative, so the interval stops at zero."""
    ends = f" ({max(0, mean - margin):.0f} to {mean + margin:.0f})" if margin else ""
    return f"{mean:.0f}{ends}"


def hindsight(people: Population, schema: Schema, seed: int) -> tuple[float, Quality]:
    filters = encode_all([records_of(table, schema) for table in people.tables], schema, seed)
    return with_hindsight(filters, schema, people.truth)


def measure(
    name: str, moved: float, seed: int, records: int, weight: float
) -> tuple[int, list[float]]:
    """One run's errors, and its recall by distance."""
    people, schema = generate(records, seed=seed, moved=moved), encodings(weight)[name]
    scoring = Scoring(threshold=None if name == "standard" else hindsight(people, schema, seed)[0])
    with tempfile.TemporaryDirectory() as folder:
        ids = run_parties(people.write(Path(folder)), schema, scoring=scoring, seed=seed).ids
    return evaluate_columns(ids, people.truth_ids()).errors, recall_by_distance(people, ids)


def recall_by_distance(people: Population, ids: dict[str, list[str]]) -> list[float]:
    linked = set(zip(*ids.values(), strict=True))
    found = np.array([pair in linked for pair in zip(*people.truth_ids().values(), strict=True)])
    km = people.moved_km
    bands = [(km > low) & (km <= high) for low, high in pairwise([-1, *BANDS.values()])]
    return [float(found[band].sum() / max(1, band.sum())) for band in bands]
