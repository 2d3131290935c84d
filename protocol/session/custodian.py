"""A custodian under any protocol: agree keys, encode, upload, and collect link ids."""

import hmac
from collections.abc import Callable, Mapping
from typing import ClassVar, TypeAlias

import numpy as np

from nearlink.core.base.arrays import Filters
from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.randomness import DeriveKey, permutation
from nearlink.core.schema.model import Schema
from nearlink.protocol.keys.agreement import KeyAgreement, confirmation
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.protocol.plan import Plan
from nearlink.protocol.session import steps
from nearlink.protocol.session.ledger import record_name, table_records
from nearlink.protocol.session.link_ids import link_id_texts
from nearlink.protocol.session.machine import SCRATCH, SEED, Job, Machine
from nearlink.protocol.session.manifest import cut
from nearlink.protocol.session.steps import ABORTED, DONE, ROUNDS, Phase
from nearlink.protocol.wire.errors import AbortError, RefusedError
from nearlink.protocol.wire.frames import Kind, Message, to_frame
from nearlink.protocol.wire.hashing import private_key
from nearlink.protocol.wire.identity import Identity
from nearlink.protocol.wire.signatures import sign

EncodeRecords: TypeAlias = Callable[[DeriveKey, bytes], Filters]
"""The shared keys and a private noise key in. Out, the rows to upload, in their order."""

Probe: TypeAlias = Callable[[Schema, DeriveKey], bytes]

ROW_MAP = "row map"
"""For each CLK as it was sent, its place among those encoded, as 32-bit big-endian numbers."""

_PROBE = "secret/probe"


