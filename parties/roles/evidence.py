"""One party's account of a run, for an ethics committee. Its transcript has no personal value."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from nearlink.core.matching.summary import LinkageSummary
from nearlink.parties.roles.briefing import describe_exposure
from nearlink.parties.roles.supervision import is_supervised
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.transcript import Entry, read_transcript
from nearlink.protocol.plan import Plan
from nearlink.protocol.protocols import CLK
from nearlink.protocol.session.steps import ABORTED, DONE

_KEYS = "Key agreement", "Public keys, and secrets that only the custodians can open"
_LISTS = "Signed lists", "How many rows follow, and checksums of them"
_ORDER = "Greetings and receipts", "The plan's fingerprint, and how far each side has got"
_TROUBLE = "Complaints", "Which check failed, and whose message it was"
_CONTENTS = {
    **dict.fromkeys(("hello", "welcome", "ack", "receipt", "bye", "heartbeat"), _ORDER),
    **dict.fromkeys(("offer", "share", "confirm"), _KEYS),
    **dict.fromkeys(("manifest", "release"), _LISTS),
    **dict.fromkeys(("refusal", "abort"), _TROUBLE),
    "question": ("Requests", "Which part is wanted, and sealed parts from another custodian"),
    "answer": ("Sealed parts", "People's details under masks, and the replies to requests"),
}
_IDS = {
    "all": "A random link id for every row, matched or not",
    "matched": "A random link id for each row that matched",
    "count": "Zeros, since this run gives no link id",
}
_SHOWN_TO_CUSTODIAN = {
    "all": "Its link ids do not show which of its people are in another file.",
    "matched": "Its link ids show which of its people are in another file, and not in which.",
    "count": "It was given no link id, so it cannot tell which of its people are in another file.",
}


def report_file(folder: PartyFolder, plan: Plan) -> Path:
    return folder.summary_file(plan).with_name("report.html")


def write_evidence(
    folder: PartyFolder, plan: Plan, name: str, what: int | LinkageSummary | None
) -> None:
    """The simulator writes its parties' pages itself, which spares each from loading Jinja."""
    if is_supervised():
        return
    entries = read_transcript(folder.transcript_file(plan))
    write_whole(report_file(folder, plan), evidence_page(plan, name, entries, what), private=True)


def evidence_page(
    plan: Plan, name: str, entries: Sequence[Entry], what: int | LinkageSummary | None
) -> str:
    """`what` is how many rows a custodian had to send, or what the linkage unit found, if any."""
    from nearlink.parties.reports.page import Page

    unit, is_unit = plan.linkage_unit.name, name == plan.linkage_unit.name
    page = Page(f"What {name} sent and received")
    page.introduce(
        f"What did {name} disclose and learn in this linkage, and what did it delete?",
        [
            f"The custodians {_listed(list(plan.custodians))} each hold a file of people. The "
            f"linkage unit, {unit}, finds who is in more than one. All agreed the plan beforehand.",
            f"The files were compared on {', '.join(field.name for field in plan.schema.fields)}, "
            f"under the {'CLK' if plan.protocol == CLK else plan.protocol} protocol.",
            f"This page is made from {name}'s own log of the run, which holds no name, id or key.",
        ],
    )
    if exposure := describe_exposure(plan):
        page.caution(_flowing(exposure).replace("WARNING: this", "This"))
    for direction, party in (("sent", "To"), ("received", "From")):
        page.heading(f"What {name} {direction}")
        page.table(
            ["What", party, "Contents", "Messages", "Bytes"],
            _traffic(plan, [entry for entry in entries if entry.direction == direction]),
            "Every message was encrypted on its way. One that was sent again after a break counts "
            "each time."
            if direction == "sent"
            else "",
        )
    page.heading("What that could show")
    page.bullets(_unit_learnt(plan, what) if is_unit else _custodian_showed(plan, name, what))
    page.text(
        "This holds only if the linkage unit colludes with no custodian. Together they could "
        "identify the others' people. The protocol has had no outside review, and it does not "
        "stop a party from giving false data or false links."
    )
    page.heading(f"What {name} deleted")
    page.table(
        ["What", "No later than"],
        _deleted(plan, entries, is_unit),
        "The run's store overwrites what it deletes, but a disk may keep old blocks. A log cannot "
        "show that nobody took a copy first.",
    )
    page.heading(f"What {name} keeps")
    page.bullets(_kept(plan, is_unit))
    page.heading("The run")
    page.table(["Of the run", "Value"], _facts(plan, entries))
    return page.html(_finding(plan, name, entries))


def _finding(plan: Plan, name: str, entries: Sequence[Entry]) -> str:
    sent, received = (
        sum(entry.size for entry in entries if entry.direction == way)
        for way in ("sent", "received")
    )
    states = _entered(entries)
    end = "has not finished"
    if ABORTED in states:
        end = "was aborted"
    elif states.keys() & {DONE, "collected"}:
        end = "finished"
    peers = list(plan.custodians) if name == plan.linkage_unit.name else [plan.linkage_unit.name]
    return (
        f"The run {end}. {name} sent {sent:,} bytes and received {received:,}, and talked only to "
        f"{_listed(peers)}. No name, address, date of birth or record id was sent as plain text."
    )


