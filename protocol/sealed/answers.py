"""A custodian's side of the steps. An answer depends on its question and on what was kept, so
after a crash it is the same byte for byte, and no pad ever covers two values.
"""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Generic, Protocol, TypeAlias, TypeVar

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from nearlink.core.base.arrays import Filters, Ints
from nearlink.core.base.workers import Threads
from nearlink.core.records import Records
from nearlink.core.sealed.envelopes import Envelopes, envelope_bytes
from nearlink.core.sealed.keystream import Keystream
from nearlink.core.sealed.layout import Layout, shapes_bytes
from nearlink.core.sealed.mailing import Mailing
from nearlink.core.sealed.opening import ENTRY_BYTES, Locks, Shuffle, read_request
from nearlink.core.sealed.shapes import Shapes, choose_shapes
from nearlink.core.sealed.sizes import A, B, Sizes
from nearlink.core.sealed.sketches import Sketches, sketch
from nearlink.core.sealed.survey import Survey, take_survey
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
    note_digest,
    pack,
    pack_in_place,
)
from nearlink.protocol.wire.errors import AbortError
from nearlink.protocol.wire.frames import Kind
from nearlink.protocol.wire.identity import Identity
from nearlink.protocol.wire.signatures import sign

Value = TypeVar("Value")


@dataclass(frozen=True, repr=False)
class Answer:
    body: bytes
    pins: dict[str, bytes] = field(default_factory=dict)
    """Digests of what its pads cover. It is sent only if they are what they were before."""


Work: TypeAlias = Callable[[], Answer]
"""It may run in any thread."""


class Keeper(Protocol):
    """The run store, which only the thread that talks may use."""

    def keep(self, name: str, value: bytes, blamed: str) -> None:
        """Raise AbortError if it holds another value under this name."""

    def kept(self, name: str) -> bytes | None: ...


class _Once(Generic[Value]):
    """Made by the first thread that asks, while the others wait."""

    def __init__(self) -> None:
        self._lock, self._made = threading.Lock(), list[Value]()

    def get(self, make: Callable[[], Value]) -> Value:
        with self._lock:
            if not self._made:
                self._made.append(make())
            return self._made[0]


class Holding:
    """A custodian's variants. Each one's `person` is the number of an uploaded row of theirs."""

    def __init__(self, variants: Records, layout: Layout) -> None:
        self.layout, self._variants = layout, variants
        self._by_seed: dict[bytes, _Once[tuple[Sketches, Survey]]] = {}

    def sketched(self, seed: bytes) -> tuple[Sketches, Survey]:
        """The sketches, and their survey."""

        def make() -> tuple[Sketches, Survey]:
            made = sketch(self._variants, self.layout, seed)
            return made, take_survey(made.slots, made.person, made.order, self.layout)

        return self._by_seed.setdefault(seed, _Once()).get(make)


@dataclass(frozen=True, repr=False)
class Standing:
    """Who a custodian is in a run, and its secrets."""

    plan: Plan
    identity: Identity
    context: bytes
    """What its signatures are bound to."""
    keys: Keystream
    """The custodians' own, for this run."""
    sketch_seed: bytes
    shapes_secret: bytes
    """This custodian's alone."""


