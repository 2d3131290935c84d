"""Does each attack break the weak set-up that it should? A weak attack flatters an encoding.

--scale multiplies every number of records. The figures to reach are for a scale of 1.
"""

from dataclasses import asdict
from pathlib import Path

from msgspec import structs

from nearlink.core.errors import InputError
from nearlink.parties.console import progress_display
from nearlink.scenarios.audit.charts import add_chart
from nearlink.scenarios.audit.lab import FEWEST_RECORDS, Lab, Outcome
from nearlink.scenarios.audit.results import sentence, share
from nearlink.scenarios.audit.schemas import variant
from nearlink.scenarios.audit.trials import try_attack
from nearlink.scenarios.reports.page import Report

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
OVERLAPS = (0.2, 0.4, 0.6, 0.8)
LISTS = (("standard", False), ("standard", True), ("names and birth", False))


def run(out: Path, seed: int = 1, scale: float = 1.0) -> None:
    if not 0.1 <= scale <= 5:
        raise InputError("--scale must be from 0.1 to 5.")
    labs = {name: Lab(schema, seed) for name, schema in SCHEMAS.items()}
    harder = [(overlap, *case) for overlap in OVERLAPS for case in LISTS]
    size = round(scale * 1000)
    outcomes: list[Outcome] = []
    overlaps: list[Outcome] = []
    with progress_display() as progress:
        for trial, schema, records, _ in CONTROLS:
            progress("Controls", len(outcomes), len(CONTROLS))
            outcomes.append(
                try_attack(
                    labs[schema],
                    trial,
                    max(FEWEST_RECORDS, round(scale * records)),
                    **({"release": "matched"} if trial == "membership" else {}),
                )
            )
        for overlap, schema, typos in harder:
            progress("Partial overlap", len(overlaps), len(harder))
            overlaps.append(
                try_attack(labs[schema], "graph-matching", size, overlap=overlap, typos=typos)
            )
    default_release = try_attack(labs["standard"], "membership", round(scale * 2000))

    report, rows, attacks = Report(out, "Attack controls"), [], []
    for one, (_, schema, _, target) in zip(outcomes, CONTROLS, strict=True):
        reached = None if target is None else one.success >= target
        attacks.append(asdict(one) | {"schema": schema, "target": target, "reached": reached})
        goal = "\u2013" if target is None else f"{target:.0%}" + " (missed)" * (not reached)
        figures = [share(one.success), goal, share(one.chance), f"{one.records:,}"]
        rows.append([one.name, *figures, schema])
    report.table(["Attack", "Success", "To reach", "Guessing", "Records", "Schema"], rows)
    add_chart(report, outcomes)
    report.heading("What each figure means")
    report.bullets([f"{one.name}: {sentence(one)}" for one in (*outcomes, default_release)])
    report.heading("Graph matching with a worse list")
    report.text(
        f"Each side has {size:,} records, so guessing gets {share(overlaps[0].chance)}. "
        "An outdated list has the generator's typos, gaps and moves. "
        "Schäfer, Armknecht and Heng (2024) report 96% at 60% overlap on 1,000 records, "
        "for a list without typos that holds the whole file. Their records have no address."
    )
    shares = iter(share(one.success) for one in overlaps)
    rows = [[f"{overlap:.0%}", *(next(shares) for _ in LISTS)] for overlap in OVERLAPS]
    report.table(["Overlap", "Exact list", "Outdated list", "Exact, names and birth alone"], rows)
    verdicts = [one["reached"] for one in attacks if one["target"]]
    finding = f"{verdicts.count(True)} of the {len(verdicts)} control figures were reached."
    tried = [asdict(one) | {"schema": case[1]} for one, case in zip(overlaps, harder, strict=True)]
    others = {"overlaps": tried, "default_release": asdict(default_release)}
    report.write(finding, {"attacks": attacks} | others, seed)
