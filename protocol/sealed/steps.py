"""The steps of the sealed protocol between custodians A and B, in the order that they are taken.

1. Seed. The earlier custodian gives the other the seed of their sketches.
2. Survey. Each says how often its own different people agree.
3. Shapes. A chooses which slots of a sketch make each match key.
4. Adopt. Both take those shapes, and count the decoys that are housemates.
5. Envelopes. Both send masked envelopes by address. The linkage unit joins and weighs them.
6. Request. It tells A which places of B's table it wants.
7. Tickets. B gives the tickets that unlock each stage of the reply.
8. Table. B writes its shuffled, masked table for A.
9. Look up. A picks the wanted entries from it.
10. Rows. A returns them in locked stages, which open only while few decoys were asked for.

The linkage unit leads every step. The custodians' replies are in `answers.py`, one method a step,
since they need the keys, which the linkage unit must not import.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import ClassVar, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.core.sealed.envelopes import Part, envelope_bytes, read_part
from nearlink.core.sealed.evidence import Evidence
from nearlink.core.sealed.join import Join, Met
from nearlink.core.sealed.keystream import Keystream
from nearlink.core.sealed.layout import Layout, shapes_bytes
from nearlink.core.sealed.opening import ENTRY_BYTES, TICKET_BYTES, Request, Shuffle
from nearlink.core.sealed.sizes import A, B, Sizes
from nearlink.core.sealed.survey import Survey
from nearlink.protocol.plan import Plan
from nearlink.protocol.sealed.questions import (
    NOTE_OVERHEAD,
    SEED_BYTES,
    Bytes,
    Couple,
    Parts,
    Step,
    Topic,
    check_note,
)
from nearlink.protocol.sealed.terms import AHEAD
from nearlink.protocol.wire.errors import AbortError

Value = TypeVar("Value")


class Pending(Generic[Value]):
    """An answer or a sum that is under way. The machine resumes whatever awaits it."""

    def __init__(self) -> None:
        self.results: list[Value] = []

    def __await__(self) -> Generator[None, None, Value]:
        while not self.results:
            yield
        return self.results[0]


class Line(Protocol):
    """What the machine does for an enquiry."""

    plan: Plan

    def ask(self, name: str, topic: Topic, payload: Bytes, *lengths: int) -> Pending[Bytes]:
        """The answer must have one of `lengths`. If the connection breaks, it is asked again."""

    def compute(self, work: Callable[[], Value]) -> Pending[Value]: ...

    def settle(self, name: str, value: bytes) -> bytes:
        """The first value that was given under this name, even before a crash."""

    def connections_of(self, name: str) -> int: ...

    def report(self, step: str, done: int, total: int) -> None: ...

    def signing_context(self) -> bytes: ...


class Opened(NamedTuple):
    pairs: Ints
    """Of those that met."""
    a_rows: Ints
    b_rows: Ints
    """Of the uploads, or past their ends for a decoy."""
    wanted: int

    @classmethod
    def none(cls) -> "Opened":
        nothing = np.zeros(0, np.int64)
        return cls(nothing, nothing, nothing, 0)


class Enquiry:
    SIZES: ClassVar[type[Sizes]] = Sizes

    def __init__(
        self, line: Line, layout: Layout, couple: Couple, people: tuple[int, int], secret: Keystream
    ) -> None:
        """`people` are counted in the plan's order of the two custodians."""
        self.couple, self.layout, self._line, self._people = couple, layout, line, people
        self.sizes = self.SIZES(couple.a_rows, couple.b_rows)
        self._parts = Parts(line.plan, layout, self.sizes)
        self._secret = secret.under(*couple)
        self._names = [list(line.plan.custodians)[place] for place in couple[:2]]

    async def run(self, near_misses: int = 0) -> tuple[Evidence, Opened]:
        surveys = 2 * [Survey.empty(self.layout)]
        met, invented = Join(self.layout).met(), 0
        if self.couple.b_rows:
            surveys, invented = await self._survey()
            met = await self._join()
        self._line.report("Weighing the pairs", 0, 1)
        evidence = await self._line.compute(
            lambda: Evidence(met, self.layout, surveys, self._people, invented)
        )
        self._line.report("Weighing the pairs", 1, 1)
        if not self.couple.b_rows or self._line.plan.release == "count":
            return evidence, Opened.none()
        wanted = await self._line.compute(lambda: self.wanted(evidence))
        needed = len(wanted)
        # They lengthen the stages before them, which costs links if the budget ends in one.
        if near_misses and evidence.non_matches(wanted) <= 2 * self.sizes.budget:
            more = await self._line.compute(partial(evidence.near_misses, wanted, near_misses))
            wanted = np.concatenate([wanted, more[: self.sizes.spare_places(len(more))]])
        # A fit may differ in its last digits after a crash, and a second request is refused.
        name = f"{self.couple.a}-{self.couple.b}/wanted"
        wanted = np.frombuffer(self._line.settle(name, wanted.astype("<i4").tobytes()), "<i4")
        a_rows, b_rows = await self._open(met, wanted[: self.sizes.places])
        return evidence, Opened(
            wanted[: len(a_rows)], a_rows, b_rows, max(len(a_rows), min(needed, len(wanted)))
        )

    def wanted(self, evidence: Evidence) -> Ints:
        """The pairs to open, best first."""
        return evidence.wanted(self._line.plan.scoring.threshold)

    def shuffle_seed(self) -> bytes:
        return self._secret.under("shuffle").key

    def request(self, envelopes: Ints) -> Request:
        shuffle = Shuffle(self.shuffle_seed(), self.sizes)
        return Request.of(envelopes, shuffle, self.sizes, self._secret.under("blinds"))

    async def _survey(self) -> tuple[list[Survey], int]:
        """The surveys in the plan's order, and how many decoys are plain housemates."""
        first = A if self.couple.first == self.couple.a else B
        seed = await self._ask(first, Step.SEED, 0, b"", SEED_BYTES + NOTE_OVERHEAD)
        self._check_note(seed, first, Step.SEED, 0)
        length = len(Survey.empty(self.layout).to_bytes())
        asked = [self._ask(side, Step.SURVEY, 0, seed, length) for side in (A, B)]
        length = shapes_bytes(self.layout, self.sizes.shapes) + NOTE_OVERHEAD
        shapes = await self._ask(A, Step.SHAPES, 0, seed, length)
        self._check_note(shapes, A, Step.SHAPES, 0)
        surveys = [Survey.parse(await answer, self.layout) for answer in asked]
        for name, survey, rows in zip(self._names, surveys, self.couple[2:], strict=True):
            if not survey.could_be_of(rows):
                raise AbortError("invalid", name)
        asked = [self._ask(side, Step.ADOPT, 0, shapes, 4 * self.sizes.bands) for side in (A, B)]
        by_band = [np.frombuffer(await answer, "<u4").astype(np.int64) for answer in asked]
        for name, counts, most in zip(self._names, by_band, (self.sizes.decoys, 1), strict=True):
            if counts.max() > most:
                raise AbortError("invalid", name)
        invented = int(by_band[A] @ by_band[B])
        return surveys if first == A else surveys[::-1], invented

    async def _join(self) -> Met:
        """Both lists are taken to their ends, or when the asking stopped would say something."""
        join, lists = Join(self.layout), [_List(self, side) for side in (A, B)]
        a, b = (read_part(b"", self.layout, side) for side in (A, B))
        total = sum(own.left for own in lists)
        while any(own.left for own in lists):
            if lists[A].left and not (len(a.addresses) and (len(b.addresses) or lists[B].left)):
                a = await lists[A].next()
            else:
                b = await lists[B].next()
            if len(a.addresses) and len(b.addresses):
                a, b = await self._line.compute(partial(join.merge, a, b))
            self._line.report("Joining envelopes", total - sum(own.left for own in lists), total)
        return join.met()

    async def _open(self, met: Met, wanted: Ints) -> tuple[Ints, Ints]:
        request = await self._line.compute(lambda: self.request(met.envelopes[wanted]))
        whole = request.for_a()
        await _all_of(
            self._ask(A, Step.REQUEST, part, whole[span.start : span.stop], 0)
            for part, span in enumerate(self._parts.request)
        )
        length = TICKET_BYTES * len(self.sizes.stages)
        tickets = bytes(await self._ask(B, Step.TICKETS, 0, request.for_b(), length))
        while True:
            connections = self._line.connections_of(self._names[A])
            await self._carry_table()
            reply = await _all_of(
                self._ask(A, Step.ROWS, part, b"", len(span), 0)
                for part, span in enumerate(self._parts.reply)
            )
            if all(map(len, reply)):
                break
            if connections == self._line.connections_of(self._names[A]):  # It did not crash.
                raise AbortError("invalid", self._names[A])
        return await self._line.compute(
            lambda: request.open(b"".join(reply), tickets, met.labels[wanted])
        )

    async def _carry_table(self) -> None:
        seed, spans = self.shuffle_seed(), self._parts.table
        table = _Ahead(
            self._ask(B, Step.TABLE, part, seed, len(span) * ENTRY_BYTES + NOTE_OVERHEAD)
            for part, span in enumerate(spans)
        )
        carried: deque[Pending[Bytes]] = deque()
        for part in range(len(spans)):
            note = await table.next()
            self._check_note(note, B, Step.TABLE, part)
            carried.append(self._ask(A, Step.LOOK_UP, part, note, 0))
            if len(carried) >= AHEAD:
                await carried.popleft()
            self._line.report("Opening the likely pairs", part + 1, len(spans))
        for looked_up in carried:
            await looked_up

    def _ask(
        self, side: int, step: Step, part: int, payload: Bytes, *lengths: int
    ) -> Pending[Bytes]:
        return self._line.ask(self._names[side], Topic(step, self.couple, part), payload, *lengths)

    def _check_note(self, note: Bytes, side: int, step: Step, part: int) -> None:
        author = self._line.plan.custodians[self._names[side]]
        topic = Topic(step, self.couple, part)
        check_note(note, topic, author, self._line.signing_context(), author.name)


