"""What an attack on the sealed protocol is given: the bytes that its party sent and received.

The properties only parse those bytes, and round nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.core.schema.model import Schema
from nearlink.core.sealed.envelopes import Part, read_part
from nearlink.core.sealed.join import Join, Met
from nearlink.core.sealed.keystream import Keystream
from nearlink.core.sealed.layout import Layout
from nearlink.core.sealed.opening import Request, Shuffle, read_request
from nearlink.core.sealed.sizes import A, B, Sizes

_PSEUDONYM = slice(1, 17)


class Frame(NamedTuple):
    """One message, without its header."""

    side: int
    """Of the custodian that it is from or to."""
    to_unit: bool
    step: str
    """Such as "envelopes" or "request", or for a message of the session its kind."""
    part: int
    body: bytes | memoryview


class Opened(NamedTuple):
    """The real pairs that were opened. Rows are counted through A's upload and on through B's."""

    pairs: Ints
    """Of those that met."""
    ends: Ints
    """[pair, side]"""
    decoys: Ints
    """Those that turned out to be decoys."""


class Secrets(NamedTuple):
    """What a custodian has beside its messages."""

    keys: Keystream
    """The two custodians' own, for this run."""
    sketch_seed: bytes
    shapes: bytes
    """As A wrote them for B."""


@dataclass(frozen=True, repr=False)
class SealedView:
    """Of one party, or of several who pool what they have. A has the larger file."""

    schema: Schema
    sizes: Sizes
    frames: Sequence[Frame]
    secrets: Secrets | None = None
    earlier: Sequence["SealedView"] = ()
    """The same party's views of the project's earlier runs."""

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.schema)

    @property
    def rows(self) -> int:
        return self.sizes.a_rows + self.sizes.b_rows

    def parts(self, step: str, side: int, to_unit: bool) -> list[bytes | memoryview]:
        """In order, and each once."""
        found = {f.part: f.body for f in self.frames if f[:3] == (side, to_unit, step)}
        return [found[part] for part in sorted(found)]

    def whole(self, step: str, side: int, to_unit: bool) -> bytes:
        return b"".join(self.parts(step, side, to_unit))

    def envelopes(self, side: int) -> Part:
        bodies = self.parts("envelopes", side, True) or [b""]
        each = (read_part(body, self.layout, side) for body in bodies)
        return Part(*map(np.concatenate, zip(*each, strict=True)))

    @cached_property
    def met(self) -> Met:
        join = Join(self.layout)
        join.merge(self.envelopes(A), self.envelopes(B))
        return Met._make(column.copy() for column in join.met())

    @cached_property
    def opened(self) -> Opened:
        if not (reply := self.whole("rows", A, True)):
            nothing = np.zeros(0, np.int64)
            return Opened(nothing, nothing.reshape(0, 2), nothing)
        places, blinds = read_request(self.whole("request", A, False), self.sizes)
        shuffle = Shuffle(bytes(self.parts("table", B, False)[0]), self.sizes)
        entries = shuffle.entries[places]
        wanted = np.searchsorted(self.met.envelopes, entries[entries < self.sizes.envelopes(B)])
        request = Request(self.sizes, places, len(wanted), shuffle.masks(places), blinds)
        a, b = request.open(reply, self.whole("tickets", B, True), self.met.labels[wanted])
        real, pairs = a < self.sizes.a_rows, wanted[: len(a)]
        return Opened(pairs[real], np.column_stack([a, self.sizes.a_rows + b])[real], pairs[~real])

    @cached_property
    def pseudonyms(self) -> list[bytes]:
        """For each row. They last from run to run."""
        tables = (
            np.frombuffer(self.whole("clks", side, True), np.uint8).reshape(rows, -1)
            for side, rows in ((A, self.sizes.a_rows), (B, self.sizes.b_rows))
        )
        return [bytes(row[_PSEUDONYM]) for table in tables for row in table]

    def remembered(self) -> "SealedView":
        """All but the envelopes that met nothing, which would fill the memory in a few runs."""
        kept = replace(self, frames=(), earlier=())
        vars(kept).update(met=self.met, opened=self.opened, pseudonyms=self.pseudonyms)
        return kept
