"""Fellegi-Sunter match weights for one filter a field, learnt by EM with no labels.

Each field of a pair is at some level of agreement. Its weight is the log of how much likelier
that level is for one person (m) than for two (u). Three things go beyond the textbook model:
agreeing on a rare value counts for more, the parts of an address are judged together, and
people who live together are a second kind of non-match.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask, factorise
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.compare.verdicts import DIFFERENT, EQUAL, Verdicts
from nearlink.core.matching.identifiers import are_often_wrong, are_unrelated
from nearlink.core.matching.levels import ALIKE, EXACT, LEVEL_EDGES, LEVELS, RELATED
from nearlink.core.matching.namesakes import Namesakes
from nearlink.core.matching.relatives import (
    IDENTIFIER_VERSUS_RELATIVE,
    TELLING_FIELDS,
    Relatives,
    Sign,
    versus_any,
)
from nearlink.core.matching.slips import slip_counts, slip_weights
from nearlink.core.schema.model import Schema

_COARSE_LEVEL = np.array([0, 1, 1, 2, 2, 3, 3, 4])
_PRIOR_M = np.array([0, 0.03, 0.02, 0.03, 0.04, 0.06, 0.07, 0.75])
_PRIOR_U = np.array([0, 0.8, 0.14, 0.04, 0.012, 0.004, 0.002, 0.002])
_PRIOR_PAIRS = 20
_ROUNDS = 12
_HOPELESS_LOG_ODDS = -12
# Far below any threshold: a relative stands clear of strangers, and would draw it down.
_RULED_OUT = -30
_STRONG_LOG_ODDS, _ONE_NEIGHBOURHOOD = 4.6, 3
# A field that differs for so many matches, as an initial does from a name, points to no relative.
_USUALLY_DIFFERS = 0.35
_VERSUS_BORROWED = 3
# Twins' names are alike more often than strangers' are.
_LEAST_FOR_TWINS = np.array([1, 0, 0, 0, 0.02, 0.02, 0.01, 0])
# By verdict: missing, different, nearly equal, equal.
_IDENTIFIER_VERSUS_STRANGER = np.array([0, -5.0, 3.0, 15.0])


@dataclass(frozen=True)
class Patterns:
    """How some pairs agree."""

    levels: Ints
    """[field, pair]"""
    rarity: Floats
    """[field, pair]: what the values' frequencies add to the log odds."""
    beside: Verdicts | None = None

    @property
    def verdicts(self) -> Verdicts:
        return self.beside or Verdicts.none(self.levels.shape[1])

    @classmethod
    def of(
        cls, similarity: Floats, rarity: Floats | None = None, beside: Verdicts | None = None
    ) -> "Patterns":
        """From [field, pair]: 1 for equal values, about 0 for unrelated ones, NaN for missing."""
        levels = np.zeros(similarity.shape, np.uint8)
        for edge in LEVEL_EDGES:
            levels += similarity >= edge
        if rarity is None:
            return cls(levels, np.zeros(levels.shape, np.float32), beside)
        return cls(levels, rarity * (levels == EXACT), beside)

    def take(self, pairs: Mask) -> "Patterns":
        return Patterns(self.levels[:, pairs], self.rarity[:, pairs], self.verdicts.take(pairs))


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
        self._index = {field.name: index for index, field in enumerate(schema.clk_fields)}
        self._names = np.array([field.kind == "name" for field in schema.clk_fields])
        self._namesakes = Namesakes(schema)
        self._relatives = Relatives() if schema.version > 1 else None
        self.identifiers_unrelated = self._numbers_often_wrong = False
        self._address = np.array([field.address for field in schema.clk_fields])
        self._strangers = self._without_matches(strangers.levels)
        self._u = _frequencies(self._strangers, None, _PRIOR_U)
        inside = np.hstack([strangers.levels[:, :0], *(own.levels for own in within)])
        housemates = inside[:, self._same_home(inside)]
        self._housemate_rate = housemates.shape[1] / max(1, looked_at)
        self._h = _frequencies(housemates, None, self._u)
        self._m = np.tile(_PRIOR_M, (len(schema.clk_fields), 1))
        self._matches: tuple[Ints, Floats] = (inside[:, :0], np.zeros(0))
        self._log_prior = -np.log(max(1, *self._sizes))
        self._slips: Floats | None = None

    def fit(self, rows: Ints, columns: Ints, patterns: Patterns) -> None:
        """`rows` and `columns` say which two people each candidate is of."""
        clear = patterns.verdicts.identifier[self._all_but_equal(patterns.levels)]
        self.identifiers_unrelated = are_unrelated(clear)
        self._numbers_often_wrong = are_often_wrong(clear)
        hopeful = self._or_relatives(patterns) > _HOPELESS_LOG_ODDS
        patterns, rows, columns = patterns.take(hopeful), rows[hopeful], columns[hopeful]
        for done in range(_ROUNDS):
            odds = np.exp(np.minimum(self._or_relatives(patterns), 200))
            # A record has one match at most, so its candidates compete.
            rivals = np.bincount(rows, odds)[rows] + np.bincount(columns, odds)[columns] - odds
            chance = odds / (1 + np.maximum(rivals, odds))
            if self._relatives:
                chance = self._relatives.learn(
                    self._signs(patterns.levels), self._verdicts(patterns), chance
                )
                if done >= _ROUNDS // 2:
                    self._namesakes.learn(patterns.levels, chance)
                    chance *= ~self._namesakes.ruled_out(patterns.levels)
            self._m = _frequencies(patterns.levels, chance, _PRIOR_M)
            self._matches = (patterns.levels, chance)
            if self._relatives:
                person = ~self._address
                self._slips = slip_weights(patterns.levels[person], chance, self._m[person, EXACT])
            free = [max(size - chance.sum(), size / 20, 1) for size in self._sizes]
            self._log_prior = np.log((chance.sum() + 1) / (free[0] * free[1]))

    def _without_matches(self, levels: Ints) -> Ints:
        # In a small file one random pair in a few is a match, which would make u too large.
        alike = (levels >= EXACT - 1).sum(axis=0) > np.maximum(2, (levels > 0).sum(axis=0) / 2)
        on_person = (levels[~self._address] >= EXACT - 1).sum(axis=0) >= 3
        return levels[:, ~(alike & on_person)]

    def _same_home(self, levels: Ints) -> Mask:
        address = levels[self._address]
        same: Mask = (address == EXACT).any(axis=0) & ((address == 0) | (address > 4)).all(axis=0)
        return same

    def log_odds(self, patterns: Patterns) -> Floats:
        """Of each pair being one person."""
        log_odds = self._versus_others(patterns)
        if not self._relatives:
            return log_odds
        levels, verdicts = patterns.levels, self._verdicts(patterns)
        versus_relatives = versus_any(self._versus_relatives(self._relatives, patterns))
        against = (verdicts.identifier == DIFFERENT) & ~self._all_but_equal(levels)
        if self._numbers_often_wrong:  # Then it is enough to be no namesake from elsewhere.
            against &= self._address_weight(patterns) <= _ONE_NEIGHBOURHOOD
        against |= (verdicts.suffix == DIFFERENT) | self._namesakes.ruled_out(levels)
        against = (against & (verdicts.identifier != EQUAL)) | (versus_relatives < 0)
        borrowed = self._perhaps_borrowed(levels) & (verdicts.identifier == EQUAL)
        versus_relatives[borrowed] = np.minimum(versus_relatives[borrowed], _VERSUS_BORROWED)
        return np.where(
            against, np.minimum(log_odds, _RULED_OUT), -np.logaddexp(-log_odds, -versus_relatives)
        )

    def ruled_out(self, pairs: Pairs, patterns: Patterns) -> Pairs:
        """Of `pairs`, scored by `log_odds`, those that only the signs of two people keep apart."""
        out = pairs.scores <= _RULED_OUT
        unsigned = replace(patterns.take(out), beside=None)
        otherwise = pairs.take(out)._replace(scores=self._versus_others(unsigned))
        return otherwise.take(otherwise.scores > 0)

    def is_strong(self, patterns: Patterns, log_odds: Floats) -> Mask:
        """Likely enough to be sure, and with nothing that would point to a relative."""
        verdicts, signs = self._verdicts(patterns), self._signs(patterns.levels)
        doubt = verdicts.identifier == DIFFERENT
        for name, sign in signs.items():
            doubt |= ~sign.agrees if name in ("given_name", "date_of_birth") else sign.differs
        doubt = (doubt & (verdicts.identifier != EQUAL)) | (verdicts.suffix == DIFFERENT)
        strong: Mask = (log_odds >= _STRONG_LOG_ODDS) & ~doubt
        return strong

    def _verdicts(self, patterns: Patterns) -> Verdicts:
        verdicts = patterns.verdicts
        return verdicts.without_identifier() if self.identifiers_unrelated else verdicts

    def _signs(self, levels: Ints) -> dict[str, Sign]:
        signs = {}
        for name in self._index.keys() & TELLING_FIELDS:
            field = self._index[name]
            u = np.maximum(self._u[field], _LEAST_FOR_TWINS * self._names[field])
            weights = np.append(0, np.log(self._m[field, 1:] / u[1:]))
            # Strangers' dates have digits in common, so a date must come closer than a name.
            level, alike = levels[field], ALIKE + (name == "date_of_birth")
            differs = (level > 0) & (level < RELATED)
            differs &= self._m[field, 1:RELATED].sum() < _USUALLY_DIFFERS
            signs[name] = Sign(weights[level], differs, level >= alike)
        return signs

    def _perhaps_borrowed(self, levels: Ints) -> Mask:
        """Whether, but for a number, a pair could be a parent and the child entered under it."""
        signs, nothing = self._signs(levels), np.zeros(levels.shape[1], bool)
        other_name = signs["given_name"].differs if "given_name" in signs else nothing
        return other_name & ~(
            signs["date_of_birth"].agrees if "date_of_birth" in signs else nothing
        )

    def _or_relatives(self, patterns: Patterns) -> Floats:
        log_odds = self._versus_others(patterns)
        if self._relatives:
            log_odds += self._relatives.or_relatives(
                self._signs(patterns.levels), self._verdicts(patterns)
            )
        return log_odds

    def _versus_relatives(self, relatives: Relatives, patterns: Patterns) -> Floats:
        return relatives.log_odds(self._signs(patterns.levels), self._verdicts(patterns))

    def _all_but_equal(self, levels: Ints) -> Mask:
        person = levels[~self._address]
        equal = ((person == 0) | (person == EXACT)).all(axis=0)
        equal &= 2 * (person > 0).sum(axis=0) > len(person)
        found: Mask = equal & self._same_home(levels) if self._address.any() else equal
        return found

    def _versus_others(self, patterns: Patterns) -> Floats:
        """Against strangers and housemates."""
        levels, person, verdicts = patterns.levels, ~self._address, self._verdicts(patterns)
        versus_stranger = _log_ratio(self._m, self._u, levels, person)
        versus_stranger += patterns.rarity[person].sum(axis=0) + self._address_weight(patterns)
        # Housemates move as the person does, so the address cannot tell them apart.
        versus_housemate = _log_ratio(self._m, self._h, levels, person)
        versus_housemate -= np.log(self._housemate_rate + 1e-30)
        versus_stranger += _IDENTIFIER_VERSUS_STRANGER[verdicts.identifier]
        versus_housemate += IDENTIFIER_VERSUS_RELATIVE[verdicts.identifier]
        log_odds: Floats = self._log_prior - np.logaddexp(-versus_stranger, -versus_housemate)
        if self._slips is not None:
            log_odds += self._slips[slip_counts(levels[person])]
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
            joint = factorise(joint * LEVELS + _COARSE_LEVEL[row])[1]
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
    counts = np.stack([np.bincount(row, weights, LEVELS) for row in levels]) + _PRIOR_PAIRS * prior
    counts[:, 0] = 0
    shares: Floats = counts / counts.sum(axis=1, keepdims=True)
    return shares
