"""SAUL: each output bit is the XOR of a few secret majority votes among the record's tokens.

The voters here are the filter's set bits, so each field keeps its share of the say.
"""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from msgspec import Meta

from nearlink.core.base.arrays import Filters, bytes_for
from nearlink.core.base.randomness import stream_bytes
from nearlink.core.hardening.base import Defence, Setting

_MOST_BALLOT_BITS = 1 << 29


class Saul(Defence, frozen=True, kw_only=True, tag="saul"):
    """Makes each output bit the XOR of a few secret majority votes among the set bits."""

    title = "SAUL"
    votes: Annotated[int, Meta(ge=1, le=16)] = 4
    length: Annotated[int, Meta(ge=8)] | None = None
    """None keeps the length."""

    def check(self, length: int, kinds: Mapping[str, str]) -> None:
        if length * self.length_after(length) * self.votes > _MOST_BALLOT_BITS:
            raise ValueError("would need over 64 MiB of keys, so lower `votes` or a `length`")

    def length_after(self, length: int) -> int:
        return self.length or length

    def ballots(self, length: int, key: bytes) -> Filters:
        """One row a vote: the bits that say yes. Each output bit's votes are adjacent."""
        count = self.length_after(length) * self.votes
        stream = np.frombuffer(stream_bytes(key, "ballots", count * bytes_for(length)), np.uint8)
        return stream.reshape(count, -1) & np.packbits(np.ones(length, np.uint8))

    def apply(self, filters: Filters, setting: Setting) -> Filters:
        # Reading a schema should not load the compiler.
        from nearlink.core.hardening.voting import xor_of_votes

        ballots = self.ballots(setting.length, setting.key)
        return xor_of_votes(filters, ballots, self.votes, setting.length)
