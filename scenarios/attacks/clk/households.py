"""Households: two CLKs that share what few others have are likely to share a home."""

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.methods.inverses import undone
from nearlink.scenarios.attacks.methods.resemblance import centred, unit_rows
from nearlink.scenarios.attacks.methods.salt_groups import centred_by_group, groups_if_salted
from nearlink.scenarios.attacks.methods.shortlists import Fit, best_of
from nearlink.scenarios.attacks.view import Knowledge, View

_MOST_WHITENED_BITS = 2048
# Smaller groups, such as a surname's, are themselves the best sign of a home.
_LEAST_MEAN_GROUP = 8
_STANDARD_ERRORS = 5.5


@attack(
    title="Finding households",
    words="Takes the pairs of CLKs that share the most of what few others have.",
    trial="homes",
)
def households(view: View, knows: Knowledge) -> Ints:
    """Needs nothing. Gives pairs of rows: one a record, as homes of the usual sizes would have."""
    view = undone(view)
    groups = groups_if_salted(view)
    if groups is None or len(groups) < _LEAST_MEAN_GROUP * (groups.max() + 1):
        return _most_alike(centred(view.address_bits()))[0]
    # Most homes are split among the salts, so she claims only the pairs that stand out.
    pairs, alike = _most_alike(centred_by_group(view.bits(), groups))
    clear = alike > _STANDARD_ERRORS / view.schema.output_length**0.5
    return np.compress(clear & np.equal(*groups[pairs.T]), pairs, axis=0)


def _most_alike(clks: Floats) -> tuple[Ints, Floats]:
    if clks.shape[1] <= _MOST_WHITENED_BITS:
        # Whitening mutes what crowds share, such as a city or a sex.
        values, vectors = np.linalg.eigh(clks.T @ clks)
        usual = values.sum() / min(clks.shape)  # With fewer rows than bits, the rest are zero.
        clks = unit_rows(clks @ vectors / np.sqrt(np.maximum(values, usual)))
    partners, alike, _ = best_of(Fit(clks, clks, np.zeros(len(clks), np.float32)))
    rows = np.broadcast_to(np.arange(len(clks))[:, None], partners.shape)
    once = partners > rows
    best = np.argsort(-alike[once], kind="stable")[: len(clks)]
    return np.column_stack([rows[once][best], partners[once][best]]), alike[once][best]
