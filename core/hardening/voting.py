"""SAUL's hot loop."""

import numpy as np

from nearlink.core.base import simd
from nearlink.core.base.arrays import Filters, Ints, Words, as_words, bytes_for, popcounts
from nearlink.core.base.compiled import compiled
from nearlink.core.base.simd import shared_bits

_ROWS_IN_CACHE = 128


def xor_of_votes(filters: Filters, ballots: Filters, votes: int, length: int) -> Filters:
    """A vote passes if the record's set bits say yes more often than all the bits do.

    Against a plain half, the bits that non-matches share by chance would make them vote alike.
    """
    result = np.zeros((len(filters), bytes_for(len(ballots) // votes)), np.uint8)
    ballot_words, ayes = as_words(ballots, simd.WORDS), popcounts(ballots)
    for start in range(0, len(filters), _ROWS_IN_CACHE):
        block = slice(start, start + _ROWS_IN_CACHE)
        words = as_words(filters[block], simd.WORDS)
        _vote(words, popcounts(words), ballot_words, ayes, votes, length, result[block])
    return result


@compiled
def _vote(
    words: Words, sizes: Ints, ballots: Words, ayes: Ints, votes: int, length: int, result: Filters
) -> None:
    for ballot in range(len(ballots)):
        bit = ballot // votes
        byte, mask, all_ayes = np.uint64(bit >> 3), 128 >> (bit & 7), ayes[ballot]
        for row in range(len(words)):
            passed = shared_bits(words, row, ballots, ballot) * length > sizes[row] * all_ayes
            result[row, byte] ^= mask * passed
