"""What is known about some people before any of their details are compared."""

from dataclasses import dataclass

from nearlink.core.base.arrays import Ints, Mask


@dataclass(frozen=True, repr=False)
class Known:
    same: Ints
    """Rows of a set, a person, a set and a person."""
    different: Ints
    earlier: list[Ints]
    settled: list[Mask]
