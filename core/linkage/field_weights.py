"""Fellegi-Sunter match weights for one filter a field, learnt by EM with no labels.

Each field of a pair is at some level of agreement. Its weight is the log of how much likelier
that level is for one person (m) than for two (u). Three things go beyond the textbook model:
agreeing on a rare value counts for more, the parts of an address are judged together, and
people who live together are a second kind of non-match.
"""

from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask, count_copies, factorise
from nearlink.core.base.randomness import stream_bytes
from nearlink.core.compare.fieldwise import FieldFilters, field_similarities
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.compare.similarity import Side
from nearlink.core.linkage.candidates import Within
from nearlink.core.schema.model import Schema

# Level 0 is a missing value. For a location, the levels are bands of distance.
_LEVEL_EDGES = np.array([-np.inf, 0.15, 0.3, 0.45, 0.6, 0.8, 0.999])
_LEVELS = len(_LEVEL_EDGES) + 1
_EXACT = _LEVELS - 1
_COARSE_LEVEL = np.array([0, 1, 1, 2, 2, 3, 3, 4])
_PRIOR_M = np.array([0, 0.03, 0.02, 0.03, 0.04, 0.06, 0.07, 0.75])
_PRIOR_U = np.array([0, 0.8, 0.14, 0.04, 0.012, 0.004, 0.002, 0.002])
_PRIOR_PAIRS = 20
_RANDOM_PAIRS = 400_000
_ROUNDS = 12
_HOPELESS_LOG_ODDS = -12


@dataclass(frozen=True)
class _Patterns:
    """How some pairs agree."""

    levels: Ints
    """[field, pair]"""
    rarity: Floats
    """[field, pair]: for an exact match, the log of how much rarer than usual the value is."""

    def take(self, pairs: Mask) -> "_Patterns":
        return _Patterns(self.levels[:, pairs], self.rarity[:, pairs])


class FieldModel:
    """Learns from the candidates between two data sets, and then scores any pair."""

    def __init__(
        self, schema: Schema, sides: tuple[Side, Side], within: tuple[Within, Within]
    ) -> None:
        self._schema = schema
        self._sets = [FieldFilters(side.words, schema) for side in sides]
        self._sizes = [own.records for own in within]
        self._address = np.array([field.address for field in schema.fields])
        self._rarity = _rarities(self._sets)
        self._strangers = self._random_patterns([len(side.words) for side in sides])
        self._u = _frequencies(self._strangers, None, _PRIOR_U)
        inside = np.hstack([self._compare(own.pairs, i, i).levels for i, own in enumerate(within)])
        housemates = inside[:, self._same_home(inside)]
        self._housemate_rate = housemates.shape[1] / max(1, sum(own.looked_at for own in within))
        self._h = _frequencies(housemates, None, self._u)
        self._m = np.tile(_PRIOR_M, (len(schema.fields), 1))
        self._matches: tuple[Ints, Floats] = (inside[:, :0], np.zeros(0))
        self._log_prior = -np.log(max(1, *self._sizes))

    def fit(self, candidates: Pairs) -> None:
        patterns = self._compare(candidates, 0, 1)
        hopeful = self._log_odds(patterns) > _HOPELESS_LOG_ODDS
        patterns, (rows, columns, _) = patterns.take(hopeful), candidates.take(hopeful)
        for _ in range(_ROUNDS):
            odds = np.exp(np.minimum(self._log_odds(patterns), 200))
            # A record has one match at most, so its candidates compete.
            rivals = np.bincount(rows, odds)[rows] + np.bincount(columns, odds)[columns] - odds
            chance = odds / (1 + np.maximum(rivals, odds))
            self._m = _frequencies(patterns.levels, chance, _PRIOR_M)
            self._matches = (patterns.levels, chance)
            free = [max(size - chance.sum(), size / 20, 1) for size in self._sizes]
            self._log_prior = np.log((chance.sum() + 1) / (free[0] * free[1]))

    def rescore(self, pairs: Pairs, first: int = 0, second: int = 1) -> Pairs:
        """Each pair's log odds of being one person, ranked."""
        log_odds = self._log_odds(self._compare(pairs, first, second))
        return Pairs(pairs.rows, pairs.columns, log_odds).ranked()

    def _compare(self, pairs: Pairs, first: int, second: int) -> _Patterns:
        a, b = self._sets[first], self._sets[second]
        similarity = field_similarities(a, pairs.rows, b, pairs.columns, self._schema)
        levels = np.zeros(similarity.shape, np.uint8)
        for edge in _LEVEL_EDGES:
            levels += similarity >= edge
        return _Patterns(levels, self._rarity[first][:, pairs.rows] * (levels == _EXACT))

    def _random_patterns(self, sizes: list[int]) -> Ints:
        count = min(_RANDOM_PAIRS, sizes[0] * sizes[1])
        draws = np.frombuffer(stream_bytes(b"", "strangers", 8 * count), "<u4").reshape(2, count)
        pairs = Pairs(draws[0] % sizes[0], draws[1] % sizes[1], np.zeros(count))
        levels = self._compare(pairs, 0, 1).levels
        # In a small file one random pair in a few is a match, which would make u too large.
        alike = (levels >= _EXACT - 1).sum(axis=0) > np.maximum(2, (levels > 0).sum(axis=0) / 2)
        on_person = (levels[~self._address] >= _EXACT - 1).sum(axis=0) >= 3
        return levels[:, ~(alike & on_person)]

    def _same_home(self, levels: Ints) -> Mask:
        address = levels[self._address]
        same: Mask = (address == _EXACT).any(axis=0) & ((address == 0) | (address > 4)).all(axis=0)
        return same

    def _log_odds(self, patterns: _Patterns) -> Floats:
        levels, person = patterns.levels, ~self._address
        versus_stranger = _log_ratio(self._m, self._u, levels, person)
        versus_stranger += patterns.rarity[person].sum(axis=0) + self._address_weight(patterns)
        # Housemates move as the person does, so the address cannot tell them apart.
        versus_housemate = _log_ratio(self._m, self._h, levels, person)
        versus_housemate -= np.log(self._housemate_rate + 1e-30)
        log_odds: Floats = self._log_prior - np.logaddexp(-versus_stranger, -versus_housemate)
        return log_odds

    def _address_weight(self, patterns: _Patterns) -> Floats:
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


def _rarities(sets: list[FieldFilters]) -> list[Floats]:
    """Equal values have equal filters, so their frequencies can be counted without a key."""
    fields = []
    for parts in zip(*(one.words for one in sets), strict=True):
        filters = np.concatenate(parts)
        copies, present = count_copies(filters), filters.any(axis=1)
        usual = copies[present].mean() if present.any() else 1
        fields.append(np.log(usual / copies).astype(np.float32))
    return np.split(np.stack(fields), [len(sets[0].sizes[0])], axis=1)
