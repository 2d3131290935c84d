"""Households: two CLKs that share what few others have are likely to share a home."""

import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.resemblance import centred, unit_rows
from nearlink.scenarios.attacks.rule90_inverse import undone
from nearlink.scenarios.attacks.view import Knowledge, View

_MOST_WHITENED_BITS = 2048


@attack(
    title="Finding households",
    words="Takes the pairs of CLKs that share the most of what few others have.",
    trial="homes",
)
def households(view: View, knows: Knowledge) -> Ints:
    """Needs nothing. Gives pairs of rows: one a record, as homes of the usual sizes would have."""
    clks = centred(undone(view).address_bits())
    if clks.shape[1] <= _MOST_WHITENED_BITS:
        # Whitening mutes what crowds share, such as a city or a sex.
        values, vectors = np.linalg.eigh(clks.T @ clks)
        clks = unit_rows(clks @ vectors / np.sqrt(np.maximum(values, values.mean())))
    alike = clks @ clks.T
    alike[np.tri(len(alike), dtype=bool)] = -1
    count = min(len(alike), len(alike) * (len(alike) - 1) // 2)
    best = np.argpartition(alike.ravel(), -count)[-count:]
    return np.column_stack(np.unravel_index(best, alike.shape))
