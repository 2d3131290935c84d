"""Diffusion: each output bit is the XOR of a few secretly chosen bits of the filter."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from msgspec import Meta

from nearlink.core.base.arrays import Filters, Ints
from nearlink.core.base.randomness import permutation
from nearlink.core.hardening.base import Bits, Defence, Setting, in_blocks


class Diffusion(Defence, frozen=True, kw_only=True, tag="diffusion"):
    """Makes each output bit the XOR of a few secretly chosen bits of the filter."""

    title = "Diffusion"
    inputs: Annotated[int, Meta(ge=2, le=64)] = 10
    length: Annotated[int, Meta(ge=8)] | None = None
    """None keeps the length."""

    def check(self, length: int, kinds: Mapping[str, str]) -> None:
        if 2 * self.inputs > length:
            raise ValueError(f"has more `inputs` than half of the {length} bits that it is given")

    def length_after(self, length: int) -> int:
        return self.length or length

    def sources(self, length: int, key: bytes) -> Ints:
        """One row an output bit. Bits are dealt without replacement, then shuffled afresh."""
        outputs, hands = self.length_after(length), length // self.inputs
        deals = [
            permutation(key, f"deal {deal}", length)[: hands * self.inputs]
            for deal in range(-(-outputs // hands))
        ]
        return np.concatenate(deals).reshape(-1, self.inputs)[:outputs]

    def apply(self, filters: Filters, setting: Setting) -> Filters:
        sources = self.sources(setting.length, setting.key)

        def diffused(bits: Bits) -> Bits:
            # With eight records to a byte, one XOR serves all eight.
            columns = np.packbits(np.ascontiguousarray(bits.T), axis=1)
            mixed = np.bitwise_xor.reduce(columns[sources], axis=1)
            return np.ascontiguousarray(np.unpackbits(mixed, axis=1, count=len(bits)).T)

        return in_blocks(filters, setting.length, len(sources), diffused)
