"""A custodian leaves for good, at each point of a run in turn. What is lost, and what has leaked?

--before is the message at which the drawn run is left. --protocol is clk or sealed.
"""

from pathlib import Path

import nearlink

POINTS = {
    "offer": "Before the keys are agreed",
    "manifest": "With the keys, before it sends a record",
    "receipt": "With its link ids, before it signs for them",
}


def run(out: Path, seed: int = 1, protocol: str = "clk", before: str = "manifest") -> None:
    people = nearlink.generate(100, seed=seed)

    def simulate(behaviour: nearlink.Behaviour) -> nearlink.Simulation:
        return nearlink.simulate(people, behaviours={"b": behaviour}, protocol=protocol, seed=seed)

    points = POINTS | {before: POINTS.get(before, f"Before its {before} message")}
    runs = {words: simulate(nearlink.Leaves(label)) for label, words in points.items()}
    drawn = runs[points[before]]
    if drawn.story.filter(type="fault").is_empty():
        raise nearlink.InputError(f"Custodian b sends no {before} message. Try --before confirm.")
    runs["It only crashes, and is started again"] = simulate(nearlink.Crashes(before))

    report = nearlink.Report(out, "A custodian drops out")
    report.introduce(
        "Custodian b leaves half way. Do the others get links, and what has been given away?",
        f"Custodians a and b hold 100 generated people each, and run the {protocol} protocol.",
    )
    report.define("CLK", nearlink.explain("CLK"))
    report.define("Link id", "A random code for each record. Records of one person share one.")
    report.table(
        ["When b leaves", "The run is", "Links", "b has the keys", "The linkage unit can reach"],
        [
            [
                words,
                one.outcome,
                len(one.pairs),
                "Yes" if "keys" in one.reach("b") else "No",
                "; ".join(one.reach("linkage-unit")) or "Nothing",
            ]
            for words, one in runs.items()
        ],
        "A stalled run waits, and carries on if b comes back. “Names” means that the linkage unit "
        "holds what an attack with a public list needs.",
    )
    caption = "The others can only wait. Routine steps are left out."
    report.table(["Step", "Where", "What happened"], drawn.story.drop("type").rows(), caption)
    caption = "Time runs down. The cross is where b leaves, and the diamonds where others notice."
    report.figure("timeline", drawn.sequence_chart(), caption, alt=caption)

    reach = drawn.reach("linkage-unit")
    report.write(
        f"When b leaves before its {before} message, the run is {drawn.outcome}, with "
        f"{len(drawn.pairs)} links. The linkage unit can reach: {'; '.join(reach) or 'nothing'}.",
        {"runs": {k: {"outcome": v.outcome, "links": len(v.pairs)} for k, v in runs.items()}},
        seed,
    )
