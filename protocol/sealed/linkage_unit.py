"""The linkage unit of the sealed protocol: it runs the script of `enquiry.py` over the session.

After a crash the script starts again, and passes over the errands whose results were stored.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

from nearlink.core.errors import InputError
from nearlink.core.sealed.masks import Masks
from nearlink.protocol.sealed.conclusion import conclude
from nearlink.protocol.sealed.enquiry import enquire
from nearlink.protocol.sealed.questions import Topic, pack, unpack
from nearlink.protocol.sealed.script import Ask, BadAnswerError, Errand, Script, Stage, computed
from nearlink.protocol.sealed.terms import ERRANDS_AT_ONCE
from nearlink.protocol.session.ledger import Task
from nearlink.protocol.session.linkage_unit import LinkageUnitSession
from nearlink.protocol.session.machine import SCRATCH, SEED, Phase
from nearlink.protocol.wire.errors import AbortError, RefusedError
from nearlink.protocol.wire.frames import Kind, Message
from nearlink.protocol.wire.hashing import private_key


@dataclass(repr=False)
class _Running:
    index: int
    errand: Errand
    results: list[Any] = field(default_factory=list)
    awaited: int = 0


class LinkageUnit(LinkageUnitSession):
    PHASES: ClassVar[dict[str, Phase]] = LinkageUnitSession.PHASES | {
        "matching": Phase((Kind.ANSWER,), "releasing")
    }

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._script: Script[dict[str, bytes]] | None = None
        self._stage: Stage | None = None
        self._results: dict[int, Any] = {}
        self._begun = 0
        self._asked: dict[tuple[str, Topic], tuple[Ask, _Running, int]] = {}

    def _awaited(self) -> list[str]:
        if self.state != "matching":
            return super()._awaited()
        return sorted({peer for peer, _ in self._asked}) or self.peers

    def _on_message(self, peer: str, message: Message) -> None:
        is_back = message.kind == Kind.MANIFEST and peer not in self._listeners(Kind.MANIFEST)
        super()._on_message(peer, message)
        if self.state == "matching" and self._script is None:
            self._begin_script()
        elif self.state == "matching" and is_back:
            for (asked, _), (ask, _, _) in self._asked.items():
                if asked == peer:
                    self._put(ask)

    def _on_own_message(self, peer: str, message: Message) -> None:
        if message.kind != Kind.ANSWER or not self.has_reached("matching"):
            raise RefusedError("order")
        topic, answer = unpack(message.body)
        if waiting := self._asked.pop((peer, topic), None):  # Else it is a repeat.
            ask, running, slot = waiting
            if ask.answer_bytes not in (None, len(answer)):
                raise AbortError("invalid", peer)
            self._effects.moved_data = True
            self._deliver(running, slot, answer)

    def _begin_script(self) -> None:
        plan, rows, release = self.plan, self._row_counts(), self._releaser()
        persons = self._persons()
        secret = Masks(private_key(self._read(SEED), "sealed"))
        try:
            plan.terms.cost(plan.schema, rows)
        except InputError:
            raise AbortError("size", self.name) from None

        def script() -> Script[dict[str, bytes]]:
            opened = yield from enquire(rows, plan.schema, plan.scoring, secret, plan.chunk_bytes)
            work = partial(conclude, opened, plan.schema, plan.scoring, persons)
            return (yield from computed("Matching", lambda: release(work())))

        self._script = script()
        self._stage = next(self._script)
        self._go_on()

    def _go_on(self) -> None:
        """Start errands up to the limit, and the next stage when all of this one's are done."""
        assert self._script
        while stage := self._stage:
            while self._begun < min(stage.count, len(self._results) + ERRANDS_AT_ONCE):
                index, self._begun = self._begun, self._begun + 1
                if stage.kept_as and self._has(name := f"{SCRATCH}{stage.kept_as}/{index}"):
                    self._results[index] = self._read(name)
                else:
                    self._resume(_Running(index, stage.errand(index)), None)
            if stage.count > 1:
                self._progress(stage.title, len(self._results), stage.count)
            if len(self._results) < stage.count:
                return
            results = [self._results[index] for index in range(stage.count)]
            self._stage, self._results, self._begun = None, {}, 0
            try:
                self._stage = self._script.send(results)
            except StopIteration as end:
                self._finish(end.value)

    def _resume(self, running: _Running, results: Any) -> None:
        assert self._stage
        try:
            actions = running.errand.send(results)
        except StopIteration as end:
            self._results[running.index] = end.value
            if self._stage.kept_as:
                self._save(f"{SCRATCH}{self._stage.kept_as}/{running.index}", end.value)
            return
        except BadAnswerError as error:
            raise AbortError("invalid", self.peers[error.custodian]) from None
        running.results, running.awaited = [None] * len(actions), len(actions)
        for slot, action in enumerate(actions):
            if isinstance(action, Ask):
                self._asked[self.peers[action.custodian], action.topic] = (action, running, slot)
                self._put(action)
            else:
                self._effects.tasks.append(Task(action, partial(self._deliver, running, slot)))

    def _deliver(self, running: _Running, slot: int, result: Any) -> None:
        running.results[slot] = result
        running.awaited -= 1
        if not running.awaited:
            self._resume(running, running.results)
            self._go_on()

    def _put(self, ask: Ask) -> None:
        """One who is away is asked when it has come back and sent its manifest again."""
        if (peer := self.peers[ask.custodian]) in self._listeners(Kind.MANIFEST):
            self._send(peer, Kind.QUESTION, pack(ask.topic, ask.payload))
