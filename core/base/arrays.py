"""Array types and the layout of packed filters."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Filters: TypeAlias = NDArray[np.uint8]
"""One filter a row. Bit i is in byte i // 8, most significant bit first, as in np.packbits."""

Words: TypeAlias = NDArray[np.uint64]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]


def bytes_for(bits: int) -> int:
    return -(-bits // 8)


def aligned_words(*shape: int) -> Words:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    count = int(np.prod(shape))
    spare = np.zeros(count + 8, np.uint64)
    skip = -spare.ctypes.data % 64 // 8
    return spare[skip : skip + count].reshape(shape)


def as_words(filters: Filters, multiple: int = 1) -> Words:
    """Copy the filters into rows of a multiple of so many 64-bit words, padded with zeros."""
    count, width = filters.shape
    words = aligned_words(count, -(-width // (8 * multiple)) * multiple)
    words.view(np.uint8)[:, :width] = filters
    return words


def popcounts(rows: Filters | Words) -> Ints:
    counts: Ints = np.bitwise_count(rows).sum(axis=-1, dtype=np.int64)
    return counts


def whole_rows(rows: NDArray[Any]) -> NDArray[np.void]:
    """Each row as one value of raw bytes, to sort, compare or list."""
    return np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()


def count_copies(rows: Filters | Words) -> Ints:
    """For each row, how many rows equal it, itself included."""
    _, kind, counts = np.unique(whole_rows(rows), return_inverse=True, return_counts=True)
    return counts[kind]


def distinct(codes: Ints) -> Ints:
    """As `np.unique`, whose hash table is many times slower than a sort on large arrays."""
    ordered = np.sort(codes)
    return np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])


def factorise(codes: Ints) -> tuple[Ints, Ints]:
    """The sorted distinct values of non-negative codes, and each code's index among them."""
    top = int(codes.max(initial=0))
    if top > 8 * len(codes):
        return np.unique(codes, return_inverse=True)
    seen = np.zeros(top + 1, bool)
    seen[codes] = True
    return np.flatnonzero(seen), (np.cumsum(seen, dtype=np.int32) - 1)[codes]


def run_starts(lengths: Ints) -> Ints:
    """Where each run begins when they are laid end to end, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(lengths)))


def places_in_runs(lengths: Ints) -> Ints:
    """0, 1, 2, ... counted afresh in each run."""
    starts = run_starts(lengths)
    return np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)
