"""Fellegi-Sunter match weights for one filter a field, learnt by EM with no labels.

Each field of a pair is at some level of agreement. Its weight is the log of how much likelier
that level is for one person (m) than for two (u). Three things go beyond the textbook model:
agreeing on a rare value counts for more, the parts of an address are judged together, and
people who live together are a second kind of non-match.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask, factorise
from nearlink.core.schema.model import Schema

# Level 0 is a missing value. For a location, the levels are bands of distance.
_LEVEL_EDGES = np.array([-np.inf, 0.15, 0.3, 0.45, 0.6, 0.8, 0.999])
_LEVELS = len(_LEVEL_EDGES) + 1
_EXACT = _LEVELS - 1
_COARSE_LEVEL = np.array([0, 1, 1, 2, 2, 3, 3, 4])
_PRIOR_M = np.array([0, 0.03, 0.02, 0.03, 0.04, 0.06, 0.07, 0.75])
_PRIOR_U = np.array([0, 0.8, 0.14, 0.04, 0.012, 0.004, 0.002, 0.002])
_PRIOR_PAIRS = 20
_ROUNDS = 12
_HOPELESS_LOG_ODDS = -12


@dataclass(frozen=True)
class Patterns:
    """How some pairs agree."""

    levels: Ints
    """[field, pair]"""
    rarity: Floats
    """[field, pair]: for an exact match, the log of how much rarer than usual the value is."""

    @classmethod
    def of(cls, similarity: Floats, rarity: Floats | None = None) -> "Patterns":
        """From [field, pair]: 1 for equal values, about 0 for unrelated ones, NaN for missing."""
        levels = np.zeros(similarity.shape, np.uint8)
        for edge in _LEVEL_EDGES:
            levels += similarity >= edge
        if rarity is None:
            return cls(levels, np.zeros(levels.shape, np.float32))
        return cls(levels, rarity * (levels == _EXACT))

    def take(self, pairs: Mask) -> "Patterns":
        return Patterns(self.levels[:, pairs], self.rarity[:, pairs])


class FieldModel:
    """Learns from the candidates between two data sets, and then scores any pair."""

    def __init__(
        self,
        schema: Schema,
        sizes: tuple[int, int],
        strangers: Patterns,
        within: Sequence[Patterns] = (),
        looked_at: int = 0,
    ) -> None:
        """`strangers` are random pairs. `within` are the best of `looked_at` pairs inside files."""
        self._sizes = sizes
        self._address = np.array([field.address for field in schema.fields])
        self._strangers = self._without_matches(strangers.levels)
        self._u = _frequencies(self._strangers, None, _PRIOR_U)
        inside = np.hstack([strangers.levels[:, :0], *(own.levels for own in within)])
        housemates = inside[:, self._same_home(inside)]
        self._housemate_rate = housemates.shape[1] / max(1, looked_at)
        self._h = _frequencies(housemates, None, self._u)
        self._m = np.tile(_PRIOR_M, (len(schema.fields), 1))
        self._matches: tuple[Ints, Floats] = (inside[:, :0], np.zeros(0))
        self._log_prior = -np.log(max(1, *self._sizes))

    def fit(self, rows: Ints, columns: Ints, patterns: Patterns) -> None:
        """`rows` and `columns` say which two people each candidate is of."""
        hopeful = self.log_odds(patterns) > _HOPELESS_LOG_ODDS
        patterns, rows, columns = patterns.take(hopeful), rows[hopeful], columns[hopeful]
        for _ in range(_ROUNDS):
            odds = np.exp(np.minimum(self.log_odds(patterns), 200))
            # A record has one match at most, so its candidates compete.
            rivals = np.bincount(rows, odds)[rows] + np.bincount(columns, odds)[columns] - odds
            chance = odds / (1 + np.maximum(rivals, odds))
            self._m = _frequencies(patterns.levels, chance, _PRIOR_M)
            self._matches = (patterns.levels, chance)
            free = [max(size - chance.sum(), size / 20, 1) for size in self._sizes]
            self._log_prior = np.log((chance.sum() + 1) / (free[0] * free[1]))

    def _without_matches(self, levels: Ints) -> Ints:
        # In a small file one random pair in a few is a match, which would make u too large.
        alike = (levels >= _EXACT - 1).sum(axis=0) > np.maximum(2, (levels > 0).sum(axis=0) / 2)
        on_person = (levels[~self._address] >= _EXACT - 1).sum(axis=0) >= 3
        return levels[:, ~(alike & on_person)]

    def _same_home(self, levels: Ints) -> Mask:
        address = levels[self._address]
        same: Mask = (address == _EXACT).any(axis=0) & ((address == 0) | (address > 4)).all(axis=0)
        return same

    def log_odds(self, patterns: Patterns) -> Floats:
        """Of each pair being one person."""
        levels, person = patterns.levels, ~self._address
        versus_stranger = _log_ratio(self._m, self._u, levels, person)
        versus_stranger += patterns.rarity[person].sum(axis=0) + self._address_weight(patterns)
        # Housemates move as the person does, so the address cannot tell them apart.
        versus_housemate = _log_ratio(self._m, self._h, levels, person)
        versus_housemate -= np.log(self._housemate_rate + 1e-30)
        log_odds: Floats = self._log_prior - np.logaddexp(-versus_stranger, -versus_housemate)
        return log_odds

    def _address_weight(self, patterns: Patterns) -> Floats:
        """From how often each whole pattern of address levels occurs.

        A pattern that is seldom seen falls back on the strongest of its parts.
        """
        levels, count = patterns.levels, patterns.levels.shape[1]
        if not self._address.any():
            return np.zeros(count)
        matched, chance = self._matches
        joint: Ints = np.zeros(count + matched.shape[1] + self._strangers.shape[1], np.int64)
        parts = np.zeros((2, count))
        for field in np.flatnonzero(self._address):
            row = np.concatenate([levels[field], matched[field], self._strangers[field]])
            joint = factorise(joint * _LEVELS + _COARSE_LEVEL[row])[1]
            weight = _log_ratio(self._m, self._u, levels, np.arange(len(levels)) == field)
            parts = np.stack([np.maximum(parts[0], weight), np.minimum(parts[1], weight)])
        own, of_matches, of_strangers = np.split(joint, [count, count + len(chance)])
        kinds = int(joint.max(initial=0)) + 1
        m = np.bincount(of_matches, chance, kinds)[own]
        u = np.bincount(of_strangers, minlength=kinds)[own]
        # One imagined pair, split as the fallback expects, steadies the small counts.
        matches, strangers = chance.sum() + 1, len(of_strangers) + 1
        expected = np.exp(parts.sum(axis=0)) * matches / strangers
        share = expected / (1 + expected)
        ratio = (m + 2 * share) / (u + 2 * (1 - share)) * strangers / matches
        rarity = patterns.rarity[self._address]
        mean_rarity = rarity.sum(axis=0) / np.maximum(1, np.count_nonzero(rarity, axis=0))
        weights: Floats = np.log(ratio) + mean_rarity
        return weights


def _log_ratio(top: Floats, bottom: Floats, levels: Ints, fields: Mask) -> Floats:
    weights = np.zeros_like(top)
    weights[:, 1:] = np.log(top[:, 1:] / bottom[:, 1:])
    total = np.zeros(levels.shape[1])
    for field in np.flatnonzero(fields):
        total += weights[field, levels[field]]
    return total


def _frequencies(levels: Ints, weights: Floats | None, prior: Floats) -> Floats:
    """Each field's shares of the levels, among pairs that have it on both sides."""
    counts = np.stack([np.bincount(row, weights, _LEVELS) for row in levels]) + _PRIOR_PAIRS * prior
    counts[:, 0] = 0
    shares: Floats = counts / counts.sum(axis=1, keepdims=True)
    return shares
