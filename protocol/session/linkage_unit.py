"""A linkage unit under any protocol: relay the key rounds, take uploads, release link ids."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, ClassVar, TypeAlias

import msgspec
import numpy as np

from nearlink.core.base.arrays import Filters, Ints
from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.workers import Threads, Workers
from nearlink.core.matching.known import Known
from nearlink.core.matching.summary import LinkageSummary
from nearlink.protocol.plan import LINK_ID_BYTES, Plan
from nearlink.protocol.session import steps
from nearlink.protocol.session.judgements import pack_judgements
from nearlink.protocol.session.ledger import record_name, table_records
from nearlink.protocol.session.link_ids import assign_link_ids, pack_grades
from nearlink.protocol.session.machine import SCRATCH, SEED, Machine
from nearlink.protocol.session.manifest import cut
from nearlink.protocol.session.persons import REMEMBERED_BYTES, keep_link_ids
from nearlink.protocol.session.roster import History, Roster
from nearlink.protocol.session.steps import DONE, ROUNDS, Phase
from nearlink.protocol.wire.errors import AbortError, RefusedError
from nearlink.protocol.wire.frames import Kind, Message
from nearlink.protocol.wire.hashing import private_key
from nearlink.protocol.wire.identity import Identity
from nearlink.protocol.wire.signatures import sign

if TYPE_CHECKING:
    from nearlink.core.matching.link import Linkage

OpenWorkers: TypeAlias = Callable[[], AbstractContextManager[Workers]]

EARLIER, REMEMBERED = "secret/earlier/", "remembered/"
"""Then a custodian's name: its link ids from the previous run, and those for the next."""
EARLIER_HISTORY, HISTORY = "secret/history", "history"
GRADES, CHANGES, JUDGEMENTS, OVERRULED = "grades", "changes", "judgements", "overruled"
REVIEWED, EXPLAIN = "reviewed", "explain"
"""`link` starts the store with these, to have the near misses, and every link's evidence."""


def _every_core() -> AbstractContextManager[Workers]:
    return nullcontext(Threads())


def _lasting_ids(
    plan: Plan, key: bytes, linkage: "Linkage", roster: Roster, explain: bool
) -> tuple[list[Filters], dict[str, bytes]]:
    """Each custodian's link ids, one a row, and the records for the analyst and the next run."""
    groups, persons = linkage.groups, roster.persons
    fresh = assign_link_ids(key, list(map(len, roster.pseudonyms)), groups, plan.release)
    lasting = keep_link_ids(fresh, roster.endings, persons, roster.remembered)
    ids = dict(zip(plan.custodians, lasting.ids, strict=True))
    released = {name: int(own.any(axis=1).sum()) for name, own in ids.items()}
    sure = linkage.sure & ~roster.holds_doubtful_join(groups)
    records = {
        GRADES: pack_grades(lasting.ids, groups, sure, linkage.scores),
        CHANGES: lasting.changes.tobytes(),
        JUDGEMENTS: pack_judgements(lasting.ids, linkage.judged, every=explain),
        HISTORY: msgspec.msgpack.encode(History(roster.lasting_decisions(), released)),
        OVERRULED: str(roster.overruled).encode(),
    }
    for name, remembered in zip(plan.custodians, lasting.remembered, strict=True):
        records[REMEMBERED + name] = remembered.tobytes()
    return [own[labels] for own, labels in zip(lasting.ids, persons, strict=True)], records


