"""Asked places: a custodian reads the linkage unit's requests for signs of its own matches."""

import numpy as np

from nearlink.core.base.arrays import Mask
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.sealed_view import CustodianView


@attack(
    title="Reading the requests to open",
    words="Undoes its own shuffle on the places that it is asked to open, and takes the rows that "
    "come up most for those that matched.",
    who="A custodian",
    trial="sealed-membership",
    protocols=("sealed",),
)
def asked_places(view: CustodianView) -> Mask:
    """Which of her rows she takes to be in the other file."""
    asked = np.zeros(view.tiles.rows)
    for part, slots in view.opened_slots:
        tile = view.tiles[part]
        np.add.at(asked, tile.rows.start + slots[slots < tile.pairs] // len(tile.columns), 1)
    often: Mask = asked > asked.mean()
    return often
