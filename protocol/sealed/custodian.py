"""The custodian of the sealed protocol. It keeps its CLKs, and answers questions under masks."""

import hashlib
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from nearlink.core.base.arrays import Filters
from nearlink.core.base.randomness import DeriveKey
from nearlink.core.sealed.masks import Masks
from nearlink.protocol.sealed.answers import Answerer, Holding, UnfitQuestionError
from nearlink.protocol.sealed.questions import Couple, Topic, pack, places_bytes, places_in, unpack
from nearlink.protocol.sealed.terms import ERRANDS_AT_ONCE, MOST_PAIRS
from nearlink.protocol.session.custodian import CustodianSession
from nearlink.protocol.session.ledger import Task
from nearlink.protocol.session.machine import SCRATCH, Phase
from nearlink.protocol.session.persons import persons_of
from nearlink.protocol.wire.errors import AbortError, RefusedError
from nearlink.protocol.wire.frames import Kind, Message

_KEY, _FILTERS, _PERSONS = (f"{SCRATCH}{name}" for name in ("key", "clks", "persons"))
# A linkage unit that has crashed asks afresh while its earlier questions are still in hand.
_MOST_IN_HAND = 8 * ERRANDS_AT_ONCE


class Custodian(CustodianSession):
    PHASES: ClassVar[dict[str, Phase]] = CustodianSession.PHASES | {
        "waiting": Phase((Kind.RELEASE, Kind.QUESTION), "collecting")
    }

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._answerers: dict[Couple, Answerer] = {}
        self._in_hand: set[Topic] = set()

    def _upload_of(self, filters: Filters, derive: DeriveKey) -> tuple[Filters, dict[str, bytes]]:
        """No part of a CLK is uploaded: the table's length says how many there are."""
        kept = {_KEY: derive("sealed"), _FILTERS: filters.tobytes()}
        return np.zeros((len(filters), 1), np.uint8), kept

    @cached_property
    def _holding(self) -> Holding:
        filters = np.frombuffer(self._read(_FILTERS), np.uint8).copy()
        person = places_in(self._read(_PERSONS)) if self._has(_PERSONS) else None
        return Holding(filters.reshape(-1, self.plan.schema.row_bytes), self.plan.schema, person)

    def _after_job(self) -> None:
        if self.state == "uploading" and self.plan.knows_people:
            endings = self._table(Kind.CLKS, self.name, slice(1, None))
            self._save(_PERSONS, places_bytes(persons_of(endings)))
        super()._after_job()

    def _on_own_message(self, peer: str, message: Message) -> None:
        self._expect(message.kind)
        topic, payload = unpack(message.body)
        try:
            answer = self._answerer(topic.couple).answer(topic, payload)
        except UnfitQuestionError:
            raise AbortError("invalid", peer) from None
        if answer.once:
            self._pin(f"{topic.couple.a}-{topic.couple.b}/{answer.once}", payload)
        if len(self._in_hand) >= _MOST_IN_HAND:
            raise RefusedError("order")
        if topic not in self._in_hand:
            self._in_hand.add(topic)
            task = Task(lambda: pack(topic, answer.work()), partial(self._reply, topic))
            self._effects.tasks.append(task)

    def _answerer(self, couple: Couple) -> Answerer:
        if couple not in self._answerers:
            side = list(self.plan.custodians).index(self.name)
            rows = {couple.a: couple.a_rows, couple.b: couple.b_rows}
            if (
                len(rows) < 2
                or couple != Couple.of(rows)
                or max(rows) >= len(self.plan.custodians)
                or rows.get(side) != self._holding.rows
                or couple.b_rows > self.plan.max_records
                or couple.a_rows * couple.b_rows > MOST_PAIRS
            ):
                raise UnfitQuestionError
            # Other row counts would mean other masks, and so a second set of openings.
            self._pin(f"with/{sum(rows) - side}", repr(tuple(couple)).encode())
            shared, tile_pairs = Masks(self._read(_KEY)), self.plan.chunk_bytes
            self._answerers[couple] = Answerer(self._holding, side, couple, shared, tile_pairs)
        return self._answerers[couple]

    def _pin(self, name: str, value: bytes) -> None:
        """Stored before anything is answered, so that a crash cannot be used to ask again."""
        name, digest = f"{SCRATCH}asked/{name}", hashlib.sha256(value).digest()
        self._save(name, digest)
        if self._read(name) != digest:
            raise AbortError("conflict", self._unit)

    def _reply(self, topic: Topic, body: bytes) -> None:
        self._in_hand.remove(topic)
        if self.state == "waiting":
            self._send_if_greeted(self._unit, Message(Kind.ANSWER, self.name, body))
            if done := self._answerers[topic.couple].tiles_done(topic):
                self._progress("Comparing", *done)
