"""The run as steps: what was sent, and what each party then holds."""

from dataclasses import dataclass, field

from nearlink.core.encoding.encoder import encode
from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.evaluation.in_process import seeded_key
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.runner.wiretap import Crossing
from nearlink.scenarios.walkthrough.recording import (
    THRESHOLD,
    Holding,
    Recording,
    all_scores,
    shown,
)

PARTIES = {"a": "Clinic", LINKAGE_UNIT: "Linkage unit", "b": "Register"}
_SHOWN_BYTES = 12

_BODIES = {
    Kind.HELLO: "The fingerprint of the plan",
    Kind.WELCOME: "A random number that marks this run",
    Kind.OFFER: "A public key (ML-KEM-768 and X25519)",
    Kind.SHARE: "A secret, sealed for the other custodian",
    Kind.CONFIRM: "A check value that only the right keys give",
    Kind.MANIFEST: "The number of CLKs, their length and a checksum",
    Kind.CLKS: "The shuffled CLKs",
    Kind.RELEASE: "The number of link ids, and a checksum",
    Kind.IDS: "One link id for each CLK",
    Kind.ACK: "How many parts have arrived",
    Kind.RECEIPT: "A signature for the link ids",
    Kind.BYE: "The end of the run",
}

# Name: (title, what happens, the kinds of message that belong to the step)
_SCRIPT: dict[str, tuple[str, str, tuple[Kind, ...]]] = {
    "start": (
        "Two lists of people",
        "The clinic and the register are the custodians: each keeps a list, and may not show a "
        "name. A third party, the linkage unit, will do the matching. All three have agreed a "
        "plan, which names the parties and the fields to compare.",
        (),
    ),
    "hello": (
        "Everyone checks the plan",
        "Each custodian connects to the linkage unit. They prove who they are, and compare the "
        "plan's fingerprint, a short summary of its bytes.",
        (Kind.HELLO, Kind.WELCOME),
    ),
    "offer": (
        "The custodians swap open padlocks",
        "Each sends the other a public key, which works like an open padlock: anyone can snap it "
        "shut, and only its owner can open it. Each signs its own, and the linkage unit passes "
        "them on.",
        (Kind.OFFER,),
    ),
    "share": (
        "Each locks up a secret for the other",
        "Each picks a random secret and locks it with the other's padlock. The linkage unit "
        "carries the two boxes. The keys for this run are a mix of both secrets.",
        (Kind.SHARE,),
    ),
    "confirm": (
        "They check that their keys agree",
        "Each sends a value that only someone with the same keys could work out. Nothing about "
        "any person leaves until both values are right.",
        (Kind.CONFIRM,),
    ),
    "encode": (
        "Each person becomes a row of bits",
        "At home, each custodian uses the keys to turn every record into a pattern of bits, called "
        "a CLK. Similar records give similar patterns. It shuffles them and deletes the keys.",
        (),
    ),
    "upload": (
        "Only the patterns are sent",
        "The linkage unit gets the shuffled CLKs, with no names and no record numbers. Each is "
        "shown here by its first bits, four to a hexadecimal digit.",
        (Kind.MANIFEST, Kind.CLKS),
    ),
    "match": (
        "The linkage unit pairs similar patterns",
        "The linkage unit scores each clinic CLK against each register CLK: 1 if equal, near 0 for "
        f"strangers. It pairs them off, best first, down to the plan's threshold of {THRESHOLD}.",
        (),
    ),
    "release": (
        "Every row gets a random link id",
        "The linkage unit gives paired rows the same id, and every other row one of its own. So a "
        "custodian cannot tell which of its people the other has.",
        (Kind.RELEASE, Kind.IDS),
    ),
    "end": (
        "An analyst can join the two lists",
        "The custodians sign for their ids. Each can now give an analyst its data with link ids in "
        "place of names. Rows with the same id are taken for one person.",
        (Kind.RECEIPT, Kind.BYE),
    ),
}
_ORDER = list(_SCRIPT)


