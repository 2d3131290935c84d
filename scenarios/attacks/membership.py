"""Membership: a custodian submits people whom it merely wonders about, and reads its link ids."""

from nearlink.core.base.arrays import Filters, Mask


def membership(link_ids: Filters) -> Mask:
    """Which of her rows she takes to be in the other file: those that were given an id."""
    given: Mask = link_ids.max(axis=1) > 0
    return given
