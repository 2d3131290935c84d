"""Keyed randomness in bulk, from AES-256, and a fast hash for what is never shown."""

import hmac
import threading
from typing import Any

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from nearlink.core.base.arrays import Ints, Words
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.base.randomness import framed

_BLOCK_BYTES = 16
_SHUFFLE_DRAWS = 1 << 16


class Keystream:
    """A pseudorandom function of 128-bit blocks. Each purpose takes its own, by `under`."""

    def __init__(self, key: bytes) -> None:
        self.key = key
        self._own = threading.local()  # A cipher serves one thread.

    def under(self, *labels: object) -> "Keystream":
        return Keystream(hmac.digest(self.key, framed(*map(str, labels)), "sha256"))

    @property
    def word(self) -> np.uint64:
        return np.uint64(int.from_bytes(self.key[:8], "little"))

    def encrypt(self, blocks: Words) -> Words:
        """Each two words are one block."""
        out = np.empty(blocks.size + 2, np.uint64)  # The library asks for a block to spare.
        if not hasattr(self._own, "cipher"):
            self._own.cipher = Cipher(algorithms.AES(self.key), modes.ECB()).encryptor()
        if blocks.size:
            self._own.cipher.update_into(blocks.data.cast("B"), out.data.cast("B"))
        return out[:-2].reshape(blocks.shape)

    def at(self, points: Ints | Words, first: int = 0, blocks: int = 1) -> Words:
        """[point, word]: the blocks (point, first), (point, first + 1) and so on."""
        counters = np.empty((len(points), 2 * blocks), np.uint64)
        _count(points.astype(np.uint64), first, counters)
        return self.encrypt(counters)

    def words(self, count: int) -> Words:
        return self.at(np.arange(-(-count // 2))).ravel()[:count]

    def shuffle(self, count: int) -> Ints:
        """A permutation, by Fisher and Yates. Draws that would bias it are passed over."""
        order = np.arange(count, dtype=np.int32)
        left, batch = count, 0
        while left > 1:
            blocks = min(_SHUFFLE_DRAWS, left) // 4 + 4
            draws = self.at(np.array([batch]), 0, blocks).view(np.uint32)[0]
            left, batch = _swap(order, left, draws), batch + 1
        return order


@compiled
def _count(points: Words, first: int, counters: Words) -> None:
    for row in range(len(points)):
        for block in range(counters.shape[1] // 2):
            counters[row, 2 * block] = points[row]
            counters[row, 2 * block + 1] = first + block


@compiled
def _swap(order: Ints, left: int, draws: Ints) -> int:
    """Lemire's way to a fair number under `left`."""
    for draw in draws:
        scaled = np.int64(draw) * left
        rest = scaled & 0xFFFFFFFF
        if left > 1 and (rest >= left or rest >= (1 << 32) % left):
            left -= 1
            order[left], order[scaled >> 32] = order[scaled >> 32], order[left]
    return left


def mixed(word: Any) -> Any:
    """SplitMix64's finaliser, for 64-bit words. It is no cipher."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


mix = inlined(mixed)


def fractions(words: Words, salt: int) -> Any:
    """For each word, a number from 0 up to 1 that depends on it and the salt alone."""
    return (mixed(words + np.uint64(salt)) >> np.uint64(11)) / 2.0**53
