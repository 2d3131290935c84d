"""The custodian of the sealed protocol. Its records stay in memory, and it answers under masks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from nearlink.core.base.arrays import Filters, Ints
from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.randomness import DeriveKey
from nearlink.core.records import Records
from nearlink.core.sealed.keystream import Keystream
from nearlink.core.sealed.layout import Layout
from nearlink.protocol.plan import Plan
from nearlink.protocol.sealed.answers import Answer, Answerer, Holding, Standing, Work
from nearlink.protocol.sealed.questions import KEPT, Couple, Step, Topic, unpack
from nearlink.protocol.sealed.terms import AHEAD, is_news
from nearlink.protocol.session.custodian import ROW_MAP, CustodianSession, Probe
from nearlink.protocol.session.ledger import Task
from nearlink.protocol.session.machine import SCRATCH
from nearlink.protocol.session.steps import Phase
from nearlink.protocol.wire.errors import AbortError, RefusedError
from nearlink.protocol.wire.frames import SEALED_VERSION, Kind, Message
from nearlink.protocol.wire.identity import Identity

_KEY, _SECRET = f"{SCRATCH}key", f"{KEPT}project"
# A linkage unit that has crashed asks afresh while its earlier questions are still in hand.
_MOST_IN_HAND = 8 * AHEAD


@dataclass(frozen=True, repr=False)
class Variants:
    """What a custodian brings to a run. A resumed run needs only the first two."""

    records: Records
    rows: Ints
    """For each record, its person's first row of the upload, before that is shuffled."""
    endings: Filters
    """For each row of the upload, its `Plan.ending_bytes`."""
    project_secret: bytes
    """The custodian's own, and the same in every run of a project."""

    @classmethod
    def of(cls, records: Records, endings: Filters, project_secret: bytes) -> "Variants":
        """With no endings, each row stands alone."""
        person = records.person if endings.size else np.arange(records.count)
        return cls(
            records, np.unique(person, return_index=True)[1][person], endings, project_secret
        )


class Custodian(CustodianSession):
    PHASES: ClassVar[dict[str, Phase]] = CustodianSession.PHASES | {
        "waiting": Phase((Kind.RELEASE, Kind.QUESTION), "collecting")
    }
    HELLO_VERSION = SEALED_VERSION
    ANSWERER: ClassVar[type[Answerer]] = Answerer

    def __init__(
        self,
        plan: Plan,
        identity: Identity,
        records: Mapping[str, bytes],
        variants: Callable[[], Variants],
        probe: Probe,
        progress: Progress = silent,
    ) -> None:
        super().__init__(plan, identity, records, self._rows_to_upload, probe, progress)
        self._variants = variants
        self._answerer: Answerer | None = None
        self._in_hand: set[Topic] = set()

    def keep(self, name: str, value: bytes, blamed: str) -> None:
        """Stored before anything is answered, so that a crash cannot be used to ask again."""
        self._save(KEPT + name, value)
        if self._read(KEPT + name) != value:
            raise AbortError("conflict", blamed)

    def kept(self, name: str) -> bytes | None:
        return self._read(KEPT + name) if self._has(KEPT + name) else None

    def _rows_to_upload(self, derive: DeriveKey, noise_key: bytes) -> Filters:
        """No value is uploaded: the table gives the number of rows, and their pseudonyms."""
        return np.pad(self._variants().endings, ((0, 0), (1, 0)))

    def _kept_for_matching(self, derive: DeriveKey) -> dict[str, bytes]:
        return {_KEY: derive("sealed"), _SECRET: self._variants().project_secret}

    @cached_property
    def _standing(self) -> Standing:
        keys = Keystream(self._read(_KEY)).under("envelopes")
        lasting = self.kept("project")  # A run with no memory has none.
        seed = (Keystream(lasting) if lasting else keys).under("sketches").key
        own = Keystream(lasting or self._read(ROW_MAP))  # Nobody else knows its shuffle.
        context = self._context(Kind.MANIFEST, self.name)
        return Standing(self.plan, self.identity, context, keys, seed, own.under("shapes").key)

    @cached_property
    def _holding(self) -> Holding:
        variants, uploaded = self._variants(), np.frombuffer(self._read(ROW_MAP), ">u4")
        labelled = replace(variants.records, person=np.argsort(uploaded)[variants.rows])
        return Holding(labelled, Layout(self.plan.schema))

    def _on_own_message(self, peer: str, message: Message) -> None:
        self._expect(message.kind)
        topic, payload = unpack(message.body)
        answerer = self._answerer_for(topic.couple)
        work = answerer.answer(topic, payload)
        if len(self._in_hand) >= _MOST_IN_HAND:
            raise RefusedError("order")
        if topic not in self._in_hand:
            self._in_hand.add(topic)
            self._effects.tasks.append(Task(partial(_or_abort, work), partial(self._reply, topic)))
        parts = len(answerer.parts.envelopes[answerer.side])
        if topic.step == Step.ENVELOPES and is_news(topic.part + 1, parts):
            self._progress("Sending envelopes", topic.part + 1, parts)

    def _answerer_for(self, couple: Couple) -> Answerer:
        """Only the latest is held, since each takes memory."""
        if self._answerer is None or self._answerer.couple != couple:
            place = list(self.plan.custodians).index(self.name)
            rows = {couple.a: couple.a_rows, couple.b: couple.b_rows}
            if (
                len(rows) < 2
                or couple != Couple.of(rows)
                or max(rows) >= len(self.plan.custodians)
                or rows.get(place) != self._manifest(Kind.CLKS, self.name).rows
                or not 0 < couple.b_rows <= couple.a_rows <= self.plan.max_records
            ):
                raise AbortError("invalid", self._unit)
            # Other row counts would mean other pads, and so a second request.
            self.keep(f"with {sum(rows) - place}", repr(tuple(couple)).encode(), self._unit)
            self._answerer = self.ANSWERER(self._standing, self._holding, couple, self)
        return self._answerer

    def _reply(self, topic: Topic, answer: Answer | AbortError) -> None:
        self._in_hand.remove(topic)
        if isinstance(answer, AbortError):
            raise answer
        if self.state == "waiting":
            for name, digest in answer.pins.items():
                self.keep(f"{topic.couple.a}-{topic.couple.b}/{name}", digest, self.name)
            self._send_if_greeted(self._unit, Message(Kind.ANSWER, self.name, answer.body))


def _or_abort(work: Work) -> Answer | AbortError:
    """Only the thread that talks can abort the run."""
    try:
        return work()
    except AbortError as error:
        return error
