"""What every role's state machine shares: states, conversations and failures.

Each call returns `Effects`. The driver must commit their saves and forgets, all or none, before
it sends anything. A machine built on the same records carries on from there, and says the same
again to anyone who asks.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, TypeAlias

import msgspec

from nearlink.core.base.progress import Progress
from nearlink.protocol.plan import Plan
from nearlink.protocol.session.ledger import Effects, Ledger, Task, record_name
from nearlink.protocol.session.steps import ABORTED, DONE, NEW, Phase
from nearlink.protocol.wire.errors import AbortError, Complaint, Reason, RefusedError
from nearlink.protocol.wire.frames import Kind, Message, to_frame
from nearlink.protocol.wire.hashing import VERSION
from nearlink.protocol.wire.identity import Identity
from nearlink.protocol.wire.signatures import verify

SEED = "secret/seed"
"""The record of a party's private randomness. The driver saves it before the first start."""

SCRATCH = "scratch/"
"""Starts the name of a record that a protocol needs only until the links are made."""

WINDOW = 4
"""Chunks that may be sent and not yet acknowledged."""

Job: TypeAlias = Callable[[], dict[str, bytes]]
"""Slow work that may run in another thread. It returns records for `Machine.finish`."""


@dataclass
class Conversation:
    """What is known of one connection. It is lost with it."""

    greeted: bool = False
    heard: set[Kind] = field(default_factory=set)
    next_chunk: int = 0


