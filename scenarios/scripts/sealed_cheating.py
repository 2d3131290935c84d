"""What does a linkage unit gain if it breaks the rules of the sealed protocol?"""

from pathlib import Path

import nearlink

CASES = {
    "Follows the protocol": ("opened-pairs", "nothing"),
    "Cheats by fishing": ("fishing", "nothing"),
    "Fishes with no budget": ("fishing", "budget"),
}


def run(out: Path, seed: int = 1, records: int = 3000, known: int = 1000, months: int = 1) -> None:
    if not (100 <= records <= 5000 and known >= 1):
        raise nearlink.InputError("Give 100 to 5,000 --records, and 1 or more --known.")
    known = min(known, records // 2)
    found = {
        case: nearlink.sweep(
            "standard",
            protocol="sealed",
            attacks=attack,
            records=records,
            seeds=[seed],
            given={"pairs": known, "months": months, "without": guard},
            quality=False,
        ).table.row(0, named=True)
        for case, (attack, guard) in CASES.items()
    }
    honest, cheating, control = (f"{one['success']:.2%}" for one in found.values())

    report = nearlink.Report(out, "Cheating under the sealed protocol")
    report.introduce(
        "The custodians cannot see which pairs the linkage unit opens. What if it abuses that?",
        f"Two files of {records:,} generated people share half of them, and are linked "
        f"{'once' if months == 1 else f'every month for {months} months'}. The linkage unit has an "
        f"exact list of them all, and knows who is behind {known:,} rows of the first file. The "
        "custodians are honest, and run the protocol's own code.",
    )
    report.define("Custodian", "The holder of one file, who shows nobody a name.")
    report.define("Linkage unit", "The third party, which finds the pairs of rows that match.")
    report.define(
        "Open",
        "To learn which two rows an anonymous pair is. An opened non-match shows two people who "
        "are alike, so whoever knows one of them can often name the other.",
    )
    report.define(
        "Decoy",
        "An invented non-match. Once a request has held more than its budget of decoys, the rest "
        "of it stays shut.",
    )
    report.define("Fishing", nearlink.explain("fishing"))
    axes = nearlink.new_axes("Re-identified (%)", "", height=2.2)
    bars = axes.barh(list(found), [100 * one["success"] for one in found.values()])
    axes.bar_label(bars, [honest, cheating, control], padding=3)
    axes.set(xlim=(0, 115), xticks=[0, 50, 100], ylim=(len(found) - 0.5, -0.5))
    report.figure("named", axes, "The last bar shows that the attack works.")
    report.table(
        ["The linkage unit", "Re-identified", "Guessing"],
        [[case, f"{one['success']:.2%}", f"{one['chance']:.2%}"] for case, one in found.items()],
        "The second row against the first is the gain from cheating, and the third is what the "
        "budget prevents. Shares are of the people whom it did not know, in the file where it "
        "named more.",
    )
    report.caution(
        "These are lower bounds. Each run has a budget of its own, so a cheat gains more with "
        "every run. Nothing here stops it from returning wrong links."
    )
    report.write(
        f"By cheating, the linkage unit re-identified {cheating} of people, against {honest} by "
        f"following the protocol. Without the budget of decoys it re-identified {control}.",
        {"named": {case: one["success"] for case, one in found.items()}},
        seed,
    )
