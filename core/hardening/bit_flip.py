"""Bit flipping: each bit is inverted by chance, with noise that only its custodian knows."""

import math
from itertools import count
from typing import Annotated

import numpy as np
from msgspec import Meta

from nearlink.core.base.arrays import Filters
from nearlink.core.base.randomness import stream_bytes
from nearlink.core.hardening.base import Bits, Defence, Setting, in_blocks

_STEPS = 1 << 16


class BitFlip(Defence, frozen=True, kw_only=True, tag="bit-flip"):
    """Inverts each bit by chance, with noise that only its custodian knows."""

    title = "Bit flipping"
    probability: Annotated[float, Meta(ge=0.0001, lt=0.5)] = 0.05

    @property
    def _flipping_draws(self) -> int:
        return round(self.probability * _STEPS)

    @property
    def epsilon_per_bit(self) -> float:
        return math.log((_STEPS - self._flipping_draws) / self._flipping_draws)

    def apply(self, filters: Filters, setting: Setting) -> Filters:
        blocks = count()

        def flipped(bits: Bits) -> Bits:
            stream = stream_bytes(setting.noise_key, f"flip {next(blocks)}", 2 * bits.size)
            return bits ^ (np.frombuffer(stream, "<u2").reshape(bits.shape) < self._flipping_draws)

        return in_blocks(filters, setting.length, setting.length, flipped)
