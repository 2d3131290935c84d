"""CLKs with the same bits as clkhash 0.18.3. nearlink's own encoder shares nothing with this."""

import hashlib
import hmac
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from nearlink.core.base.arrays import Filters, Mask, bytes_for
from nearlink.core.base.progress import Progress, silent
from nearlink.core.clkhash.schema import ClkhashSchema, Hashed, Strategy
from nearlink.core.clkhash.tokens import tokens_of

_WORDS_PER_BLOCK = 32
_CACHED_BITS = 2**29
_ROWS_PER_STEP = 10_000


@dataclass(frozen=True, repr=False)
class Encoded:
    filters: Filters
    refused: list[Mask]
    """For each hashed feature, the cells that clkhash would refuse. They set no bits."""


def encode_like_clkhash(
    columns: Sequence[Sequence[str]],
    count: int,
    schema: ClkhashSchema,
    secret: bytes,
    progress: Progress = silent,
) -> Encoded:
    """`columns` has one column for each feature of `schema.hashed`."""
    config, keys = schema.config, _keys(schema, secret)
    features = [_Feature(one, keys, config.unfolded_length) for one in schema.hashed]
    refused = [np.zeros(count, bool) for _ in features]
    width, packed = bytes_for(config.length), bytearray()
    for row, *cells in zip(range(count), *columns, strict=True):
        bits = 0
        for index, (feature, cell) in enumerate(zip(features, cells, strict=True)):
            try:
                bits |= feature.bits(cell)
            except ValueError:
                refused[index][row] = True
        for fold in reversed(range(config.xor_folds)):
            half = config.length << fold
            bits = (bits >> half) ^ (bits & ((1 << half) - 1))
        packed += (bits << (8 * width - config.length)).to_bytes(width, "big")
        if row % _ROWS_PER_STEP == 0:
            progress("Encoding", row, count)
    progress("Encoding", count, count)
    return Encoded(np.frombuffer(packed, np.uint8).reshape(count, width), refused)


def _keys(schema: ClkhashSchema, secret: bytes) -> list[bytes]:
    """Two for each feature, ignored ones too."""
    kdf = schema.config.kdf
    algorithm = hashes.SHA256() if kdf.hash == "SHA256" else hashes.SHA512()
    total = 2 * len(schema.features) * kdf.key_size
    stream = HKDF(algorithm, total, kdf.salt, kdf.info).derive(secret)
    return [stream[start : start + kdf.key_size] for start in range(0, total, kdf.key_size)]


class _Feature:
    """A filter is an integer here, with bit 0 of the filter as its highest bit."""

    def __init__(self, feature: Hashed, keys: list[bytes], length: int) -> None:
        self._feature, self._length = feature, length
        self._key, self._second_key = keys[2 * feature.position : 2 * feature.position + 2]
        remembered = lru_cache(min(2**16, _CACHED_BITS // length))
        self.bits = remembered(self._cell_bits)
        self._remembered_token_bits = remembered(self._token_bits)

    def _cell_bits(self, cell: str) -> int:
        tokens, bits = tokens_of(cell, self._feature), 0
        counts = _insertions(len(tokens), self._feature.hashing.strategy)
        for token, count in zip(tokens, counts, strict=True):
            bits |= self._remembered_token_bits(token, count)
        return bits

    def _token_bits(self, token: str, count: int) -> int:
        blake = self._feature.hashing.hash.type == "blakeHash"
        draw = self._blake if blake else self._double_hash
        positions = {
            word % self._length for word in draw(self._feature.format.to_bytes(token), count)
        }
        return sum(1 << (self._length - 1 - position) for position in positions)

    def _blake(self, token: bytes, count: int) -> Sequence[int]:
        blocks = (
            hashlib.blake2b(token, key=self._key, salt=str(block).encode()).digest()
            for block in range(-(-count // _WORDS_PER_BLOCK))
        )
        return struct.unpack_from(f"<{count}H", b"".join(blocks))

    def _double_hash(self, token: bytes, count: int) -> Sequence[int]:
        def number(key: bytes, message: bytes, algorithm: str) -> int:
            return int.from_bytes(hmac.digest(key, message, algorithm), "big") % self._length

        start, step = number(self._key, token, "sha1"), number(self._second_key, token, "md5")
        retry = 0
        while not step and self._feature.hashing.hash.prevent_singularity:
            step = number(self._second_key, token + chr(retry).encode(), "md5")
            retry += 1
        return [start + index * step for index in range(count)]


def _insertions(tokens: int, strategy: Strategy) -> list[int]:
    if strategy.bits_per_feature is None:
        return [strategy.bits_per_token or 0] * tokens
    each, extra = divmod(strategy.bits_per_feature, max(tokens, 1))
    return [each + (index < extra) for index in range(tokens)]