class CustodianSession(Machine):
    PHASES: ClassVar[dict[str, Phase]] = steps.CUSTODIAN

    def __init__(
        self,
        plan: Plan,
        identity: Identity,
        records: Mapping[str, bytes],
        encode_records: EncodeRecords,
        probe: Probe,
        progress: Progress = silent,
    ) -> None:
        super().__init__(plan, identity, records, progress)
        self._unit = plan.linkage_unit.name
        self._encode_records = encode_records
        self._probe = probe

    @property
    def peers(self) -> list[str]:
        return [self._unit]

    @property
    def has_outcome(self) -> bool:
        return self.state in ("collected", DONE, ABORTED)

    def link_ids(self) -> list[str]:
        """One for each CLK, in the order of their encoding, or "" where none was released."""
        shuffled = self._table(Kind.IDS, self.name)
        ids = np.empty_like(shuffled)
        ids[np.frombuffer(self._read(ROW_MAP), ">u4")] = shuffled
        return link_id_texts(ids)

    def job(self) -> Job | None:
        if self.state not in ("probing", "encoding"):
            return None
        derive = self._keys().derive
        if self.state == "probing":
            return lambda: {_PROBE: self._probe(self.plan.schema, derive)}
        seed, context = self._read(SEED), self._context(Kind.MANIFEST, self.name)

        def seal_spool() -> dict[str, bytes]:
            encoded = self._encode_records(derive, private_key(seed, "noise"))
            rows = permutation(private_key(seed, "shuffle"), "rows", len(encoded))
            manifest, chunks = cut(encoded[rows], self.plan)
            kept = self._kept_for_matching(derive)
            heading = sign(self.identity, Kind.MANIFEST, context, manifest.body)
            spool = table_records(heading, Kind.CLKS, self.name, chunks)
            return {ROW_MAP: rows.astype(">u4").tobytes(), **spool, **kept}

        return seal_spool

    def _kept_for_matching(self, derive: DeriveKey) -> dict[str, bytes]:
        """Any records to keep under `SCRATCH`, when the keys are forgotten."""
        return {}

    def _after_job(self) -> None:
        if self.state == "confirming":
            self._post(Kind.CONFIRM, self._confirmations()[self.name])
        else:
            self._forget("secret/")
            self._send_if_greeted(self._unit, self._filed(Kind.MANIFEST, self.name))

    def _awaited(self) -> list[str]:
        accepts = self.PHASES[self.state].accepts
        greeted = any(conversation.greeted for conversation in self._conversations.values())
        if greeted and accepts and accepts[0] in ROUNDS:
            return self._missing(accepts[0])
        return self.peers

    def _begin(self) -> None:
        self._post(Kind.OFFER, self._agreement().offer())

    def _greet(self, peer: str) -> None:
        hello = Message(Kind.HELLO, self.name, self.plan.digest, version=self.HELLO_VERSION)
        self._effects.sends.append((peer, hello))

    def _may_write(self, peer: str, message: Message) -> bool:
        if message.kind in ROUNDS:
            return message.sender in self.plan.custodians and message.sender != self.name
        return message.sender == peer

    def _on_greeting(self, peer: str, message: Message) -> None:
        if message.kind != Kind.WELCOME:
            raise RefusedError("order")
        self._conversations[peer].greeted = True
        if self.state == "collected":
            self._send_if_greeted(peer, self._filed(Kind.RECEIPT, self.name))
        if self.has_outcome:
            return
        self._save("welcome", message.body)
        if self._read("welcome") != message.body:
            raise AbortError("conflict", peer)
        for kind in (*ROUNDS, Kind.MANIFEST):
            if self._has(record_name(kind, self.name)):
                self._send_if_greeted(peer, self._filed(kind, self.name))

    def _on_message(self, peer: str, message: Message) -> None:
        match message.kind:
            case kind if kind in ROUNDS:
                if self._file(message, message.sender) and not self._missing(kind):
                    self._end_round(kind)
            case Kind.ACK:
                self._on_acknowledgement(message.index)
            case Kind.RELEASE:
                self._on_release(message)
            case Kind.IDS:
                self._on_ids(message)
            case Kind.BYE:
                self._expect(message.kind)
                self._advance()
            case _:
                self._on_own_message(peer, message)

    def _end_round(self, kind: Kind) -> None:
        if kind == Kind.OFFER:
            t1 = self._context(Kind.SHARE, self.name)
            self._post(Kind.SHARE, self._agreement().share(t1, self._bodies(Kind.OFFER)))
        elif kind == Kind.SHARE:
            self._keys()  # Raises if a share does not open.
        else:
            for name, expected in self._confirmations().items():
                if not hmac.compare_digest(self._filed(Kind.CONFIRM, name).body, expected):
                    raise AbortError("confirmation", name)
        self._advance()

    def _on_acknowledgement(self, held: int) -> None:
        self._send_chunks(self._unit, Kind.CLKS, self.name, held)
        if self.state == "uploading" and held == self._manifest(Kind.CLKS, self.name).chunks:
            self._forget("clks/")
            self._advance()

    def _on_release(self, message: Message) -> None:
        if self._file(message, self.name):
            rows = self._manifest(Kind.CLKS, self.name).rows
            if self._manifest(Kind.IDS, self.name).rows != rows:
                raise AbortError("invalid", self._unit)
            self._forget(SCRATCH)
            self._advance()
        self._ask_for_ids(self._chunks_held(Kind.IDS, self.name))

    def _on_ids(self, message: Message) -> None:
        held = self._chunks_held(Kind.IDS, self.name)
        self._ask_for_ids(self._take_chunk(message, self.name, held))

    def _ask_for_ids(self, held: int) -> None:
        if not self._holds_table(Kind.IDS, self.name):
            self._send(self._unit, Kind.ACK, index=held)
        elif self.state == "collecting":
            self._post(Kind.RECEIPT)
            self._advance()

    def _post(self, kind: Kind, body: bytes = b"") -> None:
        message = sign(self.identity, kind, self._context(kind, self.name), body)
        self._save(record_name(kind, self.name), to_frame(message))
        self._send_if_greeted(self._unit, message)

    def _agreement(self) -> KeyAgreement:
        return KeyAgreement(self.plan, self.name, self._read(SEED))

    def _keys(self) -> KeySchedule:
        return self._agreement().keys(
            self._context(Kind.SHARE, self.name), self._bodies(Kind.SHARE)
        )

    def _confirmations(self) -> dict[str, bytes]:
        keys, t2, probe = self._keys(), self._context(Kind.CONFIRM, self.name), self._read(_PROBE)
        return {name: confirmation(keys, name, t2, probe) for name in self.plan.custodians}