@dataclass(frozen=True)
class Arrow:
    source: str
    target: str
    kind: str
    size: int
    fields: dict[str, str]


@dataclass(frozen=True)
class Line:
    text: str
    about: str = ""
    """The id of the record that it comes from, which its holder may not know."""


@dataclass(frozen=True)
class Item:
    label: str
    lines: list[Line]
    since: str
    until: str | None = None
    """The step at which it is gone."""
    why_gone: str = ""


@dataclass(frozen=True)
class Question:
    text: str
    choices: tuple[str, ...]
    answer: str
    """One of the choices."""
    why: str


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    text: str
    arrows: list[Arrow] = field(default_factory=list)
    holds: dict[str, list[Item]] = field(default_factory=dict)
    deletes: dict[str, list[str]] = field(default_factory=dict)
    question: Question | None = None


def tell(run: Recording) -> list[Step]:
    items = {p: _unit_items(run) if p == LINKAGE_UNIT else _own_items(run, p) for p in PARTIES}
    asked = questions(run)
    steps = {
        name: Step(name, title, text, question=asked.get(name))
        for name, (title, text, _) in _SCRIPT.items()
    }
    for crossing in run.crossings:
        steps[_step_of(crossing)].arrows.append(_arrow(crossing))
    for at, step in enumerate(steps.values()):
        for party, owned in items.items():
            step.holds[party] = [
                item
                for item in reversed(owned)
                if item.since in _ORDER[: at + 1] and item.until not in _ORDER[: at + 1]
            ]
            gone = (item.why_gone for item in owned if item.until == step.name)
            step.deletes[party] = list(dict.fromkeys(gone))
    return list(steps.values())


def _step_of(crossing: Crossing) -> str:
    kind = crossing.message.kind
    if kind == Kind.ACK:
        return "release" if crossing.to_linkage_unit else "upload"
    return next(name for name, (_, _, kinds) in _SCRIPT.items() if kind in kinds)


def short_hex(data: bytes, count: int = 4) -> str:
    return data[:count].hex() + "…" * (len(data) > count)


def _arrow(crossing: Crossing) -> Arrow:
    message = crossing.message
    fields = {"It is": _BODIES[message.kind], "Written by": PARTIES[message.sender]}
    if message.kind == Kind.ACK:
        fields["Parts received"] = str(message.index)
    if message.body:
        fields["Contents"] = f"{len(message.body):,} bytes: {short_hex(message.body, _SHOWN_BYTES)}"
    if message.signature:
        fields["Signature"] = short_hex(message.signature, _SHOWN_BYTES)
    ends = (crossing.custodian, LINKAGE_UNIT)
    source, target = ends if crossing.to_linkage_unit else ends[::-1]
    return Arrow(source, target, message.kind.label, len(crossing.frame), fields)


def _received(run: Recording, party: str, kind: Kind) -> list[Line]:
    return [
        Line(f"from the {PARTIES[one.message.sender].lower()}, {len(one.message.body):,} bytes")
        for one in run.crossings
        if one.message.kind == kind
        and party == (LINKAGE_UNIT if one.to_linkage_unit else one.custodian)
    ]


def _plan(run: Recording) -> Item:
    return Item("The plan", [Line(f"fingerprint {short_hex(run.result.plan.digest)}")], "start")


def _uploaded(own: Holding, named: bool) -> list[Line]:
    rows = sorted(zip(own.sent_as.tolist(), own.table["id"], own.names, own.filters, strict=True))
    return [
        Line(f"row {row}: {short_hex(clk.tobytes())}" + f" {name}" * named, id_)
        for row, id_, name, clk in rows
    ]


