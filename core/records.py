"""Cleaned records, as the encoder takes them. They hold no ids."""

import itertools
import operator
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask, factorise


@dataclass(frozen=True, repr=False)
class Positions:
    """Degrees, NaN where missing. `precision_km` is how far off each may be: 0 when exact."""

    latitude: Floats
    longitude: Floats
    precision_km: Floats

    @classmethod
    def exact(cls, latitude: Floats, longitude: Floats) -> "Positions":
        return cls(latitude, longitude, np.zeros(len(latitude)))

    def take(self, rows: Ints) -> "Positions":
        return Positions(self.latitude[rows], self.longitude[rows], self.precision_km[rows])


class Column(list[str]):
    """A list that remembers its distinct values, so that nobody hashes every row again.

    Rows with one value share one string, which also saves memory.
    """

    def __init__(self, values: list[str], value_of: Ints) -> None:
        """`values` and `value_of` are as `numbered` gives them."""
        self._as_made: list[str] = np.fromiter(values, object, len(values)).take(value_of).tolist()
        self._values, self._value_of = values, value_of.astype(np.uint32)
        super().__init__(self._as_made)

    @classmethod
    def of_codes(cls, values: list[str], codes: Ints) -> "Column":
        """`values` are distinct, but may be in any order, and some may be in no row."""
        first_rows, value_of = by_first_row(codes)
        return cls([values[code] for code in codes[first_rows].tolist()], value_of)

    def remembered(self) -> tuple[list[str], Ints] | None:
        """None once the list has been changed. Comparing the very same strings is quick."""
        if self != self._as_made:
            return None
        return self._values.copy(), self._value_of.astype(np.int64)


@dataclass(frozen=True, repr=False)
class Records:
    """Columns by field name. Missing text is "". A date is YYYYMMDD, or the digits of a typo."""

    count: int
    text: dict[str, list[str]] = field(default_factory=dict)
    positions: dict[str, Positions] = field(default_factory=dict)
    person: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """Rows with one label are one person. By default each row's label is its own number."""

    aliases: tuple["Records", ...] = ()
    """Other values that each row's person has had, such as a maiden name or a former address.

    Each has the same rows as this, and only the fields that it replaces.
    """
    unnamed: dict[str, Mask] = field(default_factory=dict)
    """By field, the rows that had a stand-in such as "Baby Girl", and now have ""."""

    def __post_init__(self) -> None:
        if not len(self.person):
            object.__setattr__(self, "person", np.arange(self.count))

    def present(self, name: str) -> Mask:
        if name in self.positions:
            return ~np.isnan(self.positions[name].latitude)
        column = self.text[name]
        if isinstance(column, Column) and (known := column.remembered()):
            values, value_of = known
            filled: Mask = value_of != (values.index("") if "" in values else -1)
            return filled
        return np.frombuffer(bytearray(map(bool, column)), bool)

    def codes(self, name: str) -> Ints:
        """A number for each row, equal where the field's values are."""
        if name not in self.positions:
            return numbered(self.text[name])[1]
        axes = (self.positions[name].latitude, self.positions[name].longitude)
        return joint_codes([np.unique(axis, return_inverse=True)[1] for axis in axes])

    def only(self, names: Collection[str]) -> "Records":
        return Records(
            self.count,
            {name: column for name, column in self.text.items() if name in names},
            {name: column for name, column in self.positions.items() if name in names},
        )

    def take(self, rows: Ints) -> "Records":
        order = rows.tolist()
        return Records(
            len(order),
            {name: [column[row] for row in order] for name, column in self.text.items()},
            {name: column.take(rows) for name, column in self.positions.items()},
            self.person[rows],
            tuple(alias.take(rows) for alias in self.aliases),
            {name: column[rows] for name, column in self.unnamed.items()},
        )

    def with_aliases(self) -> "Records":
        """These rows, and then one more of the same person for each alias."""
        found = [(alias, np.flatnonzero(alias.changes(self))) for alias in self.aliases]
        if not any(len(rows) for _, rows in found):
            return self
        every = np.concatenate([np.arange(self.count), *(rows for _, rows in found)])
        longer, start = replace(self, aliases=()).take(every), self.count
        for alias, rows in found:
            added, own = slice(start, start + len(rows)), alias.take(rows)
            for name, column in own.text.items():
                longer.text[name][added] = column
            for name, places in own.positions.items():
                for axis, values in vars(places).items():
                    getattr(longer.positions[name], axis)[added] = values
            start = added.stop
        return longer

    def changes(self, records: "Records") -> Mask:
        """The rows in which this alias has a value that `records` has not."""
        changed = np.zeros(self.count, bool)
        for name, column in self.text.items():
            differs = np.fromiter(map(operator.ne, column, records.text[name]), bool, self.count)
            changed |= differs & self.present(name)
        return changed


def numbered(column: list[str]) -> tuple[list[str], Ints]:
    """The distinct values in the order that they appear, and each row's index among them."""
    if isinstance(column, Column) and (known := column.remembered()):
        return known
    numbers: dict[str, int] = defaultdict(itertools.count().__next__)
    value_of = np.fromiter(map(numbers.__getitem__, column), np.int64, len(column))
    return list(numbers), value_of


def by_first_row(codes: Ints) -> tuple[Ints, Ints]:
    """The first row with each code, in order, and the codes numbered again in that order."""
    rows = np.arange(len(codes))
    first = np.full(int(codes.max(initial=0)) + 1, len(codes))
    np.minimum.at(first, codes, rows)
    first_rows = np.sort(first[first < len(codes)])
    first[codes[first_rows]] = rows[: len(first_rows)]
    return first_rows, first[codes]


def joint_codes(columns: Sequence[Ints]) -> Ints:
    """A number from 0 up for each row, equal where all the columns' numbers are."""
    joint: Ints = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        joint = factorise(joint.astype(np.int64) * (int(codes.max(initial=0)) + 1) + codes)[1]
    return joint
