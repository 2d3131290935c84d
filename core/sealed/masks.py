"""Masks and shuffles from AES-CTR. Two parties with one key draw the same."""

import hmac
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

from nearlink.core.base.arrays import Ints, Mask, Shorts, aligned_shorts
from nearlink.core.base.compiled import compiled
from nearlink.core.base.randomness import framed

Values = TypeVar("Values", bound=NDArray[Any])

_BLOCK_BYTES = 16
_PIECE_BYTES = 1 << 18


@dataclass(frozen=True)
class Masks:
    """Each list of labels has a key stream of its own."""

    key: bytes = field(repr=False)

    def under(self, *labels: str | int) -> "Masks":
        return Masks(hmac.digest(self.key, framed(*map(str, labels)), "sha256"))

    def numbers(self, *shape: int) -> Shorts:
        numbers = np.empty(shape, np.int16)
        _fill(self._stream(0), numbers)
        return numbers

    def flags(self, count: int) -> Mask:
        return np.unpackbits(self.numbers(-(-count // 16)).view(np.uint8), count=count).view(bool)

    def rows(self, rows: range, length: int) -> Shorts:
        """Some rows of an endless matrix. A row is a whole number of AES blocks."""
        numbers = aligned_shorts(len(rows), length)
        _fill(self._stream(2 * length * rows.start), numbers)
        return numbers

    def scattered_rows(self, rows: Ints, length: int) -> Shorts:
        numbers = aligned_shorts(len(rows), length)
        for row, line in zip(rows.tolist(), numbers, strict=True):
            _fill(self._stream(2 * length * row), line)
        return numbers

    def shuffled(self, values: Values) -> Values:
        """In place, by Fisher and Yates, with every order equally likely."""
        stream, draws = self._stream(0), np.empty(min(len(values), _PIECE_BYTES // 4), np.uint32)
        unplaced = len(values)
        while unplaced > 1:
            _fill(stream, draws)
            unplaced = _shuffle(values, unplaced, draws)
        return values

    def origins(self, count: int) -> Ints:
        """For each place in a shuffled list, where its value came from."""
        return self.shuffled(np.arange(count, dtype=np.int32))

    def _stream(self, first_byte: int) -> Any:
        counter = (first_byte // _BLOCK_BYTES).to_bytes(_BLOCK_BYTES, "big")
        return Cipher(algorithms.AES(self.key), modes.CTR(counter)).encryptor()


@cache
def _zeros() -> memoryview:
    return memoryview(bytes(_PIECE_BYTES))


def _fill(stream: Any, numbers: NDArray[Any]) -> None:
    target = numbers.reshape(-1).view(np.uint8).data
    for start in range(0, len(target), _PIECE_BYTES):
        piece = target[start : start + _PIECE_BYTES]
        stream.update_into(_zeros()[: len(piece)], piece)


@compiled
def _shuffle(values: NDArray[Any], unplaced: int, draws: NDArray[np.uint32]) -> int:
    """Use up the draws, and return how many values are still to place."""
    left, bits, low_bits = np.uint64(unplaced), np.uint64(32), np.uint64(0xFFFFFFFF)
    for draw in draws:
        if left < 2:
            break
        # Lemire's method: the few draws that would favour some places are thrown away.
        wide = np.uint64(draw) * left
        if wide & low_bits < left and wide & low_bits < (low_bits + np.uint64(1)) % left:
            continue
        left -= np.uint64(1)
        values[left], values[wide >> bits] = values[wide >> bits], values[left]
    return int(np.int64(left))
