"""What does the linkage unit gain from an accomplice who adds records to one custodian's file?

The accomplice plants --planted invented people, and never sees a key. The linkage unit's list of
real people is as long as the other custodian's file, and has --overlap of its people.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

import nearlink
from nearlink.core.base.arrays import Ints
from nearlink.parties.console import progress_display
from nearlink.scenarios.attacks.graph_matching import graph_matching
from nearlink.scenarios.attacks.seeded_matching import seeded_matching
from nearlink.scenarios.audit.results import LOWER_BOUND, share
from nearlink.scenarios.people.records import records_of
from nearlink.scenarios.reports.figures import COLOURS, MARKERS
from nearlink.scenarios.reports.terms import CLK
from nearlink.scenarios.sweep.running import on_all_cores

PRESETS = ("standard", "hardened")
FEWEST_COPIES = 2
STEPS = 4


class Planter(nearlink.Behaviour):
    """Adds each person once more than the last, so that a count of equal CLKs is a name."""

    def __init__(self, people: pl.DataFrame) -> None:
        count = len(people)
        copies = people[np.repeat(np.arange(count), FEWEST_COPIES + np.arange(count))]
        self.rows = copies.with_columns(id=pl.format("planted{}", pl.int_range(pl.len())))

    def submits(self, table: pl.DataFrame) -> pl.DataFrame:
        return pl.concat([table, self.rows])


def find_planted(view: nearlink.View, planted: int) -> Ints:
    """The row of a CLK, and which planted person it is. A count that two CLKs have says nothing."""
    _, rows, copies = np.unique(view.filters, axis=0, return_index=True, return_counts=True)
    telling = (np.bincount(copies)[copies] == 1) & (copies >= FEWEST_COPIES)
    pairs: Ints = np.column_stack([rows, copies - FEWEST_COPIES])[telling]
    pairs = pairs[pairs[:, 1] < planted]
    return pairs[np.argsort(pairs[:, 1])]


def name_people(clks: dict[str, nearlink.View], listed: pl.DataFrame, pairs: Ints) -> Ints:
    """For each CLK of b, a row of the list or -1. Both files are under one key."""
    target, people = clks["b"], records_of(listed, clks["b"].schema)
    if not len(pairs):
        return graph_matching(target, nearlink.Knowledge(people))
    both = replace(target, filters=np.vstack([clks["a"].filters[pairs[:, 0]], target.filters]))
    known = np.column_stack([np.arange(len(pairs)), pairs[:, 1]])
    return seeded_matching(both, nearlink.Knowledge(people, known))[len(pairs) :]


def run(
    out: Path, seed: int = 1, records: int = 1000, planted: int = 32, overlap: float = 0.2
) -> None:
    shared = round(records * overlap) if 0 < overlap <= 1 else 0
    if not (100 <= records <= 20_000 and shared and 1 <= planted <= 200):
        raise nearlink.InputError(
            "Give 100 to 20,000 --records, 1 to 200 --planted, and an --overlap that is at most 1 "
            "and shares somebody."
        )
    people = nearlink.generate(records, seed=seed, overlap=overlap, custodians=3)
    invented = nearlink.generate(planted, seed=seed + 1).tables[0]
    jobs = {preset: partial(measure, people, invented, preset, seed) for preset in PRESETS}
    with progress_display() as progress:
        results = on_all_cores("Planting and attacking", jobs, progress)
    write_report(out, results, records, planted, overlap, seed)


def measure(
    people: nearlink.Population, invented: pl.DataFrame, preset: str, seed: int
) -> dict[str, Any]:
    real, a, b = people.tables  # Only the first has no mistakes.
    planter, planted, listed = Planter(invented), len(invented), pl.concat([invented, real])
    run = nearlink.simulate(a, b, behaviours={"a": planter}, schema=preset, seed=seed)

    clks = run.views["linkage-unit"].clks
    pairs = find_planted(clks["a"], planted)
    counts = sorted({len(pairs) * step // STEPS for step in range(STEPS + 1)})
    guesses = {count: name_people(clks, listed, pairs[:count]) for count in counts}

    # The truth is opened only now, to score her.
    on_list, _, in_b = people.truth.T
    row_on_list = dict(zip(b["id"].gather(in_b), planted + on_list, strict=True))
    true = np.array([row_on_list.get(id_, -1) for id_ in run.views["b"].uploaded])
    scored = true >= 0
    values = dict(zip(planter.rows["id"], planter.rows.drop("id").rows(), strict=True))
    behind = [values.get(run.views["a"].uploaded[row]) for row in pairs[:, 0]]
    claimed = invented.drop("id")[pairs[:, 1]].rows()
    return {
        "outcome": run.outcome,
        "noticed": [f"{view.name} {text}" for view in run.views.values() for text in view.noticed],
        "warnings": run.views["a"].warnings,
        "rows": len(planter.rows),
        "found": len(pairs),
        "found_rightly": sum(x == y for x, y in zip(behind, claimed, strict=True)),
        "scored": int(scored.sum()),
        "chance": 1 / len(real),
        "by_pairs": {n: float(np.mean((one == true)[scored])) for n, one in guesses.items()},
    }


def write_report(
    out: Path, results: dict[str, Any], records: int, planted: int, overlap: float, seed: int
) -> None:
    report, first = nearlink.Report(out, "Planted records"), results[PRESETS[0]]
    report.introduce(
        "Someone can add records to one custodian's file, and holds no key. What does that give "
        "away about the other custodian's people?",
        [
            f"Custodians a and b link {records:,} generated people each, with typos and moves. The "
            f"linkage unit has a list of {records:,}, with {overlap:.0%} of b's people on it.",
            f"Its accomplice adds {planted} invented people to a's file: the first twice, "
            f"the next three times, and so on, in {first['rows']:,} rows.",
            "The linkage unit counts equal CLKs to find them, and then attacks b's CLKs. It uses "
            "only what it was sent, and its list.",
        ],
    )
    report.define("CLK", CLK)
    report.define("Known pair", "A CLK whose person the attacker knows.")
    report.define(
        "Re-identified",
        f"Given the right name. Shares are of the {first['scored']:,} people in b's file who are "
        f"on the list. Guessing gets {share(first['chance'])}.",
    )
    ends = {name: list(one["by_pairs"].values()) for name, one in results.items()}
    report.table(
        ["Preset", "Planted people found", "Re-identified without them", "With them"],
        [
            [name, f"{one['found_rightly']} of {planted}", *map(share, (end[0], end[-1]))]
            for (name, one), end in zip(results.items(), ends.values(), strict=True)
        ],
        "The last two columns differ by what the planting gave. Without known pairs the attack is "
        "graph-matching, which needs none, and with them seeded-matching.",
    )
    report.figure(
        "planted",
        chart(results),
        "Where a line rises, the planted people are what gave the others away. At 0 the attack is "
        "graph-matching, which can do better than a handful of pairs.",
    )
    report.heading("What would stop it")
    report.bullets(
        [
            "The protocol cannot: it has no way to tell a planted record from a real one.",
            "Someone at custodian a could, by reading its warning that rows repeat. Custodian b, "
            "whose people are exposed, gets no sign.",
            "--dedupe at custodian a sends equal rows as one CLK, which removes this mark. It does "
            "not remove the records, and a subtler mark was not tried.",
            "A custodian that is itself the accomplice need plant nothing, since it has the keys.",
            "The sealed protocol shows no CLK, but assumes that nobody helps the linkage unit. It "
            "was not tried here.",
        ]
    )
    report.caution(
        f"{LOWER_BOUND} Real people could be planted too. They would link under any preset, and "
        "so show whether each is in b's file. That is not counted here."
    )
    gains = "; ".join(
        f"{share(end[-1])} under {name}, against {share(end[0])} without them"
        for name, end in ends.items()
    )
    noticed = "A party" if any(one["noticed"] for one in results.values()) else "No party"
    report.write(
        f"With {planted} planted people, the linkage unit re-identified this share of b's listed "
        f"people: {gains}. "
        f"{noticed} objected to any message.",
        {"presets": results},
        seed,
    )


def chart(results: dict[str, Any]) -> Axes:
    axes = nearlink.new_axes("Planted people used as known pairs", "Re-identified in b's file (%)")
    for (name, one), colour, marker in zip(results.items(), COLOURS, MARKERS, strict=False):
        percents = [100 * success for success in one["by_pairs"].values()]
        axes.plot(list(one["by_pairs"]), percents, color=colour, marker=marker, label=name)
        axes.set_xticks(list(one["by_pairs"]))
    axes.set(ylim=(-4, 104))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return axes
