"""Balancing: the filter and its complement, shuffled, so that every CLK is half full."""

import numpy as np

from nearlink.core.arrays import Filters
from nearlink.core.hardening.base import Bits, Defence, Setting, in_blocks
from nearlink.core.randomness import permutation


class Balance(Defence, frozen=True, kw_only=True, tag="balance"):
    def length_after(self, length: int) -> int:
        return 2 * length

    def apply(self, filters: Filters, setting: Setting) -> Filters:
        order = permutation(setting.key, "order", 2 * setting.length)

        def balanced(bits: Bits) -> Bits:
            return np.hstack([bits, bits ^ 1]).take(order, axis=1)

        return in_blocks(filters, setting.length, len(order), balanced)
