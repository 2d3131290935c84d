"""From cleaned values to tokens. Nothing here is hashed yet."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from nearlink.core.arrays import Ints, factorise, places_in_runs, run_starts, whole_rows
from nearlink.core.location import hash_positions
from nearlink.core.randomness import DeriveKey
from nearlink.core.records import Positions, Records
from nearlink.core.schema import CategoryField, DateField, Field, LocationField, NameField, Schema

_Split: TypeAlias = tuple[list[bytes], Ints, Ints]
"""The distinct tokens, how many each value has, and which they are."""


@dataclass(frozen=True, repr=False)
class Tokens:
    """A column's tokens, stored once for each distinct value.

    Record r has value `v = value_of[r]`. Its tokens are the entries of `vocabulary` numbered
    `ids[starts[v]:starts[v + 1]]`, and they share `insertions` between them.
    """

    vocabulary: list[bytes]
    value_of: Ints
    starts: Ints
    ids: Ints
    insertions: int

    def repeats(self) -> Ints:
        """For each value, how many bits each of its tokens sets."""
        counts = np.maximum(np.diff(self.starts), 1)
        nearest: Ints = np.maximum(1, (2 * self.insertions + counts) // (2 * counts))
        return nearest

    def of(self, record: int) -> list[bytes]:
        value = self.value_of[record]
        return [self.vocabulary[i] for i in self.ids[self.starts[value] : self.starts[value + 1]]]


def tokenise(records: Records, field: Field, schema: Schema, derive: DeriveKey) -> Iterator[Tokens]:
    """A field's tokens. A location gives one batch a hash function, to keep memory small."""
    insertions = schema.insertions(field)
    if isinstance(field, LocationField):
        key = derive("field", field.name, "lsh")
        yield from _location_tokens(records.positions[field.name], field, key, insertions)
        return
    numbers: dict[str, int] = defaultdict(itertools.count().__next__)
    value_of = np.fromiter(map(numbers.__getitem__, records.text[field.name]), np.int64)
    values = list(numbers)
    if isinstance(field, CategoryField):
        vocabulary, counts, ids = _exact(values)
    elif isinstance(field, DateField):
        vocabulary, counts, ids = (_date_parts if field.tokens == "parts" else _digits)(values)
    else:
        vocabulary, counts, ids = _ngrams(values, field.ngram)
        if isinstance(field, NameField) and field.initial:
            vocabulary, counts, ids = _with_initials(values, (vocabulary, counts, ids))
    yield Tokens(vocabulary, value_of, run_starts(counts), ids, insertions)


def _code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)


def _lengths(values: list[str]) -> Ints:
    return np.fromiter(map(len, values), np.int64, len(values))


def _exact(values: list[str]) -> _Split:
    vocabulary = [value.encode() for value in values if value]
    return vocabulary, np.minimum(_lengths(values), 1), np.arange(len(vocabulary))


def _digits(values: list[str]) -> _Split:
    lengths, letters = _lengths(values), _code_points("".join(values))
    base = int(letters.max(initial=0)) + 1
    codes, ids = factorise(places_in_runs(lengths) * base + letters)
    return [f"{c // base}:{chr(c % base)}".encode() for c in codes.tolist()], lengths, ids


def _date_parts(values: list[str]) -> _Split:
    """Strangers share most single digits, but few of these. A day-month swap changes none."""
    numbers: dict[str, int] = {}
    ids = []
    for date in filter(None, values):
        year, (low, high) = date[:4], sorted((date[4:6], date[6:]))
        for token in (f"y{year}", f"y{year}:{low}", f"y{year}:{high}", f"d{low}:{high}"):
            ids.append(numbers.setdefault(token, len(numbers)))
    counts = 4 * np.minimum(_lengths(values), 1)
    return [token.encode() for token in numbers], counts, np.array(ids, np.int64)


def _with_initials(values: list[str], split: _Split) -> _Split:
    """One more token for the first letter, which typos and nicknames tend to spare."""
    vocabulary, counts, ids = split
    letters, letter_ids = factorise(_code_points("".join(value[:1] for value in values)))
    initials = [f"initial:{chr(letter)}".encode() for letter in letters.tolist()]
    ids = np.insert(ids, run_starts(counts)[:-1][counts > 0], len(vocabulary) + letter_ids)
    return vocabulary + initials, counts + (counts > 0), ids


def _ngrams(values: list[str], size: int) -> _Split:
    """Every window of `size` characters, with size - 1 spaces before and after the value."""
    padding = " " * (size - 1)
    lengths = _lengths(values)
    # Neighbours share their padding, so the windows of the joined text are just those wanted.
    letters = _code_points(padding.join(["", *filter(None, values), ""]))
    counts = np.where(lengths > 0, lengths + size - 1, 0)
    base, total = int(letters.max(initial=0)) + 1, int(counts.sum())
    windows = letters[:total]
    for shift in range(1, size):
        windows = windows * base + letters[shift : shift + total]
    codes, ids = factorise(windows)
    powers = [base**power for power in reversed(range(size))]
    grams = ["".join(chr(c // power % base) for power in powers) for c in codes.tolist()]
    return [gram.encode() for gram in grams], counts, ids


def _location_tokens(
    positions: Positions, field: LocationField, key: bytes, count: int
) -> Iterator[Tokens]:
    known = np.flatnonzero(~np.isnan(positions.latitude))
    if not len(known):
        return
    placed = positions.take(known)
    hashed = hash_positions(placed.latitude, placed.longitude, field, key, count)
    for index, buckets in enumerate(hashed):
        cells, ids = _distinct_cells(buckets.cells)
        rows = np.column_stack([np.full(cells.shape[1], index), cells.T]).astype(">i4", order="C")
        vocabulary = whole_rows(rows).tolist()
        # Value 0 has no token. A coarse position must not claim a cell finer than itself.
        value_of = np.zeros(len(positions.latitude), np.int64)
        value_of[known] = np.where(placed.precision_km <= buckets.width_km, ids + 1, 0)
        starts = np.concatenate(([0], np.arange(len(vocabulary) + 1)))
        yield Tokens(vocabulary, value_of, starts, np.arange(len(vocabulary)), 1)


def _distinct_cells(cells: Ints) -> tuple[Ints, Ints]:
    lowest = cells.min(axis=1, keepdims=True)
    shifted = cells - lowest
    shape = (shifted.max(axis=1) + 1).tolist()
    codes, ids = factorise(np.asarray(np.ravel_multi_index(tuple(shifted), shape)))
    return np.stack(np.unravel_index(codes, shape)) + lowest, ids
