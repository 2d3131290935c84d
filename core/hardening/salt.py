"""Record salting: records with different values of one field share no bit positions."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated

import numpy as np
from msgspec import Meta

from nearlink.core.base.arrays import Filters
from nearlink.core.base.randomness import permutation
from nearlink.core.hardening.base import Defence, Setting, in_blocks


class Salt(Defence, frozen=True, kw_only=True, tag="salt"):
    """Shuffles the bits under a key made from one field. Records that differ there never link."""

    title = "Record salting"
    field: Annotated[str, Meta(max_length=63)]
    characters: Annotated[int, Meta(ge=1, le=1000)] | None = None
    """How much of the value's start to use: 4 is a date's year. None takes it all."""

    def check(self, length: int, kinds: Mapping[str, str]) -> None:
        if kinds.get(self.field, "location") == "location":
            raise ValueError(
                f"has the `field` {self.field!r}, and needs one of the `fields` that is no location"
            )

    def apply(self, filters: Filters, setting: Setting) -> Filters:
        """The salt keys a shuffle of the bits, which saves hashing every token for every salt."""
        groups: dict[str, list[int]] = {}
        for row, value in enumerate(setting.records.text[self.field]):
            groups.setdefault(value[: self.characters], []).append(row)
        salted, length = np.empty_like(filters), setting.length
        for salt, rows in groups.items():
            order = permutation(setting.key, salt, length)
            shuffled = partial(np.take, indices=order, axis=1)
            salted[rows] = in_blocks(filters[rows], length, length, shuffled)
        return salted
