"""What do the linkage unit and a custodian learn if they pool what they have?"""

from pathlib import Path

import nearlink

COALITIONS = (("a",), ("linkage-unit",), ("linkage-unit", "a"))
ATTACKS = {
    "link-ids": "Looks for custodian a's link ids among custodian b's.",
} | {name: nearlink.explain(name) for name in ("known-key", "shared-keys", "graph-matching")}


def run(out: Path, seed: int = 1, records: int = 300) -> None:
    people = nearlink.generate(records, seed=seed)
    runs = {name: nearlink.simulate(people, protocol=name, seed=seed) for name in ("clk", "sealed")}
    named = {
        (protocol, " with ".join(seats)): {
            name: one.attack(name, by=seats, on="b").success for name in ATTACKS
        }
        for protocol, one in runs.items()
        for seats in COALITIONS
    }

    report = nearlink.Report(out, "Collusion")
    report.introduce(
        "Both protocols assume that no two parties work together. What if they do?",
        f"Custodians a and b link {records:,} generated people each, half of them shared. Everyone "
        "follows the steps. Afterwards the linkage unit and custodian a pool all that they saw, "
        "and try to name b's people. They have an exact list of them, in no order.",
    )
    report.define("CLK", nearlink.explain("CLK"))
    for name, words in ATTACKS.items():
        report.define(name, words)
    report.table(
        ["Protocol", "Attacker", *ATTACKS],
        [[*case, *map(percent, found.values())] for case, found in named.items()],
        "The share of b's people who were named: for link-ids, of those who are in a's file too. "
        "A dash means that the attacker holds too little for the attack, or that b's file is too "
        "small for it.",
    )
    for protocol, one in runs.items():
        caption = f"Under the {protocol} protocol. Each arrow leads to what can be worked out."
        alt = f"Together they reach: {'; '.join(one.reach(*COALITIONS[-1]))}."
        report.figure(protocol, one.knowledge_chart(*COALITIONS[-1]), caption, alt)

    together = [named[protocol, "linkage-unit with a"]["link-ids"] for protocol in runs]
    report.write(
        f"From the link ids alone, together they name {percent(together[0])} of the people in both "
        f"files under the CLK protocol, and {percent(together[1])} under the sealed one. No "
        "protocol here stops that, so the parties must be independent.",
        {"named": {", ".join(case): found for case, found in named.items()}},
        seed,
    )


def percent(share: float | None) -> str:
    return "\u2013" if share is None else f"{share:.0%}"
