"""What each file format is read into: a header, and rows of text below it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.errors import InputError

HEADER_SEARCH_ROWS = 50
_ROWS_LISTED = 8

IsKnown: TypeAlias = Callable[[str], bool]
"""Whether a cell could be the header of a column that the caller wants."""


@dataclass(frozen=True, repr=False)
class Table:
    name: str
    headers: list[str]
    cells: pl.DataFrame
    """The `held` columns as text, with "" for an empty cell. Read them with `column`."""
    rows: Ints
    """Each row's number as a spreadsheet shows it."""
    notes: list[str] = field(default_factory=list)
    encoding: str | None = None
    """Of a text file, such as "UTF-8". Other formats have none."""
    digest: bytes | None = None
    """SHA-256 of the very bytes that were parsed. A data frame or a preview has none."""
    samples: Mapping[int, pl.Series] = field(default_factory=dict)
    """The first rows of each column that is not held, because nobody wants it."""
    filled_elsewhere: Mask | None = None
    """Rows that are empty in `cells` but not in the file."""
    faults: Mapping[int, str] = field(default_factory=dict)
    """Why a column is refused, should it be used."""
    trimmed: bool = False
    """Whether it is known that no cell starts or ends with white space."""

    @cached_property
    def held(self) -> list[int]:
        return [index for index in range(len(self.headers)) if index not in self.samples]

    def column(self, index: int) -> pl.Series:
        """Of a column whose header is not known, only the start may be there."""
        if index in self.faults:
            raise InputError(self.faults[index])
        if index in self.samples:
            sample = pl.concat([self.samples[index], pl.Series([""])])
            return sample.gather(np.minimum(self.rows, len(sample)) - 1)
        return self.cells.to_series(self.held.index(index))


def find_header(rows: Sequence[Sequence[str]], is_known: IsKnown) -> tuple[tuple[int, int], int]:
    """The first row with the most known names, and else the fullest: its merit and its index."""
    merits = [
        (len({cell for cell in row if is_known(cell)}), sum(bool(cell.strip()) for cell in row))
        for row in rows
    ]
    most = max(merits, default=(0, 0))
    index = next((i for i, merit in enumerate(merits) if merit[0] == most[0] > 0), None)
    return most, merits.index(most) if index is None and merits else index or 0


def name_rows(rows: Iterable[int] | Ints) -> str:
    """Such as "row 4" or "rows 4, 9 and 120 more"."""
    numbers = np.fromiter(rows, int)
    listed = ", ".join(map(str, numbers[:_ROWS_LISTED]))
    more = f" and {len(numbers) - _ROWS_LISTED:,} more" if len(numbers) > _ROWS_LISTED else ""
    return f"row{'s' * (len(numbers) > 1)} {listed}{more}"
