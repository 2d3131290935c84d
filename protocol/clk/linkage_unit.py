"""The linkage unit's state machine: a write-once mailbox, then a matcher of CLKs."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, TypeAlias

import msgspec

from nearlink.core.base.arrays import Filters, Ints
from nearlink.core.linkage.summary import LinkageSummary
from nearlink.protocol.plan import Plan
from nearlink.protocol.session.ledger import record_name, table_records
from nearlink.protocol.session.link_ids import assign_link_ids
from nearlink.protocol.session.machine import DONE, NEW, ROUNDS, SEED, Job, Machine, Phase
from nearlink.protocol.session.manifest import cut
from nearlink.protocol.wire.errors import AbortError, RefusedError
from nearlink.protocol.wire.frames import Kind, Message
from nearlink.protocol.wire.hashing import private_key
from nearlink.protocol.wire.identity import Identity
from nearlink.protocol.wire.signatures import sign

LinkFilters: TypeAlias = Callable[[Sequence[Filters]], tuple[Ints, LinkageSummary]]
"""Each custodian's CLKs in; out, a row of positions for each group, with -1 for none."""


class LinkageUnit(Machine):
    PHASES: ClassVar[dict[str, Phase]] = {
        NEW: Phase((), "relaying offers"),
        "relaying offers": Phase((Kind.OFFER,), "relaying shares"),
        "relaying shares": Phase((Kind.SHARE,), "relaying confirmations"),
        "relaying confirmations": Phase((Kind.CONFIRM,), "receiving"),
        "receiving": Phase((Kind.MANIFEST, Kind.CLKS), "matching"),
        "matching": Phase((), "releasing"),
        "releasing": Phase((Kind.RECEIPT,), DONE),
    }

    def __init__(
        self, plan: Plan, identity: Identity, records: Mapping[str, bytes], link: LinkFilters
    ) -> None:
        super().__init__(plan, identity, records)
        self._link = link

    @property
    def peers(self) -> list[str]:
        return list(self.plan.custodians)

    def summary(self) -> LinkageSummary:
        return msgspec.json.decode(self._read("summary"), type=LinkageSummary)

    def job(self) -> Job | None:
        if self.state != "matching":
            return None
        filters = [self._table(Kind.CLKS, name) for name in self.peers]
        contexts = {name: self._context(Kind.RELEASE, name) for name in self.peers}
        key = private_key(self._read(SEED), "link ids")

        def match() -> dict[str, bytes]:
            groups, summary = self._link(filters)
            results = {"summary": msgspec.json.encode(summary)}
            tables = assign_link_ids(key, list(map(len, filters)), groups, self.plan.release)
            for (name, context), table in zip(contexts.items(), tables, strict=True):
                manifest, chunks = cut(table, self.plan)
                heading = sign(self.identity, Kind.RELEASE, context, manifest.body)
                results |= table_records(heading, Kind.IDS, name, chunks)
            return results

        return match

    def _after_job(self) -> None:
        self._forget("secret/", "clks/")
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
                raise RefusedError("order")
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