def _own_items(run: Recording, party: str) -> list[Item]:
    own = run.holdings[party]
    people = list(zip(own.table["id"], own.names, own.table["suburb"], strict=True))
    homes = [Line(f"{name}, {suburb}".rstrip(", "), id_) for id_, name, suburb in people]
    links = [
        Line(f"{name}: {run.result.link_ids[party][id_][:8]}…", id_) for id_, name, _ in people
    ]
    keys = [Line("a mix of its own secret and the other's")]
    spent = ("encode", "the keys and what they were made from, so that nobody can steal them")
    delivered = ("match", "its CLKs, now that they have arrived")
    return [
        _plan(run),
        Item("Its own people", homes, "start"),
        Item("The other's padlock", _received(run, party, Kind.OFFER), "offer", *spent),
        Item("The shared keys", keys, "share", *spent),
        Item("A check value, correct", _received(run, party, Kind.CONFIRM), "confirm", *spent),
        Item("Its CLKs, shuffled", _uploaded(own, named=True), "encode", *delivered),
        Item("A link id for everyone", links, "release"),
    ]


def _unit_items(run: Recording) -> list[Item]:
    matched = ("release", "all the CLKs: matching is over, and they are personal data")
    clks = [
        Item(f"CLKs from the {PARTIES[p].lower()}", _uploaded(own, named=False), "upload", *matched)
        for p, own in reversed(run.holdings.items())
    ]
    a, b = run.holdings.values()
    pairs = [
        Line(
            f"clinic row {a.sent_as[row]}, register row {b.sent_as[column]}: "
            + shown(run.scores[row, column]),
            a.table["id"][row],
        )
        for row, column in sorted(run.linked_rows(), key=lambda pair: -run.scores[pair])
    ]
    ids = [
        Line(f"{PARTIES[party].lower()} row {row}: {run.result.link_ids[party][id_][:8]}…", id_)
        for party, own in run.holdings.items()
        for row, id_ in sorted(zip(own.sent_as.tolist(), own.table["id"], strict=True))
    ]
    signed_for = ("end", "the pairs and their link ids, now that both custodians have signed")
    return [
        _plan(run),
        Item("Two padlocks, and no key", _received(run, LINKAGE_UNIT, Kind.OFFER), "offer"),
        Item("Two locked boxes", _received(run, LINKAGE_UNIT, Kind.SHARE), "share"),
        Item("Two check values", _received(run, LINKAGE_UNIT, Kind.CONFIRM), "confirm"),
        *clks,
        Item(f"Pairs that reach {THRESHOLD}", pairs, "match", *signed_for),
        Item("The link ids that it made", ids, "release", *signed_for),
        Item("A count", [Line(f"links: {len(pairs)}")], "end"),
    ]


def questions(run: Recording) -> dict[str, Question]:
    """By the name of the step."""
    return {
        "hello": Question(
            "Suppose that the register changes one digit in its copy of the plan. The run",
            ("goes on", "stops here", "makes bad links"),
            "stops here",
            "Any change gives another fingerprint, and nothing has been sent about anyone yet.",
        ),
        "offer": Question(
            "You are the linkage unit, and pass on a padlock of your own instead. You get",
            ("the secret", "nothing", "caught"),
            "caught",
            "The signature fits only the true padlock, and you cannot forge it. We try this later, "
            "when the linkage unit cheats.",
        ),
        "share": Question(
            "The linkage unit has seen both padlocks and both boxes. Who can work out the keys?",
            ("all three", "both custodians", "the clinic"),
            "both custodians",
            "Each knows its own secret, and opens one box. A padlock shuts a box, but opens none.",
        ),
        "confirm": Question(
            "With no check and different keys, two equal records would look",
            ("equal", "fairly alike", "unrelated"),
            "unrelated",
            f"We tried it. They scored {_under_other_keys(run)} on average, where equals score 1 "
            "and strangers about 0. Every link would be lost, and nobody would know why.",
        ),
    }


def _under_other_keys(run: Recording) -> str:
    clinic = run.holdings["a"]
    again = encode(clinic.records, run.schema, lambda *labels: seeded_key(run.seed, str(labels)))
    return shown(all_scores(clinic.filters, again, run.schema).diagonal().mean())
