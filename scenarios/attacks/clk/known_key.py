"""Known key: a custodian gives the linkage unit the keys, and she encodes a list of her own."""

import numpy as np
from msgspec.structs import replace

from nearlink.core.base.arrays import Ints
from nearlink.core.base.randomness import DeriveKey
from nearlink.core.encoding.encoder import encode
from nearlink.core.hardening.bit_flip import BitFlip
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.methods.resemblance import standardised, unit_rows
from nearlink.scenarios.attacks.methods.shortlists import Fit, best_of
from nearlink.scenarios.attacks.view import Knowledge, View


@attack(
    title="Looking people up with the keys",
    words="Encodes a list with the custodians' keys, and takes the person nearest to each CLK.",
    who="The linkage unit, given the keys by a custodian",
    keys=True,
    listed=10_000,
)
def known_key(view: View, knows: Knowledge, derive: DeriveKey) -> Ints:
    """Needs `people`, and the run's keys as `derive`. Only the private noise is beyond her."""
    keyed = tuple(step for step in view.schema.hardening if not isinstance(step, BitFlip))
    schema = replace(view.schema, hardening=keyed)
    listed = standardised(View(encode(knows.people, schema, derive), schema).bits())
    # Half of it, since the whole mean of a short list is much of each member.
    common = listed.mean(axis=0) / 2
    listed = unit_rows(listed - common)
    fit = Fit(standardised(view.bits()) - common, listed, np.zeros(len(listed), np.float32))
    return np.where(view.bits().any(axis=1), best_of(fit, listed)[0][:, 0], -1)