class LinkageUnitSession(Machine):
    PHASES: ClassVar[dict[str, Phase]] = steps.LINKAGE_UNIT

    def __init__(
        self,
        plan: Plan,
        identity: Identity,
        records: Mapping[str, bytes],
        open_workers: OpenWorkers = _every_core,
        progress: Progress = silent,
    ) -> None:
        super().__init__(plan, identity, records, progress)
        self._open_workers = open_workers
        self._people: Roster | None = None

    @property
    def peers(self) -> list[str]:
        return list(self.plan.custodians)

    def summary(self) -> LinkageSummary:
        return msgspec.json.decode(self._read("summary"), type=LinkageSummary)

    def _row_counts(self) -> list[int]:
        return [self._manifest(Kind.CLKS, name).rows for name in self.peers]

    def _uploaded(self, name: str) -> Filters:
        """The protocol's own part of a custodian's table."""
        return self._table(Kind.CLKS, name, slice(self.plan.terms.row_bytes(self.plan.schema)))

    def _endings(self) -> list[Filters]:
        columns = slice(self.plan.terms.row_bytes(self.plan.schema), None)
        return [self._table(Kind.CLKS, name, columns) for name in self.peers]

    def _roster(self) -> Roster | None:
        """None if each row stands alone. Once made, it is fit for another thread."""
        if self.plan.knows_people and self._people is None:
            history = History()
            if self._has(EARLIER_HISTORY):
                history = msgspec.msgpack.decode(self._read(EARLIER_HISTORY), type=History)
            earlier = [self._earlier(name) for name in self.peers]
            self._people = Roster(self.peers, self._endings(), earlier, history)
        return self._people

    def _persons(self) -> list[Ints] | None:
        """For each custodian, each row's person, counted from 0."""
        return roster.persons if (roster := self._roster()) else None

    def _known(self) -> Known | None:
        """The decisions and earlier links. After `_releaser`, another thread may ask."""
        roster = self._roster()
        # A sealed count cannot tell which pairs those are, and would count them twice.
        return roster.known() if roster and self.plan.release != "count" else None

    def _earlier(self, name: str) -> Filters:
        packed = self._read(EARLIER + name) if self._has(EARLIER + name) else b""
        return np.frombuffer(packed, np.uint8).reshape(-1, REMEMBERED_BYTES)

    def _releaser(self) -> Callable[["Linkage"], dict[str, bytes]]:
        """A function, fit for another thread, from the links to the records that end `matching`."""
        plan, counts = self.plan, self._row_counts()
        contexts = {name: self._context(Kind.RELEASE, name) for name in self.peers}
        # A seeded run must not draw again the ids that it drew last time.
        label = f"link ids after {plan.previous.run_id}" if plan.previous else "link ids"
        key = private_key(self._read(SEED), label)
        roster, explain = self._roster(), self._has(EXPLAIN)

        def release(linkage: "Linkage") -> dict[str, bytes]:
            results = {"summary": msgspec.json.encode(linkage.summary)}
            if plan.release == "count":
                tables = [np.zeros((count, LINK_ID_BYTES), np.uint8) for count in counts]
            elif roster:
                tables, kept = _lasting_ids(plan, key, linkage, roster, explain)
                results |= kept
            else:
                tables = assign_link_ids(key, counts, linkage.groups, plan.release)
                results[GRADES] = pack_grades(tables, linkage.groups, linkage.sure, linkage.scores)
            for (name, context), table in zip(contexts.items(), tables, strict=True):
                manifest, chunks = cut(table, plan)
                heading = sign(self.identity, Kind.RELEASE, context, manifest.body)
                results |= table_records(heading, Kind.IDS, name, chunks)
            return results

        return release

    def _after_job(self) -> None:
        self._people = None
        self._forget("secret/", "clks/", SCRATCH)
        for peer in self._listeners(Kind.MANIFEST):
            self._send_if_greeted(peer, self._filed(Kind.RELEASE, peer))

    def _awaited(self) -> list[str]:
        if self.state == "receiving":
            silent = self._missing(Kind.MANIFEST)
            return [p for p in self.peers if p in silent or not self._holds_table(Kind.CLKS, p)]
        return [name for kind in self.PHASES[self.state].accepts for name in self._missing(kind)]

    def _begin(self) -> None:
        # Lets a custodian notice that it is talking to a linkage unit that has started afresh.
        self._save("welcome", private_key(self._read(SEED), "welcome"))

    def _on_greeting(self, peer: str, message: Message) -> None:
        if message.kind != Kind.HELLO:
            raise RefusedError("order")
        if message.body != self.plan.digest:
            raise RefusedError("plan")
        if message.version != self.HELLO_VERSION:
            raise RefusedError("version")
        self._send(peer, Kind.WELCOME, self._read("welcome"))

    def _on_message(self, peer: str, message: Message) -> None:
        match message.kind:
            case kind if kind in ROUNDS:
                self._relay(peer, message)
            case Kind.MANIFEST:
                self._file(message, peer)
                self._send(peer, Kind.ACK, index=self._clk_chunks_taken(peer))
                if self.has_reached("releasing"):
                    self._send_if_greeted(peer, self._filed(Kind.RELEASE, peer))
            case Kind.CLKS:
                held = self._take_chunk(message, peer, self._clk_chunks_taken(peer))
                self._send(peer, Kind.ACK, index=held)
            case Kind.ACK:
                self._send_chunks(peer, Kind.IDS, peer, message.index)
            case Kind.RECEIPT:
                self._file(message, peer)
                self._send(peer, Kind.BYE)
            case _:
                self._on_own_message(peer, message)
        self._conversations[peer].heard.add(message.kind)
        if self.state not in ("matching", DONE) and not self._awaited():
            self._advance()
            if self.state == DONE:
                self._forget("ids/")

    def _relay(self, peer: str, message: Message) -> None:
        """A custodian hears a round's messages once it has sent its own, so none comes early."""
        if self._file(message, peer):
            for listener in self._listeners(message.kind):
                self._send_if_greeted(listener, message)
        for other in self.peers:
            if other != peer and self._has(record_name(message.kind, other)):
                self._send_if_greeted(peer, self._filed(message.kind, other))

    def _listeners(self, kind: Kind) -> list[str]:
        return [peer for peer, talk in self._conversations.items() if kind in talk.heard]

    def _clk_chunks_taken(self, peer: str) -> int:
        if self.has_reached("releasing"):
            return self._manifest(Kind.CLKS, peer).chunks
        return self._chunks_held(Kind.CLKS, peer)

    def _fail(self, peer: str, error: AbortError) -> None:
        # One custodian's mishap must not cost the others ids that are ready.
        if self.state == "releasing":
            self._refuse(peer, error.reason)
        else:
            super()._fail(peer, error)
