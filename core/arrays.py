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


def as_words(filters: Filters) -> Words:
    """Copy the filters into rows of 64-bit words, padded with zero bits."""
    count, width = filters.shape
    padded = np.zeros((count, -(-width // 8) * 8), np.uint8)
    padded[:, :width] = filters
    return padded.view(np.uint64)


def popcounts(rows: Filters | Words) -> Ints:
    counts: Ints = np.bitwise_count(rows).sum(axis=-1, dtype=np.int64)
    return counts