class Machine(Ledger):
    PHASES: ClassVar[dict[str, Phase]]
    """In order. `DONE` and `ABORTED` have no row, and any phase may lead to `ABORTED`."""
    HELLO_VERSION: ClassVar[int] = VERSION

    def __init__(
        self, plan: Plan, identity: Identity, records: Mapping[str, bytes], progress: Progress
    ) -> None:
        super().__init__(plan, records)
        self._progress = progress
        self.identity = identity
        self.name = identity.name
        self._conversations: dict[str, Conversation] = {}
        reached = [s for s in (*self.PHASES, DONE, ABORTED) if f"state/{s}" in records]
        self.state = reached[-1] if reached else NEW

    @property
    def peers(self) -> list[str]:
        """The parties that this one talks to directly."""
        raise NotImplementedError

    @property
    def failure(self) -> Complaint | None:
        if self.state != ABORTED:
            return None
        return msgspec.json.decode(self._read("failure"), type=Complaint)

    @property
    def has_outcome(self) -> bool:
        """Nothing that happens now can change this party's result."""
        return self.state in (DONE, ABORTED)

    @property
    def settled(self) -> bool:
        """There is an outcome, and nobody is left to tell."""
        return self.has_outcome and not self.waiting_for()

    def waiting_for(self) -> list[str]:
        if self.state == ABORTED:
            return [peer for peer in self.peers if not self._has(f"told/{peer}")]
        return [] if self.state == DONE else self._awaited()

    def has_reached(self, state: str) -> bool:
        return self._has(f"state/{state}")

    def start(self) -> Effects:
        with self._step() as effects:
            if self.state == NEW:
                self._begin()
                self._advance()
        return effects

    def connected(self, peer: str) -> Effects:
        """`peer` has proved who it is. Any earlier connection of its is gone."""
        with self._step() as effects:
            self._conversations[peer] = Conversation()
            self._greet(peer)
        return effects

    def disconnected(self, peer: str) -> None:
        self._conversations.pop(peer, None)

    def receive(self, peer: str, message: Message) -> Effects:
        with self._step() as effects:
            try:
                self._dispatch(peer, message)
            except RefusedError as error:
                self._refuse(peer, error.reason)
            except AbortError as error:
                self._fail(peer, error)
        return effects

    def refuse(self, peer: str, reason: Reason) -> Effects:
        """`peer` sent something that is not a frame."""
        with self._step() as effects:
            self._refuse(peer, reason)
        return effects

    def job(self) -> Job | None:
        """The work that this state waits for, if any."""
        return None

    def finish(self, results: dict[str, bytes]) -> Effects:
        with self._step() as effects:
            if self.state != ABORTED:
                self._finish(results)
        return effects

    def completed(self, task: Task, result: object) -> Effects:
        with self._step() as effects:
            if self.state != ABORTED:
                effects.moved_data = True
                try:
                    task.then(result)
                except AbortError as error:
                    self._fail(error.about, error)
        return effects

    # Each role supplies these.

    def _awaited(self) -> list[str]:
        raise NotImplementedError

    def _begin(self) -> None:
        raise NotImplementedError

    def _greet(self, peer: str) -> None:
        """Open a conversation, if this role speaks first."""

    def _on_greeting(self, peer: str, message: Message) -> None:
        raise NotImplementedError

    def _on_message(self, peer: str, message: Message) -> None:
        raise NotImplementedError

    def _on_own_message(self, peer: str, message: Message) -> None:
        """A kind that the session does not know, and the protocol may."""
        raise RefusedError("order")

    def _after_job(self) -> None:
        raise NotImplementedError

    def _may_write(self, peer: str, message: Message) -> bool:
        return message.sender == peer

    # Connections and failures.

    def _dispatch(self, peer: str, message: Message) -> None:
        conversation = self._conversations[peer]
        if not self._may_write(peer, message):
            raise RefusedError("impostor")
        if message.kind == Kind.REFUSAL:
            self._hang_up(peer, self._complaint(message))
        elif not conversation.greeted:
            self._on_greeting(peer, message)
            conversation.greeted = True
            if self.state == ABORTED:
                self._send(peer, Kind.ABORT, self._read("failure"))
        elif message.kind == Kind.ABORT:
            complaint = self._complaint(message)
            self._save(f"told/{peer}")
            self._send(peer, Kind.BYE)
            if not self.has_outcome:
                self._abort(complaint)
        elif self.state != ABORTED:
            self._on_message(peer, message)
        elif message.kind == Kind.BYE:
            self._save(f"told/{peer}")

    def _complaint(self, message: Message) -> Complaint:
        try:
            complaint = msgspec.json.decode(message.body, type=Complaint)
        except (msgspec.DecodeError, ValueError, RecursionError):
            raise RefusedError("malformed") from None
        if not {complaint.by, complaint.about} <= self.plan.parties.keys():
            raise RefusedError("malformed")
        return complaint

    def _refuse(self, peer: str, reason: Reason) -> None:
        complaint = Complaint(reason, self.name, peer)
        self._send(peer, Kind.REFUSAL, msgspec.json.encode(complaint))
        self._hang_up(peer, complaint)

    def _hang_up(self, peer: str, complaint: Complaint) -> None:
        self._effects.hang_ups.append((peer, complaint))
        self.disconnected(peer)

    def _fail(self, peer: str, error: AbortError) -> None:
        if self.has_outcome:
            self._refuse(peer, error.reason)
        else:
            self._abort(Complaint(error.reason, self.name, error.about))

    def _abort(self, complaint: Complaint) -> None:
        self._save("failure", msgspec.json.encode(complaint))
        self._forget("secret/", "clks/", "ids/", SCRATCH)
        self._enter(ABORTED)
        for peer in self.waiting_for():
            self._send_if_greeted(peer, Message(Kind.ABORT, self.name, self._read("failure")))

    def _send(self, peer: str, kind: Kind, body: bytes = b"", index: int = 0) -> None:
        self._effects.sends.append((peer, Message(kind, self.name, body, index)))

    def _send_if_greeted(self, peer: str, message: Message) -> None:
        if peer in self._conversations and self._conversations[peer].greeted:
            self._effects.sends.append((peer, message))

    # States.

    def _finish(self, results: dict[str, bytes]) -> None:
        for name, value in results.items():
            self._save(name, value)
        self._advance()
        self._after_job()

    def _advance(self) -> None:
        self._enter(self.PHASES[self.state].then)

    def _enter(self, state: str) -> None:
        self.state = state
        self._save(f"state/{state}")
        self._effects.entered.append(state)

    def _expect(self, kind: Kind) -> None:
        if self.state not in self.PHASES or kind not in self.PHASES[self.state].accepts:
            raise RefusedError("order")

    # Signed messages and tables, as they arrive and leave.

    def _file(self, message: Message, custodian: str) -> bool:
        """Check a signed message and keep it. False if it is a repeat."""
        name = record_name(message.kind, custodian)
        if self._has(name) and self._read(name) == to_frame(message):
            return False
        if not self._has(name):
            self._expect(message.kind)
        verify(self.plan.parties[message.sender], message, self._context(message.kind, custodian))
        if self._has(name):
            raise AbortError("conflict", message.sender)
        self._save(name, to_frame(message))
        return True

    def _take_chunk(self, message: Message, custodian: str, held: int) -> int:
        """Keep the chunk if it is the next one, and return how many are then held."""
        manifest = self._manifest(message.kind, custodian)
        if message.index > held or message.index >= manifest.chunks:
            raise RefusedError("order")
        if not manifest.describes(message.index, message.body):
            raise AbortError("digest", message.sender)
        if message.index < held:
            return held
        self._expect(message.kind)
        self._save(record_name(message.kind, custodian, held), message.body)
        return held + 1

    def _send_chunks(self, peer: str, kind: Kind, custodian: str, acknowledged: int) -> None:
        total = self._manifest(kind, custodian).chunks
        if acknowledged > total:
            raise RefusedError("order")
        conversation = self._conversations[peer]
        conversation.next_chunk = max(conversation.next_chunk, acknowledged)
        while (index := conversation.next_chunk) < min(total, acknowledged + WINDOW):
            if not self._has(record_name(kind, custodian, index)):
                raise AbortError("lost", peer)
            self._send(peer, kind, self._read(record_name(kind, custodian, index)), index)
            conversation.next_chunk += 1
            self._effects.moved_data = True
