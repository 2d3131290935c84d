"""Cleaned records, as the encoder takes them. They hold no ids."""

from dataclasses import dataclass, field

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask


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


@dataclass(frozen=True, repr=False)
class Records:
    """Columns by field name. Missing text is "". A date is YYYYMMDD, or the digits of a typo."""

    count: int
    text: dict[str, list[str]] = field(default_factory=dict)
    positions: dict[str, Positions] = field(default_factory=dict)
    person: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """Rows with one label are one person. By default each row's label is its own number."""

    def __post_init__(self) -> None:
        if not len(self.person):
            object.__setattr__(self, "person", np.arange(self.count))

    def present(self, name: str) -> Mask:
        if name in self.positions:
            return ~np.isnan(self.positions[name].latitude)
        return np.frombuffer(bytearray(map(bool, self.text[name])), bool)

    def take(self, rows: Ints) -> "Records":
        order = rows.tolist()
        return Records(
            len(order),
            {name: [column[row] for row in order] for name, column in self.text.items()},
            {name: column.take(rows) for name, column in self.positions.items()},
            self.person[rows],
        )
