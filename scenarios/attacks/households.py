"""Households: two CLKs that share what few others have are likely to share a home."""

import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.inverses import undone
from nearlink.scenarios.attacks.resemblance import centred, unit_rows
from nearlink.scenarios.attacks.shortlists import Fit, best_of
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
    partners, alike, _ = best_of(Fit(clks, clks, np.zeros(len(clks), np.float32)))
    rows = np.broadcast_to(np.arange(len(clks))[:, None], partners.shape)
    once = partners > rows
    best = np.argsort(-alike[once], kind="stable")[: len(clks)]
    return np.column_stack([rows[once][best], partners[once][best]])
