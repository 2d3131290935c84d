"""Balancing: the filter and its complement, shuffled, so that every CLK is half full."""

import numpy as np

from nearlink.core.base.arrays import Filters
from nearlink.core.base.randomness import permutation
from nearlink.core.hardening.base import Bits, Defence, Setting, in_blocks


class Balance(Defence, frozen=True, kw_only=True, tag="balance"):
    """Appends the complement of the filter and shuffles, so that every CLK is half full."""

    title = "Balancing"

    def length_after(self, length: int) -> int:
        return 2 * length

    def apply(self, filters: Filters, setting: Setting) -> Filters:
        order = permutation(setting.key, "order", 2 * setting.length)

        def balanced(bits: Bits) -> Bits:
            return np.hstack([bits, bits ^ 1]).take(order, axis=1)

        return in_blocks(filters, setting.length, len(order), balanced)
