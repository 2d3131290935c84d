"""Every size in a comparison of two files. None depends on more than their row counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearlink.core.base.arrays import Ints

A, B = 0, 1
"""The sides. A has at least as many rows as B."""

# Up to so many rows, so many shapes. More find more matches, and each costs an envelope a row.
_SHAPES_BY_ROWS = ((6000, 128), (30_000, 80), (200_000, 48))
FEWEST_SHAPES = 32
FEWEST_TO_GRADE = 1000
"""In a smaller file, how rare a row's names are could tell whose it is."""
_SHAPES_A_DECOY = 4
_MOST_BANDS = 64
_ROWS_A_BUDGETED_DECOY = 150
_SPARE_PLACES_A_DECOY = 10
_STAGE_GROWTH = 1.1


@dataclass(frozen=True)
class Sizes:
    a_rows: int
    b_rows: int

    @property
    def shapes(self) -> int:
        return next((k for most, k in _SHAPES_BY_ROWS if self.a_rows <= most), FEWEST_SHAPES)

    @property
    def decoys(self) -> int:
        """Envelopes, on each side."""
        return self.b_rows * self.shapes // _SHAPES_A_DECOY

    @property
    def bands(self) -> int:
        """Of the decoys: a power of two, each with room for a few that meet under every key."""
        return min(_MOST_BANDS, 1 << max(0, (self.decoys // self.shapes).bit_length() - 2))

    def envelopes(self, side: int) -> int:
        return (self.a_rows, self.b_rows)[side] * self.shapes + self.decoys

    @property
    def places(self) -> int:
        """In the request."""
        return 2 * self.b_rows

    @property
    def table(self) -> int:
        """Entries: one for each of B's envelopes, and enough blanks to fill a request."""
        return self.envelopes(B) + self.places

    @property
    def budget(self) -> int:
        """How many decoys a request may hold before the rest of it stays shut."""
        return max(1, self.b_rows // _ROWS_A_BUDGETED_DECOY)

    def spare_places(self, most: int) -> int:
        """How many to add at the end of a request, in stages of their own. Where there are many,
        a decoy too many among those before would shut a long stage."""
        beyond = self.places - self.stages
        return int(beyond[beyond <= min(most, _SPARE_PLACES_A_DECOY * self.budget)].max())

    @cached_property
    def stages(self) -> Ints:
        """Where each stage of the request ends. They shorten towards the doubtful end."""
        from_the_end = [0]
        while (beyond := int(from_the_end[-1] * _STAGE_GROWTH) + 1) < self.places:
            from_the_end.append(beyond)
        return np.array([self.places - beyond for beyond in reversed(from_the_end)])
