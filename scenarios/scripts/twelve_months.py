"""Link the same two files every month, while people move and join. Do their link ids last?"""

from pathlib import Path

import nearlink


def run(
    out: Path, seed: int = 1, records: int = 300, months: int = 12, protocol: str = "sealed"
) -> None:
    if not 2 <= months <= 60:
        raise nearlink.InputError("--months must be from 2 to 60.")
    people = nearlink.generate(records, seed=seed)
    schema = nearlink.propose_schema(people)
    first = last = nearlink.simulate(people, schema=schema, protocol=protocol, seed=seed)
    rows = [measure(first, first, people)]
    for month in range(1, months):
        people = nearlink.next_month(people, moved=0.02, joined=0.02, seed=seed + month)
        last = nearlink.simulate(people, schema=schema, protocol=protocol, seed=seed, previous=last)
        rows.append(measure(last, first, people))

    report = nearlink.Report(out, f"{months} months")
    report.introduce(
        "A linkage is repeated every month. Does each person keep one link id, and what can the "
        "linkage unit follow from month to month?",
        f"Custodians a and b start with {records:,} generated people each, and run the {protocol} "
        "protocol. Each month 2% of households move, and a custodian may not hear of it. Each "
        "file also gains 2% of the people whom only the other had.",
    )
    report.define("Link id", "A random code for each record. Records of one person share one.")
    report.define("F1", "One figure for false and missed links together. 1 is perfect.")
    report.define("Pseudonym", "A random code for a person, which a custodian sends every month.")
    axes = nearlink.new_axes("Month", "People")
    for name, marker in (("shared", "o"), ("linked", "x")):
        axes.plot(range(1, months + 1), [row[name] for row in rows], marker=marker, label=name)
    axes.set_ylim(bottom=0)
    axes.legend(loc="lower right")
    report.figure("months", axes, "The people who are in both files, and the links that were made.")
    report.table(
        ["Month", "F1", "First month's ids kept", "First month's pseudonyms seen again"],
        [
            [month, f"{row['f1']:.3f}", f"{row['kept']:.1%}", f"{row['followed']:.1%}"]
            for month, row in enumerate(rows, 1)
        ],
        "An id changes when a link is made or undone. The ids last because the pseudonyms do, so "
        "the linkage unit can tell which rows come back, though not whose they are.",
    )
    report.write(
        f"After {months} months, {rows[-1]['kept']:.1%} of the first month's records have the same "
        f"link id, and F1 has gone from {rows[0]['f1']:.3f} to {rows[-1]['f1']:.3f}.",
        {"months": rows},
        seed,
    )


def measure(
    now: nearlink.Simulation, first: nearlink.Simulation, people: nearlink.Population
) -> dict[str, float]:
    kept = [
        now.views[name].link_ids[id_] == link_id
        for name in "ab"
        for id_, link_id in first.views[name].link_ids.items()
    ]
    return {
        "shared": len(people.truth),
        "linked": len(now.pairs),
        "f1": nearlink.evaluate(now, people).f1,
        "kept": sum(kept) / len(kept),
        "followed": len(pseudonyms(first) & pseudonyms(now)) / len(pseudonyms(first)),
    }


def pseudonyms(run: nearlink.Simulation) -> set[bytes]:
    """Those that the linkage unit received. A row's first 16 bytes are its own."""
    uploads = (message.fields for _, message in run.views["linkage-unit"].received)
    return {bytes(row[:16]) for fields in uploads for row in fields.get("pseudonyms", ())}
