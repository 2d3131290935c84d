"""What does each preset and defence cost in linkage quality, and what does it stop?

F1 is for two files of --records, and the list for known-plaintext is as long. The three matching
attacks get --attacked records, and the others three times that. Each defence is added to the
standard preset.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from nearlink.core.errors import InputError
from nearlink.core.schema.epsilon import epsilon, epsilon_note
from nearlink.core.schema.presets import PRESETS
from nearlink.parties.console import progress_display
from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.results import LOWER_BOUND, names_without_keys, share
from nearlink.scenarios.audit.schemas import variant
from nearlink.scenarios.audit.trials import suits, try_attack
from nearlink.scenarios.audit.utility import linkage_f1
from nearlink.scenarios.people.generator import Population, generate
from nearlink.scenarios.reports.figures import COLOURS, INK, MARKERS, new_axes
from nearlink.scenarios.reports.page import Report

DEFENCES: dict[str, dict[str, Any]] = {
    "xor-fold": {"type": "xor-fold"},
    "balance": {"type": "balance"},
    "rule90": {"type": "rule90"},
    "bit-flip 0.1": {"type": "bit-flip", "probability": 0.1},
    "salt, birth year": {"type": "salt", "field": "date_of_birth", "characters": 4},
    "diffusion 3": {"type": "diffusion", "inputs": 3},
    "diffusion 10": {"type": "diffusion", "inputs": 10},
    "saul 4": {"type": "saul", "votes": 4},
    "location-floor 50": {"type": "location-floor", "km": 50},
}
SCHEMAS = {name: variant(name) for name in PRESETS}
SCHEMAS |= {name: variant("standard", defence) for name, defence in DEFENCES.items()}


def run(out: Path, seed: int = 1, records: int = 10_000, attacked: int = 1000) -> None:
    if not 150 <= attacked <= min(records, 10_000):
        raise InputError("--attacked must be from 150 to 10,000, and no more than --records.")
    population = generate(records, seed=seed)
    results: dict[str, dict[str, Any]] = {}
    with progress_display() as progress:
        for name, schema in SCHEMAS.items():
            progress("Linking and attacking", len(results), len(SCHEMAS))
            results[name] = measure(Lab(schema, seed), population, records, attacked)

    report = Report(out, "Privacy against linkage quality")
    report.figure("frontier", chart(results), "Top left is best. Many points overlap at top right.")
    first = list({a["name"]: a for one in results.values() for a in one["attacks"]}.values())
    rows = []
    for name, one in results.items():
        shares = {attack["name"]: share(attack["success"]) for attack in one["attacks"]}
        rows.append([name, f"{one['f1']:.3f}", *(shares.get(a["name"], "\u2013") for a in first)])
    rows.append(["Guessing", "\u2013", *(share(attack["chance"]) for attack in first)])
    report.table(["Encoding", "F1", *(attack["name"] for attack in first)], rows)
    report.bullets([f"{a['name']}: {a['records']:,} records, and {a['setting']}." for a in first])
    report.text(f"Geolocation counts those placed within 10 km. {LOWER_BOUND}")
    report.bullets(list(filter(None, map(epsilon_note, SCHEMAS.values()))))
    finding = " ".join(
        f"The {name} preset links at F1 {results[name]['f1']:.3f}, and the strongest keyless "
        f"attack re-identifies {share(results[name]['strongest'])}."
        for name in ("standard", "hardened")
    )
    report.write(finding, {"encodings": results}, seed)


def measure(lab: Lab, population: Population, records: int, attacked: int) -> dict[str, Any]:
    outcomes = [
        try_attack(lab, "graph-matching", attacked),
        try_attack(lab, "seeded-matching", attacked),
        try_attack(lab, "known-plaintext", min(records, 3 * attacked), listed=records),
        try_attack(lab, "geolocation", min(records, 3 * attacked)),
    ]
    if suits(attack_named("tuple-matching"), lab):
        outcomes.append(try_attack(lab, "tuple-matching", attacked))
    return {
        "f1": linkage_f1(lab, population),
        "strongest": max(one.success for one in outcomes if names_without_keys(one)),
        "epsilon": epsilon(lab.schema),
        "attacks": list(map(asdict, outcomes)),
    }


def chart(results: dict[str, dict[str, Any]]) -> Axes:
    axes = new_axes("Share re-identified by the strongest keyless attack", "Linkage F1", height=5.8)
    frontier: list[tuple[float, float]] = []
    for leak, f1 in sorted((one["strongest"], one["f1"]) for one in results.values()):
        if not frontier or f1 > frontier[-1][1]:
            frontier.append((leak, f1))
    axes.step(*zip(*frontier, strict=True), where="post", color=INK, lw=0.8, label="frontier")
    for index, (name, one) in enumerate(results.items()):
        style = MARKERS[(index + index // len(COLOURS)) % len(MARKERS)]
        colour = COLOURS[index % len(COLOURS)]
        fill = colour if name in PRESETS else "none"
        axes.plot(one["strongest"], one["f1"], style, color=colour, mfc=fill, ms=9, label=name)
    axes.set(xlim=(-0.04, 1.04))
    axes.figure.legend(loc="outside lower center", ncols=3)
    return axes
