"""Membership: a custodian submits people whom it merely wonders about, and reads its link ids."""

from nearlink.core.base.arrays import Filters, Mask
from nearlink.scenarios.attacks.base import attack


@attack(
    title="Asking who is in the other file",
    words="Submits people whom it merely wonders about, and sees which are given a link id.",
    who="Another custodian",
    trial="membership",
    variants=[{"release": "matched"}],
    protocols=("clk", "sealed"),
)
def membership(link_ids: Filters) -> Mask:
    """Which of her rows she takes to be in the other file: those that were given an id."""
    given: Mask = link_ids.max(axis=1) > 0
    return given
