"""Hashing tokens into Bloom filters."""

import numpy as np
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC

from nearlink.core.base.arrays import Filters, Ints, run_starts
from nearlink.core.base.compiled import compiled
from nearlink.core.encoding.tokens import Tokens

_WORDS_PER_DIGEST = 16


def insert(filters: Filters, tokens: Tokens, key: bytes, segment: range) -> None:
    """Set each record's bits for these tokens, within `segment` of its filter."""
    repeats = tokens.repeats()
    needed = np.zeros(len(tokens.vocabulary), np.int64)
    np.maximum.at(needed, tokens.ids, np.repeat(repeats, np.diff(tokens.starts)))
    positions = segment.start + bit_positions(tokens.vocabulary, needed, key, len(segment))
    arrays = (tokens.starts, tokens.ids, repeats, run_starts(needed), positions)
    table = [np.ascontiguousarray(array, np.int64) for array in arrays]
    if tokens.insertions == 1:
        _set_bits(filters, tokens.value_of.astype(np.int64), *table)
    else:  # Many records have one value, and copying its filter beats setting its bits again.
        by_value = np.zeros((len(repeats), filters.shape[1]), np.uint8)
        _set_bits(by_value, np.arange(len(repeats), dtype=np.int64), *table)
        _add_rows(filters, by_value, tokens.value_of)


def bit_positions(vocabulary: list[bytes], needed: Ints, key: bytes, length: int) -> Ints:
    """The first `needed` positions of each token, laid end to end.

    Each is an independent HMAC word. Double hashing would leave arithmetic progressions that
    can be read without the key.
    """
    starts = run_starts(needed)
    positions = np.empty(starts[-1], np.int64)
    found = np.zeros(len(needed), np.int64)
    unbiased_below = 65536 - 65536 % length
    keyed, counter = HMAC(key, SHA256()), 0
    while len(short := np.flatnonzero(found < needed)):
        suffix = counter.to_bytes(4, "big")
        digests = [_digest(keyed, vocabulary[i] + suffix) for i in short.tolist()]
        words = np.frombuffer(b"".join(digests), ">u2").reshape(-1, _WORDS_PER_DIGEST)
        words = words.astype(np.int64)
        usable = words < unbiased_below
        slots = found[short, None] + np.cumsum(usable, axis=1) - 1
        usable &= slots < needed[short, None]
        positions[(starts[short, None] + slots)[usable]] = words[usable] % length
        found[short] += usable.sum(axis=1)
        counter += 1
    return positions


def _digest(keyed: HMAC, message: bytes) -> bytes:
    """Copying the keyed state is quicker than taking in the key again."""
    own = keyed.copy()
    own.update(message)
    return own.finalize()


@compiled
def _set_bits(
    filters: Filters,
    value_of: Ints,
    starts: Ints,
    ids: Ints,
    repeats: Ints,
    position_starts: Ints,
    positions: Ints,
) -> None:
    for record in range(len(value_of)):
        value = value_of[record]
        row = filters[record]
        for slot in range(starts[value], starts[value + 1]):
            first = position_starts[ids[slot]]
            for at in range(first, first + repeats[value]):
                position = positions[np.uint64(at)]
                row[np.uint64(position >> 3)] |= 128 >> (position & 7)


@compiled
def _add_rows(filters: Filters, by_value: Filters, value_of: Ints) -> None:
    for record in range(len(value_of)):
        row, bits = filters[record], by_value[value_of[record]]
        for byte in range(len(row)):
            row[byte] |= bits[byte]
