"""Levels of agreement between two rows of plaintext, field by field.

Close is one typo away. Alike is a start of the other value, such as an initial or a year.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA, JaroWinkler, Prefix
from rapidfuzz.process import cpdist

from nearlink.core.base.arrays import Floats, Ints, Mask, distinct
from nearlink.core.base.geo import distance_km
from nearlink.core.compare.pairs import Pairs
from nearlink.core.model.comparisons import (
    ALIKE,
    CLOSE,
    DIFFERENT,
    EQUAL,
    PART,
    SLIGHT,
    Comparisons,
    has_two_levels,
    rarity_of,
)
from nearlink.core.records import Positions, Records, numbered
from nearlink.core.schema.fields import Field

_KM_FOR_LEVEL = {SLIGHT: 30.0, PART: 3.0, CLOSE: 0.3}


@dataclass(frozen=True, repr=False)
class Column:
    field: Field
    codes: Ints
    """For each row, its value's place in sorted order. 0 is missing."""
    values: NDArray[np.object_]
    lengths: Ints
    positions: Positions | None = None

    @classmethod
    def of(cls, records: Records, field: Field) -> "Column":
        if field.name in records.positions:
            codes = (records.codes(field.name) + 1) * records.present(field.name)
            positions = records.positions[field.name]
            return cls(field, codes.astype(np.int32), np.zeros(0, object), codes[:0], positions)
        seen, value_of = numbered(records.text[field.name])
        values = sorted({"", *seen})
        place = {value: index for index, value in enumerate(values)}
        codes = np.array([place[value] for value in seen], np.int32)[value_of]
        return cls(field, codes, np.array(values, object), np.array(list(map(len, values))))

    def take(self, rows: Ints) -> "Column":
        return replace(
            self, codes=self.codes[rows], positions=self.positions and self.positions.take(rows)
        )


def levels_of(one: Column, rows: Ints, other: Column, columns: Ints) -> Ints:
    """The columns differ only where names are tried crosswise."""
    left, right = one.codes[rows], other.codes[columns]
    both = (left > 0) & (right > 0)
    levels = np.where((left == right) & (one is other), EQUAL, DIFFERENT).astype(np.uint8) * both
    if has_two_levels(one.field):
        return levels
    if one.field.kind == "date":  # One year is no more than two alike dates.
        levels[(levels == EQUAL) & (one.lengths[left] <= 6)] = ALIKE
    open_ = np.flatnonzero(levels == DIFFERENT)
    if one.positions:
        levels[open_] = _place_levels(
            one.positions.take(rows[open_]), one.positions.take(columns[open_])
        )
    elif len(open_):
        levels[open_] = _text_levels(one, left[open_], other, right[open_])
    return levels


def _place_levels(one: Positions, other: Positions) -> Ints:
    apart = distance_km(one.latitude, one.longitude, other.latitude, other.longitude)
    apart = np.maximum(apart, np.maximum(one.precision_km, other.precision_km))
    return _highest({level: apart < km for level, km in _KM_FOR_LEVEL.items()})


def _text_levels(one: Column, left: Ints, other: Column, right: Ints) -> Ints:
    texts = one.values[left], other.values[right]
    shorter = np.minimum(one.lengths[left], other.lengths[right])
    longer = np.maximum(one.lengths[left], other.lengths[right])
    edits: Ints = cpdist(*texts, scorer=OSA.distance)
    if one.field.kind == "identifier":
        return _highest({CLOSE: edits == 1})
    starts: Mask = edits == longer - shorter
    starts[starts] = (
        cpdist(*(text[starts] for text in texts), scorer=Prefix.similarity) == shorter[starts]
    )
    if one.field.kind == "date":
        close = np.flatnonzero(edits <= 4)
        swapped, same_year = np.zeros((2, len(edits)), bool)
        dates = list(zip(texts[0][close].tolist(), texts[1][close].tolist(), strict=True))
        swapped[close] = [a == b[:4] + b[6:] + b[4:6] for a, b in dates]
        same_year[close] = [a[:4] == b[:4] for a, b in dates]
        whole = shorter > 4
        return _highest(
            {
                PART: same_year | (edits <= np.where(whole, 3, 1)),
                ALIKE: starts | (whole & (edits == 2)),
                CLOSE: whole & ~starts & ((edits == 1) | swapped),
            }
        )
    found = {
        SLIGHT: edits <= 0.45 * longer,
        PART: edits <= 0.3 * longer,
        ALIKE: starts,
        CLOSE: (edits <= 1 + longer // 12) & (longer > 3),
        EQUAL: edits == 0,
    }
    if one.field.kind == "name":
        likeness: Floats = cpdist(*texts, scorer=JaroWinkler.similarity)
        found |= {SLIGHT: likeness >= 0.72, PART: likeness >= 0.85}
    return _highest(found)


def _highest(reached: dict[int, Mask]) -> Ints:
    levels: Ints = np.max([np.uint8(level) * found for level, found in reached.items()], axis=0)
    return np.maximum(levels, np.uint8(DIFFERENT))


def compare(columns: list[Column], pairs: Pairs) -> Ints:
    """[field, pair]. A given name and a surname that fit better crosswise are taken so."""
    rows, others, _ = pairs
    levels = np.stack([levels_of(column, rows, column, others) for column in columns])
    index = {column.field.name: at for at, column in enumerate(columns)}
    if "given_name" in index and "surname" in index:
        names = [index["given_name"], index["surname"]]
        given, surname = (columns[at] for at in names)
        poor = np.flatnonzero((levels[names] < PART).all(axis=0))
        crosswise = np.stack(
            [
                levels_of(given, rows[poor], surname, others[poor]),
                levels_of(surname, rows[poor], given, others[poor]),
            ]
        )
        swapped = (crosswise >= CLOSE).any(axis=0) & (crosswise != DIFFERENT).all(axis=0)
        levels[np.ix_(names, poor[swapped])] = np.minimum(crosswise[:, swapped], CLOSE)
    return levels


class Frequencies:
    """How many people have each row's values."""

    def __init__(self, columns: list[Column], person: Ints) -> None:
        self._columns, self._holders, self._usual = columns, [], []
        for column in columns:
            held = distinct(column.codes.astype(np.int64) << 32 | person) >> 32
            holders = np.bincount(held).astype(np.int32)
            held = held[column.lengths[held] > 6] if column.field.kind == "date" else held[held > 0]
            self._holders.append(holders[column.codes])
            self._usual.append(float(np.maximum(holders[held] - 1, 1).mean()) if len(held) else 1)

    def with_rarity(self, levels: Ints, pairs: Pairs) -> Comparisons:
        rarity = np.empty(levels.shape, np.float16)
        for at, (column, holders) in enumerate(zip(self._columns, self._holders, strict=True)):
            ends = holders[pairs.rows], holders[pairs.columns]
            rarity[at] = rarity_of(column.field, levels[at], *ends, self._usual[at])
        return Comparisons(levels, rarity)
