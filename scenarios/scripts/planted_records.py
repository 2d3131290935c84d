"""What does the linkage unit gain from an accomplice who adds records to one custodian's file?

The accomplice plants --planted invented people, and never sees a key. The linkage unit's list of
real people is as long as the other custodian's file, and has --overlap of its people.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import nearlink

PRESETS, FEWEST_COPIES, STEPS = ("standard", "hardened"), 2, 4


def find_planted(view: nearlink.View, planted: int) -> Any:
    """The row of a CLK, and which planted person it is. A count that two CLKs have says nothing."""
    _, rows, copies = np.unique(view.filters, axis=0, return_index=True, return_counts=True)
    telling = (np.bincount(copies)[copies] == 1) & (copies >= FEWEST_COPIES)
    pairs = np.column_stack([rows, copies - FEWEST_COPIES])[telling]
    pairs = pairs[pairs[:, 1] < planted]
    return pairs[np.argsort(pairs[:, 1])]


def name_people(clks: dict[str, nearlink.View], listed: pl.DataFrame, pairs: Any) -> Any:
    """For each CLK of b, a row of the list or -1. Both files are under one key."""
    if not len(pairs):
        return nearlink.guess("graph-matching", clks["b"], listed)
    filters = np.vstack([clks["a"].filters[pairs[:, 0]], clks["b"].filters])
    both, known = replace(clks["b"], filters=filters), list(enumerate(pairs[:, 1]))
    return nearlink.guess("seeded-matching", both, listed, pairs=known)[len(pairs) :]


def measure(people: nearlink.Population, invented: pl.DataFrame, preset: str, seed: int) -> Any:
    real, a, b = people.tables  # Only the first has no mistakes.
    planted, listed = len(invented), pl.concat([invented, real]).drop("id")
    # Each person is added once more than the last, so that a count of equal CLKs is a name.
    accomplice = nearlink.Plants(invented, range(FEWEST_COPIES, FEWEST_COPIES + planted))
    run = nearlink.simulate(a, b, behaviours={"a": accomplice}, schema=preset, seed=seed)
    clks = run.views["linkage-unit"].clks
    pairs = find_planted(clks["a"], planted)
    counts = sorted({len(pairs) * step // STEPS for step in range(STEPS + 1)})
    guesses = {count: name_people(clks, listed, pairs[:count]) for count in counts}

    # The truth is opened only now, to score the guesses.
    row_on_list = dict(zip(b["id"][people.truth[:, 2]], planted + people.truth[:, 0], strict=True))
    true = np.array([row_on_list.get(id_, -1) for id_ in run.views["b"].uploaded])
    values = dict(zip(accomplice.rows["id"], accomplice.rows.drop("id").rows(), strict=True))
    rightly = [values.get(run.views["a"].uploaded[row]) == listed.row(at) for row, at in pairs]
    return {
        "outcome": run.outcome,
        "noticed": run.story.filter(type="noticed")["event"].to_list(),
        "warnings": run.views["a"].warnings,
        "found_rightly": sum(rightly),
        "by_pairs": {n: float(np.mean((one == true)[true >= 0])) for n, one in guesses.items()},
    }


def run(
    out: Path, seed: int = 1, records: int = 1000, planted: int = 32, overlap: float = 0.2
) -> None:
    if not (100 <= records <= 20_000 and 1 / records <= overlap <= 1 and 1 <= planted <= 200):
        raise nearlink.InputError("Give 100 to 20,000 --records, 1 to 200 --planted, and overlap.")
    people = nearlink.generate(records, seed=seed, overlap=overlap, custodians=3)
    invented = nearlink.generate(planted, seed=seed + 1).tables[0]
    results = {preset: measure(people, invented, preset, seed) for preset in PRESETS}

    report = nearlink.Report(out, "Planted records")
    report.introduce(
        "Someone with no key adds records to custodian a's file. What does that give away of b's?",
        f"Custodians a and b link {records:,} generated people each. The accomplice adds {planted} "
        "invented people: the first twice, the next three times, and so on. The linkage unit "
        "counts equal CLKs to find them, and then attacks b's CLKs with a list of "
        f"{records:,}, which has {overlap:.0%} of b's people.",
    )
    report.define("CLK", nearlink.explain("CLK"))
    axes = nearlink.new_axes("Planted people used", "Re-identified in b's file (%)")
    rows = []
    for (name, one), marker in zip(results.items(), "os", strict=False):
        report.define(name, nearlink.explain(name))
        named = [100 * success for success in one["by_pairs"].values()]
        axes.plot(list(one["by_pairs"]), named, marker=marker, label=name)
        found = f"{one['found_rightly']} of {planted}"
        rows.append([name, found, f"{named[0]:.1f}%", f"{named[-1]:.1f}%"])
    axes.set(ylim=(-4, 104))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    caption = f"Shares are of b's people who are on the list. Guessing gets {1 / records:.2%}."
    report.table(["Preset", "Planted people found", "Named without", "Named with"], rows, caption)
    caption = "At 0 the attack is graph-matching, which can beat seeded-matching on a few pairs."
    report.figure("planted", axes, caption)
    report.caution(
        "These are lower bounds. The protocol cannot tell a planted record from a real one. "
        "Custodian a is warned that rows repeat, and b gets no sign. --dedupe removes this mark, "
        "but a subtler one was not tried, and nor was the sealed protocol."
    )
    gains = "; ".join(f"{row[3]} under {row[0]}, against {row[2]} without them" for row in rows)
    finding = f"With {planted} planted people, the linkage unit named, of b's listed ones: {gains}."
    report.write(finding, {"presets": results}, seed)