class _Ahead:
    """Answers in order, with the next few always asked for, so that the network never rests."""

    def __init__(self, questions: Iterator[Pending[Bytes]]) -> None:
        self._questions = questions
        self.asked = deque(islice(questions, AHEAD))

    async def next(self) -> Bytes:
        answer = await self.asked.popleft()
        self.asked.extend(islice(self._questions, 1))
        return answer


async def _all_of(questions: Iterator[Pending[Bytes]]) -> Sequence[Bytes]:
    ahead, answers = _Ahead(questions), []
    while ahead.asked:
        answers.append(await ahead.next())
    return answers


class _List:
    """One custodian's envelopes, as they arrive."""

    def __init__(self, enquiry: Enquiry, side: int) -> None:
        self._layout, self._side, self._name = enquiry.layout, side, enquiry._names[side]
        spans, width = enquiry._parts.envelopes[side], envelope_bytes(enquiry.layout, side)
        self._parts = _Ahead(
            enquiry._ask(side, Step.ENVELOPES, part, b"", len(span) * width)
            for part, span in enumerate(spans)
        )
        self.left = len(spans)
        self._last = -1

    async def next(self) -> Part:
        part = read_part(await self._parts.next(), self._layout, self._side)
        addresses = part.addresses
        if int(addresses[0]) <= self._last or (addresses[1:] <= addresses[:-1]).any():
            raise AbortError("invalid", self._name)
        self.left, self._last = self.left - 1, int(addresses[-1])
        return part
