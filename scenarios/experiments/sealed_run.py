"""The sealed protocol's own steps in this process, with no network and every view in sight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from nearlink.core.base.arrays import Filters, Ints
from nearlink.core.matching.link import Linkage
from nearlink.core.matching.scoring import Scoring
from nearlink.core.schema.model import Schema
from nearlink.core.sealed.evidence import Opened
from nearlink.core.sealed.masks import Masks
from nearlink.protocol.plan import CHUNK_BYTES
from nearlink.protocol.sealed import terms
from nearlink.protocol.sealed.answers import Answerer, Holding
from nearlink.protocol.sealed.conclusion import conclude
from nearlink.protocol.sealed.enquiry import enquire
from nearlink.protocol.sealed.questions import Couple
from nearlink.protocol.sealed.script import Ask, Errand
from nearlink.scenarios.experiments.in_process import seeded_key

Listener: TypeAlias = Callable[[Ask, bytes], None]
"""Hears each question and its answer. Together they are all that any party receives."""


@dataclass(frozen=True, repr=False)
class SealedRun:
    linkage: Linkage
    opened: dict[tuple[int, int], Opened]


class Custodians:
    """Honest custodians, for a linkage unit to question. Their rows are taken as shuffled."""

    def __init__(
        self,
        filters: Sequence[Filters],
        schema: Schema,
        seed: int,
        tile_pairs: int = CHUNK_BYTES,
        persons: Sequence[Ints] | None = None,
    ) -> None:
        holdings = [
            Holding(rows, schema, persons[side] if persons else None)
            for side, rows in enumerate(filters)
        ]
        shared = Masks(seeded_key(seed, "sealed masks"))

        @cache
        def answerer(side: int, couple: Couple) -> Answerer:
            return Answerer(holdings[side], side, couple, shared, tile_pairs)

        self._answerer = answerer

    def answer(self, ask: Ask) -> bytes:
        return self._answerer(ask.custodian, ask.topic.couple).answer(ask.topic, ask.payload).work()


def unit_secret(seed: int) -> Masks:
    return Masks(seeded_key(seed, "sealed linkage unit"))


def link_sealed(
    filters: Sequence[Filters],
    scoring: Scoring,
    schema: Schema,
    seed: int = 1,
    *,
    tile_pairs: int = CHUNK_BYTES,
    listener: Listener | None = None,
    persons: Sequence[Ints] | None = None,
) -> SealedRun:
    terms.check(schema, scoring, max(map(len, filters)))
    custodians = Custodians(filters, schema, seed, tile_pairs, persons)

    def put(ask: Ask) -> bytes:
        answer = custodians.answer(ask)
        if listener:
            listener(ask, answer)
        return answer

    def run(errand: Errand) -> Any:
        return _to_the_end(
            errand, lambda actions: [put(a) if isinstance(a, Ask) else a() for a in actions]
        )

    script = enquire(list(map(len, filters)), schema, scoring, unit_secret(seed), tile_pairs)
    opened = _to_the_end(script, lambda stage: [run(stage.errand(i)) for i in range(stage.count)])
    return SealedRun(conclude(opened, schema, scoring, persons), opened)


def _to_the_end(generator: Any, carry_out: Callable[[Any], Any]) -> Any:
    results = None
    while True:
        try:
            wanted = generator.send(results)
        except StopIteration as end:
            return end.value
        results = carry_out(wanted)
