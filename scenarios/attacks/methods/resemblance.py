"""How alike two people's CLKs will be, whatever the key. The attacker learns it from her list."""

import hashlib

import numpy as np
from msgspec.structs import replace
from scipy.optimize import nnls

from nearlink.core.base import simd
from nearlink.core.base.arrays import Filters, Floats, Ints, Words, as_words, popcounts
from nearlink.core.base.compiled import compiled
from nearlink.core.base.randomness import DeriveKey, framed
from nearlink.core.base.simd import shared_bits
from nearlink.core.encoding.encoder import encode
from nearlink.core.hardening.bit_flip import BitFlip
from nearlink.core.hardening.salt import Salt
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema

_PLAIN_BITS, _MOST_KEYS = 4096, 4
_CALIBRATION_RECORDS = 1000
_TERMS = 13


def own_key(number: int) -> DeriveKey:
    """Keys that the attacker makes up. They have nothing to do with the run's."""
    return lambda *labels: hashlib.sha256(framed("attacker", str(number), *labels)).digest()


def own_clks(people: Records, schema: Schema, key: int = 0) -> Filters:
    """Her list under one of her own keys, and with noise that is the same each time."""
    derive = own_key(key)
    return encode(people, schema, derive, derive("noise"))[:, : schema.clk_bytes]


def unit_rows(rows: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    unit: Floats = rows / np.maximum(lengths, 1e-9)[:, None]
    return unit


def standardised(bits: Filters) -> Floats:
    """Rows whose dot products are correlations. A blank row stays zero."""
    rows = bits.astype(np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    return unit_rows(rows)


def centred(bits: Filters) -> Floats:
    """The same, once what everyone shares is taken away."""
    rows = standardised(bits)
    return unit_rows((rows - rows.mean(axis=0)) * bits.max(axis=1, keepdims=True))


def salts_of(people: Records, schema: Schema) -> Ints:
    """One number for those whose salts are all equal."""
    salts = [
        [value[: step.characters] for value in people.text[step.field]]
        for step in schema.hardening
        if isinstance(step, Salt)
    ]
    if not salts:
        return np.zeros(people.count, np.int64)
    numbers: Ints = np.unique(np.array(salts).T, axis=0, return_inverse=True)[1].ravel()
    return numbers


def unhardened(schema: Schema) -> Schema:
    return replace(schema, hardening=tuple(s for s in schema.hardening if not s.changes_bits))


class Resemblance:
    """The expected correlation of the CLKs of people on a list.

    It is a curve of the correlation of their unhardened filters. Fitting the curve to her own
    hardened CLKs adapts every attack to a defence that it has never heard of.
    """

    def __init__(self, people: Records, schema: Schema) -> None:
        plain, self.count = unhardened(schema), people.count
        keys = min(_MOST_KEYS, -(-_PLAIN_BITS // schema.length))
        filters = np.hstack([own_clks(people, plain, key) for key in range(keys)])
        self._plain = Correlations(filters, keys * schema.length)
        self._salts = salts_of(people, schema)
        mixing = tuple(step for step in schema.hardening if not isinstance(step, Salt | BitFlip))
        self._weights = None
        if mixing != plain.hardening:
            self._weights = self._fit(people, replace(schema, hardening=mixing))

    def _fit(self, people: Records, schema: Schema) -> Floats:
        """Weights of powers. None is negative, so the result is still a covariance."""
        sample = np.arange(min(people.count, _CALIBRATION_RECORDS))
        own = Correlations(own_clks(people.take(sample), schema), schema.output_length)
        plain, hardened = (one.between(sample, sample).ravel() for one in (self._plain, own))
        bins = np.rint(100 * (plain + 1)).astype(np.int64)
        counts = np.bincount(bins)
        x, y = (
            np.bincount(bins, values)[counts > 0] / counts[counts > 0]
            for values in (plain, hardened)
        )
        trust = counts[counts > 0] ** 0.25
        powers = np.vander(x, _TERMS, increasing=True)
        weights: Floats = nnls(powers * trust[:, None], y * trust, maxiter=1000)[0]
        return np.trim_zeros(weights.astype(np.float32), "b")

    def between(self, rows: Ints, columns: Ints) -> Floats:
        alike = self._plain.between(rows, columns)
        if self._weights is not None:
            plain, alike = alike, np.zeros_like(alike)
            for weight in self._weights[::-1]:
                alike *= plain
                alike += weight
        if self._salts.any():
            alike *= self._salts[rows, None] == self._salts[columns]
        return alike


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
