"""What does someone who listens to the network learn, with TLS and without it?"""

from pathlib import Path

import nearlink

SEATS = {"eavesdropper": "With TLS", "wiretap": "Without TLS"}
ATTACKS = ("file-size", "graph-matching")


def run(out: Path, seed: int = 1, records: int = 300) -> None:
    people = nearlink.generate(records, seed=seed)
    runs = {name: nearlink.simulate(people, protocol=name, seed=seed) for name in ("clk", "sealed")}
    results = {
        (protocol, seat): [one.attack(name, by=seat, on="a") for name in ATTACKS]
        for protocol, one in runs.items()
        for seat in SEATS
    }

    report = nearlink.Report(out, "An eavesdropper")
    report.introduce(
        "What does someone who listens to the network learn?",
        f"Custodians a and b link {records:,} generated people each, under each protocol. The "
        "eavesdropper sees the size and order of every message. To show what TLS is for, a "
        "wiretap reads them too. Both have a list of a's people, and no key.",
    )
    report.define("TLS", "The encryption of each connection, which nearlink always uses.")
    report.define("CLK", nearlink.explain("CLK"))
    report.define("graph-matching", nearlink.explain("graph-matching"))
    report.table(
        ["Protocol", "Listener", "Size of a's file", "Named by graph-matching"],
        [[name, SEATS[seat], *cells(*tried)] for (name, seat), tried in results.items()],
        "Each attack got only what that listener had of the run's real messages.",
    )
    axes = nearlink.new_axes("Step of the run", "Size of the message (bytes)")
    traffic = runs["clk"].view("eavesdropper").traffic
    for words, marker, own in (
        ("From a", "^", [one for one in traffic if one.source == "a"]),
        ("To a", "v", [one for one in traffic if one.target == "a"]),
    ):
        axes.plot([one.step for one in own], [one.size for one in own], marker, label=words)
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    caption = "All that the eavesdropper sees of custodian a, under the CLK protocol. The largest "
    report.figure("traffic", axes, caption + "message each way grows with the number of rows.")
    caption = "Without TLS, the CLK protocol gives a listener all that the linkage unit has."
    report.figure("wiretap", runs["clk"].knowledge_chart("wiretap"), caption, alt=caption)

    reach = {f"{protocol}, {seat}": runs[protocol].reach(seat) for protocol, seat in results}
    named = results["clk", "wiretap"][1]
    without = f"name {named.success:.0%} of a's people" if named.tried else "read the CLKs"
    report.write(
        f"With TLS, a listener learns: {', '.join(reach['clk, eavesdropper'])}. Without it, under "
        f"the CLK protocol, it could {without}.",
        {"reach": reach, "named_without_tls": named.success},
        seed,
    )


def cells(size: nearlink.AttackResult, names: nearlink.AttackResult) -> list[str]:
    counted = "Counted exactly" if size.success == 1 else size.words
    return [counted, f"{names.success:.0%}" if names.tried else names.words]
