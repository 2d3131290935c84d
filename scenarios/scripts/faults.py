"""Break a run with one fault, and see who notices and what follows.

--fault is drop, delay, duplicate, reorder, tamper, crash, cut or swap-keys. --message is the kind
that it strikes, such as offer, share, confirm, clks or ids.
"""

from pathlib import Path

import nearlink

USUAL_TARGETS = {
    "drop": "share",
    "delay": "confirm",
    "duplicate": "clks",
    "reorder": "clks",
    "tamper": "share",
    "crash": "clks",
    "cut": "ids",
    "swap-keys": "offer",
}
RECORDS = 12
TERMS = {
    "hello, welcome": "The parties greet each other, and check that they hold the same plan.",
    "offer, share, confirm": "The custodians agree their keys: a signed public key, a secret "
    "that is locked with it, and a check that the keys are equal. The linkage unit passes them on.",
    "manifest, clks": "A custodian announces its CLKs, and sends them in numbered parts.",
    "release, ids": "The linkage unit announces and sends the link ids, which say who is who.",
    "ack, receipt, bye": "How many parts have arrived; a signature for the ids; the end.",
    "refusal, abort": "A party drops one connection, or stops the whole run.",
}


def run(out: Path, seed: int = 1, fault: str = "swap-keys", message: str | None = None) -> None:
    chosen = nearlink.Fault(fault, message or USUAL_TARGETS.get(fault, ""))
    people = nearlink.generate(RECORDS, seed=seed)

    def simulate(*faults: nearlink.Fault) -> nearlink.Simulation:
        return nearlink.simulate(people, faults=faults, threshold=0.5, chunk_bytes=1024, seed=seed)

    clean, broken = simulate(), simulate(chosen)
    if broken.story.filter(type="fault").is_empty():
        raise nearlink.InputError("No such message could be struck. Try --message clks.")
    others = {n: simulate(nearlink.Fault(n, on)) for n, on in USUAL_TARGETS.items() if n != fault}

    report = nearlink.Report(out, f"One fault: {fault}")
    report.introduce(
        "When one message of a run goes wrong, who notices, and are the links still right?",
        f"Two custodians, a and b, each hold {RECORDS} invented people, and turn each into a CLK. "
        "A third party, the linkage unit, matches those. They run nearlink's real protocol on a "
        "network in memory, once cleanly and once with the fault. Encryption (TLS) is left out: on "
        "a real network, only a party could alter or reorder messages.",
    )
    report.define("CLK", nearlink.explain("CLK"))
    report.heading("Who noticed, and what followed")
    caption = "Find the fault, and read down to see who reacts. Routine steps are left out."
    report.table(["Step", "Where", "What happened"], broken.story.drop("type").rows(), caption)
    report.heading("Every message")
    for term, meaning in TERMS.items():
        report.define(term, meaning)
    report.figure(
        "timeline",
        broken.sequence_chart(),
        "Time runs down, and each arrow is drawn when it arrives. Find the fault's cross, and read "
        "down from it. Thick arrows carry CLKs or link ids.",
        alt=f"The messages in order, as the table above tells them. {outcome(broken, clean)}",
    )
    report.heading("The other faults")
    report.table(
        ["Fault", "What went wrong", "Outcome"],
        [[name, blow(other), outcome(other, clean)] for name, other in others.items()],
        "Each should end in the same links or in an abort. --fault NAME draws any of them.",
    )
    result = {
        "fault": fault,
        "aborted": broken.outcome == "aborted",
        "noticed_by": noticed_by(broken),
        "clk_chunks_sent": chunks_sent(broken),
        "timeline": broken.story.to_dicts(),
    }
    report.write(f"What went wrong: {blow(broken)}. {outcome(broken, clean)}", result, seed)


def blow(run: nearlink.Simulation) -> str:
    return next(iter(run.story.filter(type="fault")["event"]), "nothing")


def noticed_by(run: nearlink.Simulation) -> list[str]:
    return run.story.filter(type="noticed")["party"].unique(maintain_order=True).to_list()


def chunks_sent(run: nearlink.Simulation) -> int:
    return sum(message.label == "clks" for view in run.views.values() for _, message in view.sent)


def outcome(run: nearlink.Simulation, clean: nearlink.Simulation) -> str:
    if run.outcome == "aborted":
        sent = "after CLKs were sent" if chunks_sent(run) else "before any CLK was sent"
        return f"The run was aborted {sent}. Noticed by: {', '.join(noticed_by(run))}."
    if run.outcome == "done" and run.pairs.equals(clean.pairs):
        return "The run ended with the same links as without the fault."
    return f"The protocol failed: the run is {run.outcome}, with {len(run.pairs)} links."
