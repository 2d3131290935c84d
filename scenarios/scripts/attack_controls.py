"""Does each attack break the weak set-up that it should? A weak attack flatters an encoding.

--scale multiplies every number of records. The figures to reach are for a scale of 1.
"""

from pathlib import Path
from typing import Any

import nearlink

NAMES, NAMES_AND_BIRTH = ("given_name", "surname"), ("given_name", "surname", "date_of_birth")
DIFFUSION = {"type": "diffusion", "inputs": 8}
SCHEMAS = {
    "surnames alone": nearlink.variant("standard", only=["surname"]),
    "names alone": nearlink.variant("standard", only=NAMES),
    "names and birth": nearlink.variant("standard", only=NAMES_AND_BIRTH),
    "sparse diffusion": nearlink.variant("ngram", DIFFUSION, only=NAMES_AND_BIRTH, load=0.05),
    "standard": nearlink.variant("standard"),
    "article": nearlink.variant("article"),
}
# The attack, its schema, its records, the success that it must reach, and what else it is given.
CONTROLS: list[tuple[str, str, int, float | None, dict[str, Any]]] = [
    ("frequency", "surnames alone", 100_000, 0.4, {}),
    ("pattern-mining", "names alone", 50_000, 0.9, {}),
    ("graph-matching", "standard", 2000, 0.9, {}),
    ("tuple-matching", "sparse diffusion", 400, 0.5, {}),
    ("seeded-matching", "standard", 2000, 0.95, {}),
    ("known-plaintext", "standard", 3000, 0.95, {}),
    ("known-key", "standard", 2000, 0.95, {}),
    ("geolocation", "article", 5000, 0.5, {}),
    ("households", "article", 5000, None, {}),
    ("membership", "standard", 2000, None, {"release": "matched"}),
    ("membership", "standard", 2000, None, {"release": "all"}),
]
OVERLAPS = (0.2, 0.4, 0.6, 0.8)
LISTS = {
    "Exact list": ("standard", False),
    "Outdated list": ("standard", True),
    "Exact, names and birth alone": ("names and birth", False),
}


def run(out: Path, seed: int = 1, scale: float = 1.0) -> None:
    if not 0.1 <= scale <= 5:
        raise nearlink.InputError("--scale must be from 0.1 to 5.")

    def attack(name: str, schema: str, records: int, **given: Any) -> list[dict[str, Any]]:
        size, schemas = max(100, round(scale * records)), {schema: SCHEMAS[schema]}
        return nearlink.sweep(
            schemas, attacks=name, records=size, seeds=[seed], given=given, quality=False
        ).runs.to_dicts()

    found: list[dict[str, Any]] = [
        one | {"target": target, "reached": target and one["success"] >= target}
        for name, schema, records, target, given in CONTROLS
        for one in attack(name, schema, records, **given)
    ]
    worse = {
        title: attack("graph-matching", schema, 1000, overlap=OVERLAPS, typos=typos)
        for title, (schema, typos) in LISTS.items()
    }

    report = nearlink.Report(out, "Attack controls")
    report.introduce(
        "Do our attacks work? An encoding that resists a feeble attack has shown nothing.",
        "A control is a set-up that is known to be weak, so that a working attack must break it. "
        "The people are generated. No attack sees the truth, which only scores its guesses.",
    )
    if scale != 1:
        report.caution(f"The files are {scale:g} times the size that the figures to reach are for.")
    report.table(
        ["Attack", "Success", "To reach", "Guessing", "Records", "Encoding", "It had"],
        list(map(row_of, found)),
        "Success is each attack's own measure. Where there is no figure to reach, compare it with "
        "guessing. The last row is no control: the default release should defeat it.",
    )
    for name in ("CLK", *dict.fromkeys(one["attack"] for one in found)):
        report.define(name, nearlink.explain(name))
    report.heading("Graph matching with a worse list")
    axes = nearlink.new_axes("People who are on both (%)", "Re-identified, of those (%)")
    for (title, line), marker in zip(worse.items(), "os^", strict=True):
        named = [100 * one["success"] for one in line]
        axes.plot([100 * overlap for overlap in OVERLAPS], named, marker=marker, label=title)
    axes.set(ylim=(-4, 104))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    report.figure(
        "overlaps",
        axes,
        f"The file and the list have {line[0]['records']:,} people each. An outdated list has "
        "typos, gaps and moves. Schäfer, Armknecht and Heng (2024) report 96% at 60% overlap on "
        "1,000 records with no address, for an exact list that holds the whole file.",
    )
    aimed = [one for one in found if one["target"]]
    missed = [one["attack"] for one in aimed if not one["reached"]]
    finding = f"{len(aimed) - len(missed)} of the {len(aimed)} control figures were reached."
    finding += f" Missed: {', '.join(missed)}." * bool(missed)
    report.write(finding, {"attacks": found, "overlaps": worse}, seed)


def row_of(one: dict[str, Any]) -> list[str]:
    goal = (
        f"{one['target']:.0%}" + " (missed)" * (not one["reached"]) if one["target"] else "\u2013"
    )
    figures = [f"{one['success']:.1%}", goal, f"{one['chance']:.2%}", f"{one['records']:,}"]
    return [one["attack"], *figures, one["schema"], one["setting"]]
