"""Finding four filters whose XOR has few bits set, without trying every four.

If a ^ b ^ c ^ d is light, then a ^ b and c ^ d agree at most places, and often at all of a few
places chosen by chance. So pairs are hashed by those places, and only those that collide are tried.
"""

import numpy as np

from nearlink.core.base import simd
from nearlink.core.base.arrays import Filters, Floats, Ints, Words, as_words
from nearlink.core.base.compiled import compiled, inlined
from nearlink.core.base.simd import add_words, count_ones, differ, load, spread, total
from nearlink.scenarios.attacks.correlation import Correlations
from nearlink.scenarios.attacks.graphs import blocks, sample

_MOST_PAIRS, _MOST_FOUND = 1 << 20, 1 << 17
_SAMPLED = 1000
_HASHINGS = 150
_LONGEST_CHAIN = 8
_MIXER = 0x5851F42D4C957F2D
_LEAST_BIAS, _STANDARD_ERRORS = 0.25, 7.5


def light_tuples(filters: Filters, length: int) -> tuple[Ints, Floats]:
    """Rows of four, and each XOR's bias: 1 if no bit is set, and 0 if half are, as by chance."""
    least_bias = max(_LEAST_BIAS, _STANDARD_ERRORS / length**0.5)
    heaviest = int(length * (1 - least_bias) / 2)
    bits, words = np.unpackbits(filters, axis=1, count=length), as_words(filters, simd.WORDS)
    pairs = _likeliest_pairs(filters, length, least_bias)
    width = min(length, max(1, len(pairs)).bit_length())
    rng = np.random.default_rng(0)
    found: Ints = np.empty((0, 5), np.int64)
    for _ in range(_HASHINGS):
        keys = bits[:, rng.permutation(length)[:width]] @ (1 << np.arange(width, dtype=np.int32))
        found = np.vstack([found, _collide(words, keys, pairs, width, heaviest)])
        if len(found) > _MOST_FOUND:
            found = _distinct(found)[: _MOST_FOUND // 2]
            heaviest = min(heaviest, found[-1, 0]) if len(found) == _MOST_FOUND // 2 else heaviest
    found = _distinct(found)
    return found[:, 1:], 1 - 2 * found[:, 0] / length


def _distinct(found: Ints) -> Ints:
    """The lightest first. Sorting one hash a row is far faster than sorting the rows."""
    hashes = np.zeros(len(found), np.int64)
    for rows in found.T[1:]:
        hashes = (hashes + rows) * _MIXER
    distinct: Ints = found[np.unique(hashes, return_index=True)[1]]
    return distinct[np.argsort(distinct[:, 0].astype(np.uint16), kind="stable")]


def _likeliest_pairs(filters: Filters, length: int, least_bias: float) -> Ints:
    """Neighbours in a tuple share a value, so they are a little more alike than strangers.

    Copies are left out, as are pairs that are light by themselves, or any two such would do.
    """
    rows = np.sort(np.unique(filters, axis=0, return_index=True)[1])
    rows = rows[filters[rows].any(axis=1)]
    if len(rows) < 4:
        return np.empty((0, 2), np.int32)
    alike, some = Correlations(filters, length), rows[sample(len(rows), _SAMPLED)]
    kept = min(1.0, 2 * _MOST_PAIRS / len(rows) ** 2)
    usual = alike.between(some, some)[np.triu_indices(len(some), 1)]
    floor = np.quantile(usual, 1 - kept) if kept < 1 else -1
    pairs = []
    for block in blocks(len(rows), 256):
        first, second = rows[block], rows[block[0] :]
        edges = alike.between(first, second)
        wanted = (edges >= floor) & (edges < least_bias**0.5) & (first[:, None] < second)
        at, to = np.nonzero(wanted)
        pairs.append(np.column_stack([first[at], second[to]]).astype(np.int32))
    return np.vstack(pairs)


@inlined
def _weight(words: Words, a: int, b: int, c: int, d: int) -> int:
    width, counts = words.shape[1], spread(0)
    for word in range(0, width, simd.WORDS):
        one = differ(load(words, a * width + word), load(words, b * width + word))
        other = differ(load(words, c * width + word), load(words, d * width + word))
        counts = add_words(counts, count_ones(differ(one, other)))
    return int(total(counts))


@compiled
def _collide(words: Words, keys: Ints, pairs: Ints, width: int, heaviest: int) -> Ints:
    """The weight and the sorted rows of each light tuple whose two pairs hash alike."""
    latest, earlier = np.full(1 << width, -1, np.int32), np.empty(len(pairs), np.int32)
    for pair in range(len(pairs)):
        key = keys[pairs[pair, 0]] ^ keys[pairs[pair, 1]]
        earlier[pair], latest[key] = latest[key], pair
    found, count = np.empty((_MOST_FOUND, 5), np.int64), 0
    for later in np.flatnonzero(earlier >= 0):
        a, b, other = pairs[later, 0], pairs[later, 1], earlier[later]
        for _ in range(_LONGEST_CHAIN):
            c, d = pairs[other, 0], pairs[other, 1]
            weight = _weight(words, a, b, c, d)
            if (
                weight <= heaviest
                and a != c
                and a != d
                and b != c
                and b != d
                and count < len(found)
            ):
                found[count, 0] = weight
                found[count, 1:] = np.sort(np.array([a, b, c, d]))
                count += 1
            other = earlier[other]
            if other < 0:
                break
    return found[:count]
