"""The linkage unit of the sealed protocol: it runs an enquiry for each couple over the session.

It stores no envelope. After a crash the enquiries start again, and get the same answers.
"""

from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, ClassVar, NamedTuple

import msgspec
import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.core.matching.judged import NEAR_MISSES
from nearlink.core.matching.link import Linkage, link_candidates
from nearlink.core.matching.summary import Opening
from nearlink.core.model.posterior import Posterior
from nearlink.core.sealed.evidence import OPEN_FROM, REVIEW_FROM, Evidence
from nearlink.core.sealed.keystream import Keystream
from nearlink.core.sealed.layout import Layout
from nearlink.protocol.sealed.questions import KEPT, Bytes, Couple, Topic, pack, unpack
from nearlink.protocol.sealed.steps import Enquiry, Opened, Pending, Value
from nearlink.protocol.sealed.terms import is_news
from nearlink.protocol.session.ledger import Task
from nearlink.protocol.session.linkage_unit import REVIEWED, LinkageUnitSession
from nearlink.protocol.session.machine import SEED
from nearlink.protocol.session.steps import Phase
from nearlink.protocol.wire.errors import AbortError, RefusedError
from nearlink.protocol.wire.frames import SEALED_VERSION, Kind, Message
from nearlink.protocol.wire.hashing import private_key


class _Asked(NamedTuple):
    body: bytes
    lengths: tuple[int, ...]
    answer: Pending[Bytes]


class LinkageUnit(LinkageUnitSession):
    PHASES: ClassVar[dict[str, Phase]] = LinkageUnitSession.PHASES | {
        "matching": Phase((Kind.ANSWER,), "releasing")
    }
    HELLO_VERSION = SEALED_VERSION
    ENQUIRY: ClassVar[type[Enquiry]] = Enquiry

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._script: Coroutine[None, None, dict[str, bytes]] | None = None
        self._asked: dict[tuple[str, Topic], _Asked] = {}
        self._connections = dict.fromkeys(self.peers, 0)

    # What an enquiry calls.

    def ask(self, name: str, topic: Topic, payload: Bytes, *lengths: int) -> Pending[Bytes]:
        """One who is away is asked when it has come back and sent its manifest again."""
        self._asked[name, topic] = asked = _Asked(pack(topic, payload), lengths, Pending())
        if name in self._listeners(Kind.MANIFEST):
            self._send(name, Kind.QUESTION, asked.body)
        return asked.answer

    def compute(self, work: Callable[[], Value]) -> Pending[Value]:
        pending: Pending[Value] = Pending()
        self._effects.tasks.append(Task(work, partial(self._deliver, pending)))
        return pending

    def settle(self, name: str, value: bytes) -> bytes:
        self._save(KEPT + name, value)
        return self._read(KEPT + name)

    def connections_of(self, name: str) -> int:
        return self._connections[name]

    def report(self, step: str, done: int, total: int) -> None:
        if is_news(done, total):
            self._progress(step, done, total)

    def signing_context(self) -> bytes:
        return self._context(Kind.MANIFEST, self.peers[0])

    # The session's hooks.

    def _awaited(self) -> list[str]:
        if self.state != "matching":
            return super()._awaited()
        return sorted({peer for peer, _ in self._asked}) or self.peers

    def _on_message(self, peer: str, message: Message) -> None:
        is_back = message.kind == Kind.MANIFEST and peer not in self._listeners(Kind.MANIFEST)
        super()._on_message(peer, message)
        self._connections[peer] += is_back
        if self.state == "matching" and self._script is None:
            self._script = self._match()
            self._resume()
        elif self.state == "matching" and is_back:
            for (name, _), asked in self._asked.items():
                if name == peer:
                    self._send(peer, Kind.QUESTION, asked.body)

    def _on_own_message(self, peer: str, message: Message) -> None:
        if message.kind != Kind.ANSWER or not self.has_reached("matching"):
            raise RefusedError("order")
        topic, answer = unpack(message.body)
        if asked := self._asked.pop((peer, topic), None):  # Else it is a repeat.
            if len(answer) not in asked.lengths:
                raise AbortError("invalid", peer)
            self._effects.moved_data = True
            self._deliver(asked.answer, answer)

    def _deliver(self, pending: Pending[Value], result: Value) -> None:
        pending.results.append(result)
        self._resume()

    def _resume(self) -> None:
        assert self._script
        try:
            self._script.send(None)
        except StopIteration as end:
            self._finish(end.value)

    async def _match(self) -> dict[str, bytes]:
        rows, release = self._row_counts(), self._releaser()
        persons = self._persons() or [np.arange(count) for count in rows]
        people = [int(person.max(initial=-1)) + 1 for person in persons]
        layout = Layout(self.plan.schema)
        secret = Keystream(private_key(self._read(SEED), "sealed")).under("envelopes")
        found, openings, blank = {}, [], [0] * len(rows)
        for first, second in combinations(range(len(rows)), 2):
            couple = Couple.of({first: rows[first], second: rows[second]})
            enquiry = self.ENQUIRY(self, layout, couple, (people[first], people[second]), secret)
            near_misses = NEAR_MISSES if self._has(REVIEWED) else 0
            work = partial(_conclude, couple, persons, near_misses, *await enquiry.run(near_misses))
            found[first, second], opening = await self.compute(work)
            openings.append(opening)
            blank[first], blank[second] = found[first, second].blank

        def link() -> Linkage:
            fills, known = [0.0] * len(rows), self._known()
            linkage = link_candidates(found, self.plan.scoring, rows, blank, fills, known)
            summary = msgspec.structs.replace(linkage.summary, openings=openings)
            return replace(linkage, summary=summary)

        return await self.compute(lambda: release(link()))


def _conclude(
    couple: Couple, persons: list[Ints], near_misses: int, evidence: Evidence, opened: Opened
) -> tuple[Posterior, Opening]:
    real = (opened.a_rows < couple.a_rows) & (opened.b_rows < couple.b_rows)
    ends = [persons[couple.a][opened.a_rows[real]], persons[couple.b][opened.b_rows[real]]]
    opening = Opening(
        pairs=couple.a_rows * couple.b_rows,
        met=len(evidence.pairs),
        opened=int(real.sum()),
        decoys=int((~real).sum()),
        did_not_fit=opened.wanted - len(real),
        floor=REVIEW_FROM if near_misses else OPEN_FROM,
    )
    first, second = ends if couple.a < couple.b else ends[::-1]
    decoys, shut_out = opened.pairs[~real], opening.did_not_fit > 0
    return evidence.posterior(opened.pairs[real], first, second, decoys, shut_out), opening
