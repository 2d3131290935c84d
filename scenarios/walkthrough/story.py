"""The run as steps: what was sent, and what each party then holds."""

import hashlib
from dataclasses import dataclass, field

from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.runner.wiretap import Crossing
from nearlink.scenarios.walkthrough.recording import Recording

PARTIES = {"a": "Clinic", LINKAGE_UNIT: "Linkage unit", "b": "Register"}
_SHOWN_BYTES = 24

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
}

# Name: (title, what happens, the kinds of message that belong to the step)
_SCRIPT: dict[str, tuple[str, str, tuple[Kind, ...]]] = {
    "start": (
        "Two lists of people",
        "A clinic and a register want to know whom they share. Neither may show a name. A third "
        "party, the linkage unit, will do the matching. All three have agreed a plan.",
        (),
    ),
    "hello": (
        "Everyone checks the plan",
        "Each custodian connects to the linkage unit. They prove who they are, and check that "
        "they have the same plan.",
        (Kind.HELLO, Kind.WELCOME),
    ),
    "offer": (
        "The custodians swap open padlocks",
        "Each sends the other a public key, which works like an open padlock: anyone can snap it "
        "shut, and only its owner can open it. It is signed, so the linkage unit, which passes it "
        "on, cannot put its own in its place.",
        (Kind.OFFER,),
    ),
    "share": (
        "Each locks up a secret for the other",
        "Each picks a random secret and locks it with the other's padlock. Both mix the two "
        "secrets into the same keys. The linkage unit carries the boxes and cannot open them.",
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
        "The linkage unit gets the shuffled CLKs, with no names and no record numbers.",
        (Kind.MANIFEST, Kind.CLKS),
    ),
    "match": (
        "The linkage unit pairs similar patterns",
        "It scores every CLK of one list against every CLK of the other, and pairs them off, best "
        "score first. It does not know whose they are.",
        (),
    ),
    "release": (
        "Every row gets a random link id",
        "Paired rows get the same id, and all other rows get one too. So a custodian cannot tell "
        "which of its people the other one has.",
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
class Item:
    label: str
    lines: list[str]
    since: str
    until: str | None = None
    """The step at which it is gone."""


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    text: str
    arrows: list[Arrow] = field(default_factory=list)
    holds: dict[str, list[Item]] = field(default_factory=dict)


def tell(run: Recording) -> list[Step]:
    items = {p: _unit_items(run) if p == LINKAGE_UNIT else _own_items(run, p) for p in PARTIES}
    steps = {name: Step(name, title, text) for name, (title, text, _) in _SCRIPT.items()}
    for crossing in run.crossings:
        steps[_step_of(crossing)].arrows.append(_arrow(crossing))
    for at, step in enumerate(steps.values()):
        for party, owned in items.items():
            step.holds[party] = [
                item
                for item in reversed(owned)
                if item.since in _ORDER[: at + 1] and item.until not in _ORDER[: at + 1]
            ]
    return list(steps.values())


def _step_of(crossing: Crossing) -> str:
    kind = crossing.message.kind
    if kind == Kind.ACK:
        return "release" if crossing.to_linkage_unit else "upload"
    return next(name for name, (_, _, kinds) in _SCRIPT.items() if kind in kinds)


def _hex(data: bytes, count: int = 6) -> str:
    return data[:count].hex() + "…" * (len(data) > count)


def _arrow(crossing: Crossing) -> Arrow:
    message = crossing.message
    fields = {"Written by": PARTIES[message.sender], "Size": f"{len(crossing.frame):,} bytes"}
    if message.kind == Kind.ACK:
        fields["Parts received so far"] = str(message.index)
    if message.body:
        fields["Contents"] = f"{_BODIES[message.kind]}: {len(message.body):,} bytes"
        fields["It begins"] = _hex(message.body, _SHOWN_BYTES)
    if message.signature:
        fields["Signature"] = _hex(message.signature, _SHOWN_BYTES)
    ends = (crossing.custodian, LINKAGE_UNIT)
    source, target = ends if crossing.to_linkage_unit else ends[::-1]
    return Arrow(source, target, message.kind.label, len(crossing.frame), fields)


def _received(run: Recording, party: str, kind: Kind) -> list[str]:
    return [
        f"from the {PARTIES[one.message.sender].lower()}: {_hex(one.message.body)}"
        for one in run.crossings
        if one.message.kind == kind
        and party == (LINKAGE_UNIT if one.to_linkage_unit else one.custodian)
    ]


def _plan(run: Recording) -> Item:
    return Item("The plan", [f"fingerprint {_hex(run.result.plan.digest)}"], "start")


def _own_items(run: Recording, party: str) -> list[Item]:
    own = run.holdings[party]
    people = sorted(zip(own.table["id"], own.names, own.table["suburb"], strict=True))
    clks = [
        f"{name}: {_hex(clk.tobytes())}" for name, clk in zip(own.names, own.filters, strict=True)
    ]
    links = [f"{name}: {run.result.link_ids[party][id_][:8]}…" for id_, name, _ in people]
    key_mark = _hex(hashlib.sha256(run.keys.master).digest())
    return [
        _plan(run),
        Item("Its own people", [f"{name}, {suburb}" for _, name, suburb in people], "start"),
        Item("The other's padlock", _received(run, party, Kind.OFFER), "offer", "encode"),
        Item("The shared keys", [f"fingerprint {key_mark}"], "share", "encode"),
        Item("A check value, correct", _received(run, party, Kind.CONFIRM), "confirm", "encode"),
        Item("Its CLKs, shuffled", clks, "encode", "match"),
        Item("A link id for everyone", links, "release"),
    ]


def _unit_items(run: Recording) -> list[Item]:
    clks = [
        Item(
            f"CLKs from the {PARTIES[party].lower()}",
            [f"row {row}: {_hex(clk.tobytes())}" for row, clk in enumerate(own.filters, 1)],
            "upload",
            "release",
        )
        for party, own in reversed(run.holdings.items())
    ]
    pairs = [f"clinic row {a + 1} with register row {b + 1}" for a, b in run.linked_rows()]
    return [
        _plan(run),
        Item("Two padlocks, and no key", _received(run, LINKAGE_UNIT, Kind.OFFER), "offer"),
        Item("Two locked boxes", _received(run, LINKAGE_UNIT, Kind.SHARE), "share"),
        Item("Two check values", _received(run, LINKAGE_UNIT, Kind.CONFIRM), "confirm"),
        *clks,
        Item("Pairs of rows", pairs, "match", "end"),
        Item("A count", [f"{len(pairs)} links"], "end"),
    ]