def _traffic(plan: Plan, entries: Sequence[Entry]) -> list[list[str]]:
    pseudonyms = "a random pseudonym for each person" if plan.knows_people else "no id"
    upload = ("CLKs", f"Each record's details as a pattern of bits, with {pseudonyms}")
    if plan.protocol != CLK:
        upload = ("Rows", f"One for each version of a person, with no detail, and {pseudonyms}")
    contents = _CONTENTS | {"clks": upload, "rows": upload, "ids": ("Link ids", _IDS[plan.release])}
    sizes: dict[tuple[str, str, str], list[int]] = {}
    for entry in entries:
        title, words = contents[entry.type]
        sizes.setdefault((title, entry.peer or "", words), []).append(entry.size)
    rows = sorted(sizes.items(), key=lambda item: -sum(item[1]))
    return [[*what, f"{len(each):,}", f"{sum(each):,}"] for what, each in rows]


def _custodian_showed(plan: Plan, name: str, rows: object) -> list[str]:
    unit, lines = plan.linkage_unit.name, []
    if isinstance(rows, int):
        sent = _flowing(plan.terms.custodian_sends(plan.schema, rows, plan.chunk_bytes))
        sent = sent.replace("your own", f"{name}'s own")
        lines.append(f"Under the plan, {unit} gets {sent}")
    if plan.protocol != CLK:
        lines += ["This run only counts, so no row number is opened."] * (plan.release == "count")
        lines.append("The custodians learn how many rows each other sent.")
    lines += _of_pseudonyms(plan)
    lines.append(f"{name} saw no record of another custodian. {_SHOWN_TO_CUSTODIAN[plan.release]}")
    if plan.previous and plan.keeps_keys:
        lines.append(
            f"Where a person's link id differs from the last run's, {name} can tell that they "
            "have matched, or no longer do."
        )
    return lines


def _unit_learnt(plan: Plan, summary: object) -> list[str]:
    unit, lines = plan.linkage_unit.name, []
    if isinstance(summary, LinkageSummary):
        lines.append(f"{unit} saw {plan.terms.unit_saw(plan.schema, summary)}.")
    lines.append(
        f"{unit} learns how many rows each file sent, and about how many people they share."
    )
    if plan.release != "count" or plan.protocol == CLK:
        lines.append(f"{unit} learns which rows belong together, and not their ids.")
    custodians = f"Each custodian sees no record of another. {_SHOWN_TO_CUSTODIAN[plan.release]}"
    return [*lines, *_of_pseudonyms(plan), custodians]


def _of_pseudonyms(plan: Plan) -> list[str]:
    if not plan.knows_people:
        return []
    unit = plan.linkage_unit.name
    lasting = f" They last, so {unit} also sees who is new, back, changed or withdrawn."
    return [
        f"The pseudonyms show {unit} how many versions of their details a person has, and whether "
        f"the custodian joined those with doubt.{lasting if plan.previous else ''}"
    ]


def _deleted(plan: Plan, entries: Sequence[Entry], is_unit: bool) -> list[list[str]]:
    """Each thing goes no later than the commit that enters its state, or an abort."""
    things = {"collecting": ["The run's secret keys", "Its copy of what it sent"]}
    if is_unit:
        things = {"releasing": ["What the custodians sent about their people", "The run's secrets"]}
        things |= {DONE: ["Its tables of each row's link id"]} if plan.release != "count" else {}
    states = _entered(entries)
    return [
        [thing, _time(when) if (when := states.get(state) or states.get(ABORTED)) else "Not yet"]
        for state, listed in things.items()
        for thing in listed
    ]


def _kept(plan: Plan, is_unit: bool) -> list[str]:
    kept = ["This page, its log of the run, and counts that are about no one person."]
    if not is_unit:
        kept.append(f"Its own record ids{', with their link ids' * (plan.release != 'count')}.")
        kept.append("If it looked for repeated people: the doubtful pairs, with their details.")
    elif plan.release != "count":
        kept.append("For the analyst: each link's grade, and the doubtful pairs, by link id.")
    if plan.keeps_keys:
        kept.append(
            "For the next run: each pseudonym's link id, and the decisions that it was given."
            if is_unit
            else "For the next run: its ids and person numbers with their pseudonyms, short "
            "checksums of their details, its decisions, and a salted hash of each withdrawn id."
        )
    return kept


def _facts(plan: Plan, entries: Sequence[Entry]) -> list[list[str]]:
    events = [entry.type for entry in entries if entry.direction == "local"]
    return [
        ["Run", plan.run_id],
        ["Follows run", plan.previous.run_id if plan.previous else "None"],
        ["Fingerprint of the plan", plan.fingerprint],
        ["First entry in the log", _time(entries[0].time) if entries else "None"],
        ["Last entry", _time(entries[-1].time) if entries else "None"],
        ["Times started", f"{events.count('started'):,}"],
        ["Connections refused", f"{events.count('refused'):,}"],
    ]


def _entered(entries: Sequence[Entry]) -> dict[str, datetime]:
    """A kill may cost the log a state's own line, and then the next start shows that state."""
    return {entry.state: entry.time for entry in reversed(entries)}


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _flowing(text: str) -> str:
    return " ".join(text.replace("`", "").split())