class Answerer:
    """For one couple. Each step checks its question at once, and returns the work of answering."""

    SIZES: ClassVar[type[Sizes]] = Sizes
    MAILING: ClassVar[type[Mailing]] = Mailing
    LOCKS: ClassVar[type[Locks]] = Locks

    def __init__(
        self, standing: Standing, holding: Holding, couple: Couple, keeper: Keeper
    ) -> None:
        self.couple, self._standing, self._holding = couple, standing, holding
        self._keeper, self._layout = keeper, holding.layout
        self._names = list(standing.plan.custodians)
        self._unit = standing.plan.linkage_unit.name
        self._place = self._names.index(standing.identity.name)
        self.side = A if self._place == couple.a else B
        self.sizes = self.SIZES(couple.a_rows, couple.b_rows)
        self.parts = Parts(standing.plan, self._layout, self.sizes)
        self._keys = standing.keys.under(*couple)
        self._locks = self.LOCKS(self._keys.under("locks"), self.sizes)
        self._recalled: dict[str, bytes] = {}
        self._envelopes: _Once[tuple[Envelopes, bytes]] = _Once()
        self._shuffle: _Once[Shuffle] = _Once()
        self._look_up: _Once[_LookUp] = _Once()

    def answer(self, topic: Topic, payload: Bytes) -> Work:
        parts, opens = self.parts, self._standing.plan.release != "count"
        is_a, is_b = self.side == A, self.side == B
        step, count = {
            Step.SEED: (self._seed, self._place == self.couple.first),
            Step.SURVEY: (self._survey, 1),
            Step.SHAPES: (self._shapes, is_a),
            Step.ADOPT: (self._adopt, 1),
            Step.ENVELOPES: (self._seal, len(parts.envelopes[self.side])),
            Step.REQUEST: (self._request, opens * is_a * len(parts.request)),
            Step.TICKETS: (self._tickets, opens * is_b),
            Step.TABLE: (self._table, opens * is_b * len(parts.table)),
            Step.LOOK_UP: (self._pick, opens * is_a * len(parts.table)),
            Step.ROWS: (self._rows, opens * is_a * len(parts.reply)),
        }[topic.step]
        self._require(topic.part < count)
        return step(topic, payload)

    def _seed(self, topic: Topic, _: Bytes) -> Work:
        return lambda: self._note(topic, self._standing.sketch_seed)

    def _survey(self, topic: Topic, note: Bytes) -> Work:
        seed = self._take_seed(note)
        return lambda: Answer(pack(topic, self._holding.sketched(seed)[1].to_bytes()))

    def _shapes(self, topic: Topic, note: Bytes) -> Work:
        seed = self._take_seed(note)

        def choose() -> Answer:
            sketches = self._holding.sketched(seed)[0]
            shapes = choose_shapes(
                sketches, self._layout, self.sizes.shapes, self._standing.shapes_secret
            )
            return self._note(topic, shapes.to_bytes())

        return choose

    def _adopt(self, topic: Topic, note: Bytes) -> Work:
        length = shapes_bytes(self._layout, self.sizes.shapes)
        self._keep(
            "shapes", self._read(note, Topic(Step.SHAPES, self.couple), self.couple.a, length)
        )
        listed = self._lister()
        return lambda: Answer(pack(topic, listed()[0].housemates.astype("<u4").tobytes()))

    def _seal(self, topic: Topic, _: Bytes) -> Work:
        listed, span = self._lister(), self.parts.envelopes[self.side][topic.part]
        length = len(span) * envelope_bytes(self._layout, self.side)

        def seal() -> Answer:
            envelopes, digest = listed()
            body = pack_in_place(topic, length, lambda room: envelopes.seal(span, room))
            return Answer(body, {"contents": digest})

        return seal

    def _request(self, topic: Topic, part: Bytes) -> Work:
        self._require(len(part) == len(self.parts.request[topic.part]))
        self._keep(f"request/{topic.part}", bytes(part))
        return lambda: Answer(pack(topic, b""))

    def _tickets(self, topic: Topic, sums: Bytes) -> Work:
        self._require(len(sums) == 4 * len(self.sizes.stages))
        self._keep("sums", bytes(sums))
        return lambda: Answer(
            pack(topic, self._locks.tickets(np.frombuffer(sums, "<u4")).tobytes())
        )

    def _table(self, topic: Topic, seed: Bytes) -> Work:
        self._require(len(seed) == SEED_BYTES)
        self._keep("shuffle", bytes(seed))
        listed, span = self._lister(), self.parts.table[topic.part]

        def tabulate() -> Answer:
            envelopes, digest = listed()
            shuffle = self._shuffle.get(lambda: Shuffle(bytes(seed), self.sizes))
            table = self._locks.table(envelopes, shuffle, span)
            return Answer(self._note(topic, table.tobytes()).body, {"contents": digest})

        return tabulate

    def _pick(self, topic: Topic, note: Bytes) -> Work:
        look_up, span = self._looking_up(), self.parts.table[topic.part]

        def pick() -> Answer:
            written = topic._replace(step=Step.TABLE)
            table = self._read(note, written, self.couple.b, len(span) * ENTRY_BYTES)
            look_up.take(span, np.frombuffer(table, np.uint8).reshape(-1, ENTRY_BYTES))
            return Answer(pack(topic, b""))

        return pick

    def _rows(self, topic: Topic, _: Bytes) -> Work:
        """The answer is empty if a crash has lost some of the table, which is then sent again."""
        look_up, span = self._looking_up(), self.parts.reply[topic.part]

        def reply() -> Answer:
            if len(look_up.taken) < len(self.parts.table):
                return Answer(pack(topic, b""))
            whole = look_up.reply.get(lambda: self._locks.reply(look_up.entries, look_up.blinds))
            return Answer(pack(topic, whole[span.start : span.stop]))

        return reply

    def _lister(self) -> Callable[[], tuple[Envelopes, bytes]]:
        seed, shapes = self._recall("seed"), self._recall("shapes")

        def make() -> tuple[Envelopes, bytes]:
            sketches, survey = self._holding.sketched(seed)
            mailing = self.MAILING(sketches, self._layout, self.sizes, self.side, self._keys)
            envelopes = mailing.envelopes(
                Shapes.parse(shapes, self._layout), survey.counts, Threads()
            )
            return envelopes, envelopes.digest()

        return lambda: self._envelopes.get(make)

    def _looking_up(self) -> "_LookUp":
        def make() -> _LookUp:
            parts = (self._recall(f"request/{part}") for part in range(len(self.parts.request)))
            places, blinds = read_request(b"".join(parts), self.sizes)
            self._require(bool((places < self.sizes.table).all()))
            self._envelopes = _Once()  # A has sent them all.
            return _LookUp(places, blinds)

        return self._look_up.get(make)

    def _take_seed(self, note: Bytes) -> bytes:
        seed = self._read(note, Topic(Step.SEED, self.couple), self.couple.first, SEED_BYTES)
        self._keep("seed", seed)
        return seed

    # Notes between the two custodians.

    def _cipher(self, topic: Topic) -> AESGCM:
        """Each topic has a key of its own and one text, so the nonce may be fixed."""
        return AESGCM(self._keys.under("note", topic.step.value, topic.part).key)

    def _note(self, topic: Topic, text: bytes) -> Answer:
        ciphertext = self._cipher(topic).encrypt(bytes(12), text, None)
        digest = note_digest(topic, ciphertext)
        signed = sign(self._standing.identity, Kind.ANSWER, self._standing.context, digest)
        pins = {f"note {topic.step.value}": hashlib.sha256(digest).digest()}
        return Answer(pack(topic, ciphertext + signed.signature), pins)

    def _read(self, note: Bytes, topic: Topic, author: int, length: int) -> bytes:
        self._require(len(note) == length + NOTE_OVERHEAD)
        party = self._standing.plan.custodians[self._names[author]]
        ciphertext = check_note(note, topic, party, self._standing.context, self._unit)
        try:
            return self._cipher(topic).decrypt(bytes(12), ciphertext, None)
        except InvalidTag:
            raise AbortError("invalid", party.name) from None

    # What the linkage unit may say only once.

    def _keep(self, name: str, value: bytes) -> None:
        self._keeper.keep(f"{self.couple.a}-{self.couple.b}/{name}", value, self._unit)

    def _recall(self, name: str) -> bytes:
        if name not in self._recalled:
            value = self._keeper.kept(f"{self.couple.a}-{self.couple.b}/{name}")
            self._require(value is not None)
            self._recalled[name] = value or b""
        return self._recalled[name]

    def _require(self, fit: bool) -> None:
        if not fit:
            raise AbortError("invalid", self._unit)


class _LookUp:
    """The entries at the request's places, picked from the table as it goes by."""

    def __init__(self, places: Ints, blinds: Ints) -> None:
        self.blinds, self._order = blinds, np.argsort(places)
        self._places = places[self._order]
        self.entries = np.zeros((len(places), ENTRY_BYTES), np.uint8)
        self.taken: set[range] = set()
        self.reply: _Once[bytes] = _Once()

    def take(self, span: range, table: Filters) -> None:
        here = slice(*np.searchsorted(self._places, [span.start, span.stop]))
        self.entries[self._order[here]] = table[self._places[here] - span.start]
        self.taken.add(span)
