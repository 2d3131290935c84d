"""Correlations between packed filters, which need a thirty-second of the memory of floats."""

import numpy as np

from nearlink.core.base import simd
from nearlink.core.base.arrays import Filters, Floats, Ints, Words, as_words, popcounts
from nearlink.core.base.compiled import compiled
from nearlink.core.base.simd import shared_bits


class Correlations:
    def __init__(self, filters: Filters, length: int) -> None:
        self._words, self._length = as_words(filters, simd.WORDS), length
        self.count = len(filters)
        self._fill = popcounts(self._words) / length
        spread = np.sqrt(self._fill * (1 - self._fill))
        self._scale = (spread > 0) / np.maximum(spread, 1e-9)

    def between(self, rows: Ints, columns: Ints) -> Floats:
        """A blank filter has none with any other."""
        result = np.empty((len(rows), len(columns)), np.float32)
        _correlate(self._words, self._length, self._fill, self._scale, rows, columns, result)
        return result


@compiled
def _correlate(
    words: Words,
    length: int,
    fill: Floats,
    scale: Floats,
    rows: Ints,
    columns: Ints,
    result: Floats,
) -> None:
    chosen, per_bit = words[columns], 1 / length
    fills, scales = fill[columns], scale[columns]
    for i, row in enumerate(rows):
        for j in range(len(columns)):
            covariance = shared_bits(words, row, chosen, j) * per_bit - fill[row] * fills[j]
            result[i, j] = covariance * scale[row] * scales[j]
