"""A column as its distinct values, so that each is cleaned and judged once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints, Mask, distinct
from nearlink.core.records import Column, by_first_row, numbered

_FEW_ROWS = 1000


@dataclass(frozen=True, repr=False)
class Distinct:
    values: pl.Series
    """In the order of their first rows. None is null."""
    of_row: Ints

    @classmethod
    def of(cls, column: pl.Series) -> Self:
        column = column.rechunk()
        first = _first_equal_rows(column)
        first_rows = np.flatnonzero(first == np.arange(len(first)))
        numbers = np.empty(len(first), np.int64)
        numbers[first_rows] = np.arange(len(first_rows))
        return cls(column.gather(first_rows), numbers.take(first))

    def at(self, rows: Ints | pl.Series) -> pl.Series:
        return self.values.gather(self.of_row[np.asarray(rows)])

    def series(self) -> pl.Series:
        return self.values.gather(self.of_row)

    def column(self) -> Column:
        return Column(self.values.to_list(), self.of_row)

    def copies(self) -> Ints:
        """How many rows have each value."""
        return np.bincount(self.of_row, minlength=len(self.values))

    def rows_with(self, found: pl.Series | Mask) -> Mask:
        """From an answer for each value, one for each row."""
        answers: Mask = found.to_numpy() if isinstance(found, pl.Series) else found
        return answers.take(self.of_row) if answers.any() else np.zeros(len(self.of_row), bool)

    def present(self) -> Mask:
        return ~self.rows_with(self.values == "")

    def mapped(self, values: pl.Series) -> "Distinct":
        """With a new value for each of these. Some may now be equal."""
        if len(distinct(values.hash().to_numpy())) == len(values):
            return Distinct(values, self.of_row)
        merged = Distinct.of(values)
        return Distinct(merged.values, merged.of_row[self.of_row])

    def changed(self, rows: Ints, values: pl.Series) -> "Distinct":
        """With a new value in each of these rows."""
        if not len(rows):
            return self
        # Only the old values that are among the new need numbering with them.
        again = self.values.is_in(values.implode()).arg_true().to_numpy()
        new = Distinct.of(pl.concat([values, self.values.gather(again)]))
        codes = np.arange(len(self.values)) + len(new.values)
        codes[again] = new.of_row[len(values) :]
        codes = codes[self.of_row]
        codes[rows] = new.of_row[: len(values)]
        first_rows, of_row = by_first_row(codes)
        return Distinct(pl.concat([new.values, self.values]).gather(codes[first_rows]), of_row)


def pairs_of(one: Distinct, other: Distinct) -> tuple[Ints, Ints, Ints]:
    """For each distinct pair of values, the index of either. Then each row's pair."""
    pairs = Distinct.of(pl.Series(one.of_row * len(other.values) + other.of_row))
    return *np.divmod(pairs.values.to_numpy(), len(other.values)), pairs.of_row


def _first_equal_rows(column: pl.Series, seed: int = 0) -> Ints:
    """For each row, the first with its value. Polars' own ways take twice as long.

    The first row to hash to a slot takes it, and the few of other values there try again.
    """
    if len(column) < _FEW_ROWS:
        first_rows, codes = by_first_row(numbered(column.to_list())[1])
        return first_rows[codes]
    bits = len(column).bit_length() + 1
    slot = (column.hash(seed).to_numpy() >> np.uint64(64 - bits)).view(np.int64)
    takers = np.full(1 << bits, len(column), np.uint32)
    np.minimum.at(takers, slot, np.arange(len(column), dtype=np.uint32))
    first: Ints = takers.take(slot)
    rest = column.gather(first).ne_missing(column).arg_true().to_numpy()
    first[rest] = rest[_first_equal_rows(column.gather(rest), seed + 1)]
    return first
