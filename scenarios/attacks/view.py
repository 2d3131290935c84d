"""All that an attack is given. Each is a function of a `View` and a `Knowledge`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from nearlink.core.base.arrays import Filters, Ints
from nearlink.core.errors import InputError
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema


@dataclass(frozen=True, repr=False)
class View:
    """What the linkage unit holds of one custodian's file."""

    filters: Filters
    schema: Schema
    schema_known: bool = True
    """False for another tool's CLKs. `schema` then gives only their length, and a list's fields."""

    def bits(self) -> Filters:
        """One 0 or 1 a column."""
        return np.unpackbits(self.filters, axis=1, count=self.schema.output_length)

    def address_bits(self) -> Filters:
        """The address's own filters if it has any, and otherwise all the bits."""
        own = [self.schema.segment(field) for field in self.schema.clk_fields if field.address]
        if self.schema.layout == "single" or not own:
            return self.bits()
        return self.bits().take(np.concatenate(own), axis=1)


@dataclass(frozen=True, repr=False)
class Knowledge:
    """What the attacker knows from elsewhere. Whatever is left out, she does not know."""

    people: Records = field(default_factory=lambda: Records(0))
    """Her own plaintext list. She is not told who on it is in the file."""
    pairs: Ints = field(default_factory=lambda: np.empty((0, 2), np.int64))
    """One row for each CLK that she has identified: its row, and the row in `people`."""
    counts: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """For a field, how common each value is in the population."""

    def __post_init__(self) -> None:
        if not isinstance(self.people, Records):
            raise InputError(
                "Knowledge holds cleaned records. To attack with a table, call "
                "nearlink.guess(attack, clks, table)."
            )
        # The lab's labels for people would tell her who is in the file.
        unlabelled = replace(self.people, person=np.arange(self.people.count))
        object.__setattr__(self, "people", unlabelled)


Reidentify: TypeAlias = Callable[[View, Knowledge], Ints]
"""An attack that names people: for each CLK, a row of `people`, or -1 for no guess."""
