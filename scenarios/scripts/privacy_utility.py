"""What does each preset and defence cost in linkage quality, and what does it stop?

F1 is for two files of --records, and the list for known-plaintext is as long. The attacks with few
or no known pairs get --attacked records, and the others three times that.
"""

from pathlib import Path
from typing import Any

import polars as pl

import nearlink

PRESETS = ("standard", "article", "ngram", "fields", "hardened")
DEFENCES: dict[str, dict[str, Any]] = {
    "+ xor-fold": {"type": "xor-fold"},
    "+ balance": {"type": "balance"},
    "+ rule90": {"type": "rule90"},
    "+ bit-flip 0.1": {"type": "bit-flip", "probability": 0.1},
    "+ salt, birth year": {"type": "salt", "field": "date_of_birth", "characters": 4},
    "+ diffusion 3": {"type": "diffusion", "inputs": 3},
    "+ diffusion 10": {"type": "diffusion", "inputs": 10},
    "+ saul 4": {"type": "saul", "votes": 4},
    "+ location-floor 50": {"type": "location-floor", "km": 50},
}
SCHEMAS = {name: nearlink.variant(name) for name in PRESETS}
SCHEMAS |= {name: nearlink.variant("standard", defence) for name, defence in DEFENCES.items()}
FEW_PAIRS = ["graph-matching", "tuple-matching", "seeded-matching"]
ON_SEALED = ["opened-pairs", "opened-relatives", "opened-gaps", "known-envelopes", "tag-cycles"]
PLACING = ["geolocation", "opened-homes"]


def run(out: Path, seed: int = 1, records: int = 10_000, attacked: int = 1000) -> None:
    if not 150 <= attacked <= min(records, 10_000):
        raise nearlink.InputError("--attacked must be 150 to 10,000, and no more than --records.")

    def sweep(protocol: str, attacks: list[str], size: int, **given: Any) -> Any:
        schemas = SCHEMAS if protocol == "clk" else {"sealed": "standard"}
        how: dict[str, Any] = {"seeds": [seed], "protocol": protocol, "quality": not attacks}
        return nearlink.sweep(schemas, attacks=attacks, records=size, given=given, **how)

    larger = min(records, 3 * attacked)
    f1 = pl.concat(sweep(protocol, [], records).quality for protocol in ("clk", "sealed"))
    runs = pl.concat(
        [
            sweep("clk", FEW_PAIRS, attacked).runs,
            sweep("clk", ["known-plaintext"], larger, listed=records).runs,
            sweep("clk", ["geolocation"], larger).runs,
            sweep("sealed", [*ON_SEALED, "opened-homes"], larger).runs,
        ]
    )
    placing = pl.col("attack").is_in(PLACING)
    strongest = runs.filter(~placing).sort("success").group_by("schema").last()
    homes = runs.filter(placing).select("schema", placed="success", guessed="chance")
    rows = f1.select("schema", "f1").join(strongest, "schema").join(homes, "schema")
    rows = rows.sort("success", "f1", "schema", descending=[False, True, False])
    found = {row["schema"]: row for row in rows.to_dicts()}

    report = nearlink.Report(out, "Privacy against linkage quality")
    report.introduce(
        "Which encoding keeps people from being named, and how many links does that cost?",
        f"Each links two files of {records:,} generated people, half of them shared. Then the "
        "linkage unit attacks what it was sent. It has no key, but has a list of people with no "
        "typos, and for some attacks knows who is behind some records. There is one seed.",
    )
    report.define("F1", "One figure for false and missed links together. 1 is perfect.")
    report.define("Named", "By the strongest attack, of the listed people whom it did not know.")
    report.define("CLK", nearlink.explain("CLK"))
    caption = "Look for a short bar beside a high F1. A + marks a defence added to standard."
    report.figure("frontier", chart(rows), caption, alt="The figures of the next table.")
    report.table(
        ["Encoding", "F1", "Named", "Strongest attack", "Homes placed", "By guessing"],
        [
            [name, f"{x['f1']:.3f}", f"{x['success']:.2%}", x["attack"] if x["success"] else "none"]
            + [f"{x[share]:.1%}" for share in ("placed", "guessed")]
            for name, x in found.items()
        ],
        "A home is placed if the guess is within 10 km. Names can be hidden and homes still leak.",
    )
    report.caution(
        "These are lower bounds. A published attack breaks diffusion, which the hardened preset "
        "uses (Armknecht and Schäfer, 2026). Our version, tuple-matching, is weaker."
    )
    for name in found:
        report.define(name, meaning(name))
    report.heading("Every attack")
    for (name,), own in runs.partition_by("attack", as_dict=True).items():
        figures = "; ".join(f"{x} {y:.1%}" for x, y in own.select("schema", "success").rows())
        had = f"It had {own['records'][0]:,} records, and {own['setting'][0]}."
        report.define(name, f"{nearlink.explain(name)} {had} Its success: {figures}.")
    finding = "; ".join(
        f"{name} links at F1 {found[name]['f1']:.3f}, and {found[name]['success']:.2%} are named"
        for name in ("standard", "hardened", "sealed")
    )
    result = {"encodings": found, "attacks": runs.to_dicts()}
    report.write(f"With no key, by the strongest attack: {finding}.", result, seed)


def meaning(name: str) -> str:
    if name in DEFENCES:
        settings = [f"{key} = {value}" for key, value in DEFENCES[name].items()]
        return f"{nearlink.explain(SCHEMAS[name].hardening[-1])} Here, {', '.join(settings)}."
    sealed = "The sealed protocol, in which a linkage unit that follows it sees no CLK."
    return sealed if name == "sealed" else nearlink.explain(name)


def chart(rows: pl.DataFrame) -> Any:
    axes = nearlink.new_axes("Named (%)", "", height=1 + 0.32 * len(rows))
    bars = axes.barh(rows["schema"], 100 * rows["success"], 0.6, color="C3")
    labels = [f"{named:.1%}, F1 {f1:.3f}" for named, f1 in rows.select("success", "f1").rows()]
    axes.bar_label(bars, labels, padding=3)
    axes.set(xlim=(0, 190), xticks=[0, 50, 100], ylim=(len(rows) - 0.5, -0.5))
    axes.grid(False)
    return axes
