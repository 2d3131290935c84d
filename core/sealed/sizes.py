"""How the pairs of two files are cut into tiles, and how many of them may be opened.

All of it follows from the plan and the two row counts, so no size gives anything away.
"""

import math
from dataclasses import dataclass
from functools import cached_property

from nearlink.core.schema.model import Schema

ONE = 181**2
"""The score of two equal rows. It is the largest square that fits in 16 signed bits."""
BLANK = -(2**15)
"""The score in a slot that holds no pair. No pair can score it."""
BIN_BITS = 6
BINS = 1 << (16 - BIN_BITS)
FIELD_ROUNDS = 4
"""The most partners that one record is compared with field by field."""

_OPENINGS_PER_ROW = 2
_FEWEST_OPENINGS = 8
_NUMBERS_PER_VECTOR = 32


def vector_length(schema: Schema) -> int:
    return -(-schema.output_length // _NUMBERS_PER_VECTOR) * _NUMBERS_PER_VECTOR


def even_parts(count: int, largest: int) -> list[range]:
    parts = -(-count // largest)
    return [range(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


@dataclass(frozen=True)
class Tile:
    rows: range
    columns: range
    openings: int
    """How many of its slots are opened, always. It has as many blank ones to make them up."""
    screened_openings: int
    """The same for a second request, after the screen."""

    @property
    def pairs(self) -> int:
        return len(self.rows) * len(self.columns)

    @property
    def slots(self) -> int:
        return self.pairs + self.openings + self.screened_openings


@dataclass(frozen=True)
class Tiling:
    """The tiles are of nearly one size, since a thin one would give away a few rows' scores."""

    rows: int
    """In the smaller file."""
    columns: int
    tile_pairs: int
    most_opened: int
    screened: bool
    """Field scores show so much of a stranger that a screen is worth its extra shuffles."""

    @classmethod
    def of(cls, rows: int, columns: int, schema: Schema, tile_pairs: int) -> "Tiling":
        room = _OPENINGS_PER_ROW * rows + _FEWEST_OPENINGS
        return cls(rows, columns, tile_pairs, room, schema.layout == "fields")

    @cached_property
    def _cuts(self) -> tuple[list[range], list[range]]:
        bands = even_parts(self.rows, math.isqrt(self.tile_pairs))
        return bands, even_parts(self.columns, self.tile_pairs // max(map(len, bands), default=1))

    def __len__(self) -> int:
        return len(self._cuts[0]) * len(self._cuts[1])

    def __getitem__(self, index: int) -> Tile:
        band, stripe = divmod(index, len(self._cuts[1]))
        rows, columns = self._cuts[0][band], self._cuts[1][stripe]

        def room(in_all: float) -> int:
            # Rows are shuffled, so a tile's share of the best pairs strays little from the mean.
            usual = in_all / len(self)
            return min(math.ceil(usual + 5 * math.sqrt(usual)) + 3, len(rows) * len(columns))

        screened = room(self.rows) if self.screened else 0
        return Tile(rows, columns, room(self.most_opened), screened)
