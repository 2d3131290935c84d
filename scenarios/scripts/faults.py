"""Break a run with one fault, and see who notices and what follows."""

from pathlib import Path

from nearlink.core.errors import InputError
from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.reports.terms import CLK
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.network import Fault, FaultName, Network
from nearlink.scenarios.simulator.schedules import collected_ids, violations, was_aborted
from nearlink.scenarios.simulator.timeline import (
    PARTIES,
    in_words,
    kind_of,
    sequence_diagram,
    story,
)

_USUAL_TARGETS: dict[FaultName, Kind] = {
    "drop": Kind.SHARE,
    "delay": Kind.CONFIRM,
    "duplicate": Kind.CLKS,
    "reorder": Kind.CLKS,
    "tamper": Kind.SHARE,
    "crash": Kind.CLKS,
    "cut": Kind.IDS,
    "swap-keys": Kind.OFFER,
}
_MESSAGES = {kind.label: kind for kind in Kind if kind < Kind.REFUSAL}
_RECORDS = 12
_TERMS = {
    "hello, welcome": "The parties greet each other, and check that they hold the same plan.",
    "offer, share, confirm": "The custodians agree their keys: a signed public key, a secret "
    "that is locked with it, and a check that the keys are equal. The linkage unit passes them on.",
    "manifest, clks": "A custodian announces its CLKs, and sends them in numbered parts.",
    "release, ids": "The linkage unit announces and sends the link ids, which say who is who.",
    "ack, receipt, bye": "How many parts have arrived; a signature for the ids; the end.",
    "refusal, abort": "A party drops one connection, or stops the whole run.",
}


def run(out: Path, seed: int = 1, fault: str = "swap-keys", message: str | None = None) -> None:
    """`fault` is drop, delay, duplicate, reorder, tamper, crash, cut or swap-keys.

    `message` is the kind that it strikes, such as offer, share, confirm, clks or ids.
    """
    chosen = _choose(fault, message)
    cast = Cast(records=_RECORDS, seed=seed, chunk_bytes=1024)
    fault_free = collected_ids(Network(cast, seed=seed).run())
    network = Network(cast, [chosen], seed).run()
    if not network.struck:
        raise InputError(
            f"No {chosen.message.label} message had another behind it to swap with. "
            "Try --message clks."
        )
    broken = violations(network, fault_free)

    report = Report(out, f"One fault: {fault}")
    report.introduce(
        "When one message of a run goes wrong, who notices, and are the links still right?",
        f"Two custodians, a and b, each hold {_RECORDS} invented people, and turn each into a "
        "CLK. A third party, the linkage unit, matches those. They run "
        "nearlink's real protocol on a network in memory, once cleanly and once with the fault. "
        "Encryption (TLS) is left out, so that every fault reaches the protocol: on a real "
        "network, only a party could alter or reorder messages.",
    )
    report.define("CLK", CLK)
    report.heading("Who noticed, and what followed")
    report.table(
        ["Step", "Where", "What happened"],
        [(step, PARTIES[party], text) for step, party, text in story(network)],
        "Find the fault, and read down to see who reacts. In each step one thing happens, such as "
        "a message arriving. Routine ones are left out.",
    )
    report.heading("Every message")
    for term, meaning in _TERMS.items():
        report.define(term, meaning)
    report.figure(
        "timeline",
        sequence_diagram(network, ""),
        "Time runs down, and each arrow is drawn at the step when it arrives. Find the fault's "
        "cross, and read down from it. Thick arrows carry CLKs or link ids.",
        alt="The messages between the three parties, in order. The table above tells the same "
        f"story. {_outcome(network, fault_free)}",
    )
    report.heading("The other faults")
    others = {
        name: Network(cast, [Fault(name, kind)], seed).run()
        for name, kind in _USUAL_TARGETS.items()
        if name != fault
    }
    report.table(
        ["Fault", "What went wrong", "Outcome"],
        [[name, _blow(other), _outcome(other, fault_free)] for name, other in others.items()],
        "Each should end in the same links or in an abort, and never in other links. --fault NAME "
        "draws any of them.",
    )
    result = {
        "fault": fault,
        "message": chosen.message.label,
        "aborted": was_aborted(network),
        "noticed_by": _noticed_by(network),
        "clk_chunks_sent": _clk_chunks_sent(network),
        "violations": broken,
        "timeline": [dict(zip(("step", "party", "event"), r, strict=True)) for r in story(network)],
    }
    report.write(
        f"What went wrong: {_blow(network)}. {_outcome(network, fault_free)}", result, seed
    )


def _choose(fault: str, message: str | None) -> Fault:
    name = next((name for name in _USUAL_TARGETS if name == fault), None)
    if name is None:
        raise InputError(f"There is no fault {fault!r}. Choose from {', '.join(_USUAL_TARGETS)}.")
    allowed = ["offer"] if name == "swap-keys" else list(_MESSAGES)
    if message is not None and message not in allowed:
        raise InputError(f"{name} cannot strike {message!r}. Choose from {', '.join(allowed)}.")
    return Fault(name, _MESSAGES[message] if message else _USUAL_TARGETS[name])


def _blow(network: Network) -> str:
    blows = (in_words(event.text) for event in network.events if event.type == "fault")
    return next(blows, "nothing, as no message could be struck")


def _noticed_by(network: Network) -> list[str]:
    noticed = (event for event in network.events if kind_of(network, event) == "noticed")
    return list(dict.fromkeys(event.party for event in noticed))


def _clk_chunks_sent(network: Network) -> int:
    sent = (event.message for event in network.events if event.type == "sent")
    return sum(message.kind == Kind.CLKS for message in sent if message)


def _outcome(network: Network, fault_free: dict[str, list[str]]) -> str:
    if broken := violations(network, fault_free):
        return f"The protocol failed: {'; '.join(broken)}."
    if was_aborted(network):
        finder = next(m.failure.by for m in network.machines.values() if m.failure)
        sent = "after CLKs were sent" if _clk_chunks_sent(network) else "before any CLK was sent"
        who = "The linkage unit" if finder == LINKAGE_UNIT else f"Custodian {finder}"
        return f"{who} noticed, and the run was aborted {sent}."
    return "The run ended with the same links as without the fault."
