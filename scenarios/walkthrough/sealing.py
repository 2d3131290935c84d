"""The Seal chapter's material. The page does the protocol's sums on the protocol's own vectors."""

import math
from typing import Any

import numpy as np

from nearlink.core.sealed.masks import Masks
from nearlink.core.sealed.sizes import ONE
from nearlink.core.sealed.vectors import score_vectors
from nearlink.scenarios.walkthrough.recording import Recording
from nearlink.scenarios.walkthrough.town import Town


def sealed(run: Recording, town: Town) -> dict[str, Any]:
    """Each custodian's vectors, and the graph attack tried on the town's masked upload."""
    plain = score_vectors(town.clks(run.schema), run.schema)
    upload = plain + Masks(run.keys.derive("lesson", "mask")).numbers(*plain.shape)
    # The attack wants bits. With no mask, the sign would give the CLK back.
    signs = np.packbits(upload > 0, axis=1)
    holdings = run.holdings.items()
    return {
        "scale": math.isqrt(ONE),
        "vectors": {party: score_vectors(own.filters, run.schema) for party, own in holdings},
        "attack": town.attacked(signs, run.schema),
    }
