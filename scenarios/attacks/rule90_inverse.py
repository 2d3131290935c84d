"""Rule 90 has no key, so an attacker takes it off before she starts."""

import numpy as np
from msgspec.structs import replace

from nearlink.core.hardening.rule90 import Rule90
from nearlink.scenarios.attacks.view import View


def undone(view: View) -> View:
    """The view without a final Rule 90, or else as it is."""
    steps = view.schema.hardening
    last = [step for step in steps if step.changes_bits][-1:]
    if not last or not isinstance(last[0], Rule90):
        return view
    mixed = view.bits()
    bits, length = np.empty_like(mixed), mixed.shape[1]
    chains = 2 - length % 2
    for start in range(chains):
        # Each bit follows from the one two before it, which leaves a chain or its complement.
        places = (start + 2 * np.arange(length // chains)) % length
        chain = np.bitwise_xor.accumulate(mixed[:, places - 1], axis=1)
        bits[:, places] = chain ^ (chain.mean(axis=1, keepdims=True) > 0.5)
    schema = replace(view.schema, hardening=tuple(step for step in steps if step is not last[0]))
    return View(np.packbits(bits, axis=1), schema)
