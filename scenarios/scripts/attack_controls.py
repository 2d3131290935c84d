"""Does each attack break the weak set-up that it should? A weak attack flatters an encoding.

--scale multiplies every number of records. The figures to reach are for a scale of 1.
"""

from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

from msgspec import structs

from nearlink.core.errors import InputError
from nearlink.parties.console import progress_display
from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit.charts import add_chart
from nearlink.scenarios.audit.lab import FEWEST_RECORDS, Lab, Outcome
from nearlink.scenarios.audit.results import sentence, share
from nearlink.scenarios.audit.schemas import variant
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.reports.terms import CLK
from nearlink.scenarios.sweep.grid import Run
from nearlink.scenarios.sweep.running import outcomes_of

_NAMES_AND_BIRTH = ("given_name", "surname", "date_of_birth")
SCHEMAS = {
    "surnames alone": variant("standard", only=("surname",)),
    "names alone": variant("standard", only=("given_name", "surname")),
    "names and birth": variant("standard", only=_NAMES_AND_BIRTH),
    "sparse diffusion": structs.replace(
        variant("ngram", {"type": "diffusion", "inputs": 8}, only=_NAMES_AND_BIRTH), load=0.05
    ),
    "standard": variant("standard"),
    "article": variant("article"),
}
# The trial, its schema, its records and the success that it must reach.
CONTROLS: list[tuple[str, str, int, float | None]] = [
    ("frequency", "surnames alone", 100_000, 0.4),
    ("pattern-mining", "names alone", 50_000, 0.9),
    ("graph-matching", "standard", 2000, 0.9),
    ("tuple-matching", "sparse diffusion", 400, 0.5),
    ("seeded-matching", "standard", 2000, 0.95),
    ("known-plaintext", "standard", 3000, 0.95),
    ("known-key", "standard", 2000, 0.95),
    ("geolocation", "article", 5000, 0.5),
    ("households", "article", 5000, None),
    ("membership", "standard", 2000, None),
]
GIVEN = {"membership": {"release": "matched"}}
OVERLAPS = (0.2, 0.4, 0.6, 0.8)
LISTS = (("standard", False), ("standard", True), ("names and birth", False))


def run(out: Path, seed: int = 1, scale: float = 1.0) -> None:
    if not 0.1 <= scale <= 5:
        raise InputError("--scale must be from 0.1 to 5.")

    def case(attack: str, schema: str, records: int, **given: object) -> Run:
        size = max(FEWEST_RECORDS, round(scale * records))
        return Run(schema, Lab(SCHEMAS[schema], seed), attack, size, given)

    runs: dict[object, Run] = {}
    for control in CONTROLS:
        attack, schema, records, _ = control
        runs[control] = case(attack, schema, records, **GIVEN.get(attack, {}))
    harder = list(product(OVERLAPS, LISTS))
    for overlap, (schema, typos) in harder:
        runs[overlap, (schema, typos)] = case(
            "graph-matching", schema, 1000, overlap=overlap, typos=typos
        )
    runs["default release"] = case("membership", "standard", 2000)
    with progress_display() as progress:
        found = outcomes_of(runs, progress)

    report = Report(out, "Attack controls")
    report.introduce(
        "Do our attacks work? An encoding that resists a feeble attack has shown nothing.",
        [
            "A control is a set-up that is known to be weak, so that a working attack must break "
            "it. Each attack is run on its control, and most have a figure to reach.",
            "The people are generated. No attack sees the truth, which only scores its guesses.",
        ],
    )
    if scale != 1:
        report.caution(f"The files are {scale:g} times the size that the figures to reach are for.")
    attacks = add_controls(report, [found[control] for control in CONTROLS])
    report.heading("What each figure means")
    for one in (found[control] for control in CONTROLS):
        report.define(one.name, f"{attack_named(one.name).words} {sentence(one)}")
    report.define("membership, defended", sentence(found["default release"]))
    report.heading("Graph matching with a worse list")
    report.text(
        f"The file and the attacker's list have {found[harder[0]].records:,} people each, and the "
        "overlap is the share of them who are on both. An outdated list has the generator's typos, "
        "gaps and moves. Schäfer, Armknecht and Heng (2024) report 96% at 60% overlap on 1,000 "
        "records, for a list without typos that holds the whole file. Theirs have no address."
    )
    report.table(
        ["Overlap", "Exact list", "Outdated list", "Exact, names and birth alone"],
        [[f"{x:.0%}", *(share(found[x, one].success) for one in LISTS)] for x in OVERLAPS],
        "The share of the people on both who were re-identified. Read up a column to see how "
        f"little overlap the attack needs. Guessing gets {share(found[harder[0]].chance)}.",
    )
    aimed = [one for one in attacks if one["target"]]
    missed = [one["name"] for one in aimed if not one["reached"]]
    finding = f"{len(aimed) - len(missed)} of the {len(aimed)} control figures were reached."
    finding += f" Missed: {', '.join(missed)}." * bool(missed)
    result = {
        "attacks": attacks,
        "overlaps": [asdict(found[key]) | {"schema": runs[key].encoding} for key in harder],
        "default_release": asdict(found["default release"]),
    }
    report.write(finding, result, seed)


def add_controls(report: Report, outcomes: list[Outcome]) -> list[dict[str, Any]]:
    """Returns each one's entry in result.json."""
    report.define("CLK", CLK)
    report.define("Success", "Each attack's own measure, which the list below the chart gives.")
    report.define("Guessing", "What the same measure gives to someone who does not attack.")
    rows, attacks = [], []
    for one, (_, schema, _, target) in zip(outcomes, CONTROLS, strict=True):
        reached = None if target is None else one.success >= target
        attacks.append(asdict(one) | {"schema": schema, "target": target, "reached": reached})
        goal = "\u2013" if target is None else f"{target:.0%}" + " (missed)" * (not reached)
        figures = [share(one.success), goal, share(one.chance), f"{one.records:,}"]
        weakness = ", with ids for matched rows only" * (one.name == "membership")
        rows.append([one.name, *figures, schema + weakness])
    report.table(
        ["Attack", "Success", "To reach", "Guessing", "Records", "Control's encoding"],
        rows,
        "An attack works if its success is at least the figure to reach. A dash marks one that has "
        "no such figure: compare it with guessing.",
    )
    add_chart(report, outcomes)
    return attacks
