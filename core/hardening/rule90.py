"""Rule 90: each bit becomes the XOR of its two neighbours, round a ring."""

import numpy as np

from nearlink.core.base.arrays import Filters
from nearlink.core.hardening.base import Bits, Defence, Setting, in_blocks


class Rule90(Defence, frozen=True, kw_only=True, tag="rule90"):
    """Replaces each bit with the XOR of its two neighbours. It has no key."""

    title = "Rule 90"

    def apply(self, filters: Filters, setting: Setting) -> Filters:
        return in_blocks(filters, setting.length, setting.length, _neighbours)


def _neighbours(bits: Bits) -> Bits:
    return np.roll(bits, 1, axis=1) ^ np.roll(bits, -1, axis=1)
