"""Fellegi-Sunter weights for the pairs of one file, learnt by EM with no labels.

A pair is one person, or else strangers, housemates or relatives. Agreeing on a value counts by
how few other people have it.
"""

from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask, distinct
from nearlink.core.base.randomness import stream_bytes
from nearlink.core.compare import verdicts
from nearlink.core.dedupe.comparing import (
    ALIKE,
    DIFFERENT,
    EQUAL,
    FAINT,
    LEVELS,
    MISSING,
    PART,
    SLIP,
    Column,
    compare,
)
from nearlink.core.matching.identifiers import are_often_wrong
from nearlink.core.matching.relatives import (
    IDENTIFIER_VERSUS_RELATIVE,
    TELLING_FIELDS,
    Relatives,
    Sign,
    versus_any,
)
from nearlink.core.schema.fields import AREAS

_PRIOR_M = np.array([0, 0.04, 0.02, 0.03, 0.02, 0.09, 0.8])
_PRIOR_M_OF_ADDRESS = np.array([0, 0.2, 0.02, 0.02, 0.01, 0.05, 0.7])
_PRIOR_M_OF_CATEGORY = np.array([0, 0.01, 1e-6, 1e-6, 1e-6, 1e-6, 0.99])
_PRIOR_U = np.array([0, 0.96, 0.03, 0.005, 0.002, 0.002, 0.001])
_PRIOR_PAIRS, _RANDOM_PAIRS, _ROUNDS = 50, 200_000, 10
# The parts of an address say much the same, so all but the strongest count only this much.
_FURTHER_PARTS = 0.25
# How often housemates have one surname, and one phone or email.
_SHARED_AT_HOME = {"surname": 0.7, "phone": 0.5, "email": 0.1}
_VERDICT_AT = np.array([0, 1, 1, 1, 1, verdicts.NEAR, verdicts.EQUAL], np.uint8)
_STRONG_LOG_ODDS = 4.6
_UNSEEN_PEOPLE = 50


@dataclass(frozen=True, repr=False)
class Compared:
    rows: Ints
    others: Ints
    levels: Ints
    """[field, pair]"""

    def take(self, pairs: Ints | Mask | slice) -> "Compared":
        return Compared(self.rows[pairs], self.others[pairs], self.levels[:, pairs])


class PairModel:
    def __init__(self, columns: list[Column], person: Ints) -> None:
        """`person` is the best guess so far. Frequencies are counted among people, not rows."""
        self._columns, self._count = columns, len(person)
        self._fields = fields = [column.field for column in columns]
        self._address = np.array([field.address for field in fields])
        self._homes = self._address & [field.name not in AREAS for field in fields]
        self._prior_m = np.stack([_prior_m(column) for column in columns])
        self._m, self._numbers_often_wrong = self._prior_m, False
        self._relatives = Relatives(len(distinct(person)))
        self._log_prior = self._log_housemates = -np.log(self._count)
        draws = np.frombuffer(stream_bytes(b"", "pairs", 8 * _RANDOM_PAIRS), "<u4").reshape(2, -1)
        rows, others = draws[:, : self._count**2] % self._count
        self._random = Compared(rows, others, compare(columns, rows, others))
        self.count_people(person)

    def count_people(self, person: Ints) -> None:
        apart = self._random.take(person[self._random.rows] != person[self._random.others])
        self._u = _shares(apart.levels, None, np.tile(_PRIOR_U, (len(self._fields), 1)))
        self._frequencies = [_frequencies(column, person) for column in self._columns]

    def fit(self, pairs: Compared, sampled: float) -> None:
        """`pairs` are the share `sampled` of those that may be one person."""
        all_pairs = sampled * self._count * (self._count - 1) / 2
        log_u, found = self._log_u(pairs), self._verdicts(pairs)
        clear = found.identifier[self._all_but_equal(pairs.levels)]
        self._numbers_often_wrong = are_often_wrong(clear)
        for _ in range(_ROUNDS):
            weights = self._weights(pairs, log_u)
            signs = self._signs(pairs, weights)
            added = self._relatives.or_relatives(signs, found)
            strangers, housemates = (odds + added for odds in self._versus(pairs, weights))
            chance = _chance(-np.logaddexp(-strangers, -housemates))
            at_home = np.exp(-housemates - np.logaddexp(0, np.logaddexp(-strangers, -housemates)))
            chance = self._relatives.learn(signs, found, chance, sampled)
            self._m = _shares(pairs.levels, chance, self._prior_m)
            self._log_prior = np.log((chance.sum() + sampled) / (all_pairs + 2))
            self._log_housemates = np.log((at_home.sum() + sampled) / (all_pairs + 2))

    def judge(self, pairs: Compared) -> tuple[Floats, Mask, Mask]:
        """Each pair's chance of being one person, whether that is sure, and whether the two
        are plainly different people who are alike.
        """
        weights = self._weights(pairs, self._log_u(pairs))
        strangers, housemates = self._versus(pairs, weights)
        signs, found = self._signs(pairs, weights), self._verdicts(pairs)
        relatives = versus_any(self._relatives.log_odds(signs, found))
        log_odds = -np.logaddexp(np.logaddexp(-strangers, -housemates), -relatives)
        unequal = found.identifier != verdicts.EQUAL
        conflict = (found.identifier == verdicts.DIFFERENT) & ~self._all_but_equal(pairs.levels)
        if self._numbers_often_wrong:  # Then it is enough to be no namesake from elsewhere.
            conflict &= (pairs.levels[self._homes] < ALIKE).all(axis=0)
        conflict |= (found.suffix == verdicts.DIFFERENT) & unequal
        doubt = found.identifier == verdicts.DIFFERENT
        for name, sign in signs.items():
            doubt |= ~sign.agrees if name in ("given_name", "date_of_birth") else sign.differs
        sure = (log_odds >= _STRONG_LOG_ODDS) & ~(doubt & unequal)
        apart = conflict | ((np.minimum(relatives, housemates) < -1) & (strangers > -5))
        ruled_out = conflict | self._other_baby(pairs.levels)
        return _chance(log_odds) * ~ruled_out, sure & ~ruled_out, apart

    def _other_baby(self, levels: Ints) -> Mask:
        """With no given name and at two homes, one person needs the same surname and date."""
        by_name = {field.name: row for field, row in zip(self._fields, levels, strict=True)}
        if not by_name.keys() >= {"given_name", "surname"}:
            return np.zeros(levels.shape[1], bool)
        contacts = [f.kind in ("text", "identifier") and not f.address for f in self._fields]
        found: Mask = (by_name["given_name"] == MISSING) & (levels[contacts] < SLIP).all(axis=0)
        home, surname = levels[self._homes].max(axis=0, initial=MISSING), by_name["surname"]
        dates = levels[[field.kind == "date" for field in self._fields]]
        other_date = ~np.isin(dates, (MISSING, PART, EQUAL)).all(axis=0)
        found &= (home > MISSING) & (home < PART)
        found &= other_date | ((surname > MISSING) & (surname < PART))
        return found

    def _log_u(self, pairs: Compared) -> Floats:
        """[field, pair]: the log of how often strangers agree so well. 0 where one is missing."""
        log_u = np.zeros(pairs.levels.shape)
        for at, levels in enumerate(pairs.levels):
            u = np.append(1, self._u[at, 1:])[levels]
            close = np.flatnonzero(levels >= PART)
            codes, frequency = self._columns[at].codes, self._frequencies[at]
            commoner = np.maximum(
                frequency[codes[pairs.rows[close]]], frequency[codes[pairs.others[close]]]
            )
            # A near miss of a common value is no rarer among strangers than a share of its holders.
            near_miss = np.maximum(u[close], commoner / 10)
            u[close] = np.where(levels[close] == EQUAL, commoner, near_miss)
            log_u[at] = np.log(u)
        return log_u

    def _weights(self, pairs: Compared, log_u: Floats) -> Floats:
        """The log of how much likelier each level is for one person than for strangers."""
        weights = -log_u
        for at, levels in enumerate(pairs.levels):
            weights[at] += np.append(0, np.log(self._m[at, 1:])).take(levels)
        return weights

    def _versus(self, pairs: Compared, by_field: Floats) -> tuple[Floats, Floats]:
        """The log odds of one person, against strangers and against housemates."""
        count = len(pairs.rows)
        strangers, housemates, parts, best = np.zeros((4, count))
        best -= np.inf
        for at, field in enumerate(self._fields):
            weights = by_field[at]
            if field.address:
                parts += weights
                best = np.maximum(best, np.where(pairs.levels[at] > 0, weights, -np.inf))
                continue
            strangers += weights
            if field.kind == "identifier":
                weights = IDENTIFIER_VERSUS_RELATIVE[_VERDICT_AT[pairs.levels[at]]]
            elif shared := _SHARED_AT_HOME.get(field.name):
                weights = -np.logaddexp(np.log(shared), np.log(1 - shared) - weights)
            housemates += weights
        best[np.isinf(best)] = 0
        strangers += self._log_prior + best + _FURTHER_PARTS * (parts - best)
        housemates += self._log_prior - self._log_housemates
        return strangers, housemates if self._address.any() else housemates + np.inf

    def _signs(self, pairs: Compared, weights: Floats) -> dict[str, Sign]:
        signs = {}
        for at, field in enumerate(self._fields):
            if field.name in TELLING_FIELDS:
                levels = pairs.levels[at]
                differs = (levels == DIFFERENT) | (levels == FAINT) & (field.kind == "name")
                alike = levels >= (PART if field.kind == "date" else ALIKE)
                signs[field.name] = Sign(weights[at], differs, alike)
        return signs

    def _verdicts(self, pairs: Compared) -> verdicts.Verdicts:
        found = verdicts.Verdicts.none(len(pairs.rows))
        for field, levels in zip(self._fields, pairs.levels, strict=True):
            if field.beside_bytes:
                combined = found.suffix if field.kind == "suffix" else found.identifier
                np.maximum(combined, _VERDICT_AT[levels], out=combined)
        return found

    def _all_but_equal(self, levels: Ints) -> Mask:
        own = levels[[not field.beside_bytes for field in self._fields]]
        equal: Mask = ((own == 0) | (own == EQUAL)).all(axis=0) & (
            4 * (own > 0).sum(axis=0) > 3 * len(own)
        )
        return equal


def _prior_m(column: Column) -> Floats:
    if column.field.address:
        return _PRIOR_M_OF_ADDRESS
    return _PRIOR_M_OF_CATEGORY if column.field.kind in ("category", "suffix") else _PRIOR_M


def _shares(levels: Ints, weights: Floats | None, prior: Floats) -> Floats:
    counts = np.stack([np.bincount(row, weights, LEVELS) for row in levels]) + _PRIOR_PAIRS * prior
    counts[:, 0] = 0
    shares: Floats = counts / counts.sum(axis=1, keepdims=True)
    return shares


def _frequencies(column: Column, person: Ints) -> Floats:
    """For each value, the chance that another person has it."""
    held = distinct(column.codes.astype(np.int64) << 32 | person) >> 32
    holders = np.bincount(held, minlength=int(column.codes.max()) + 1).astype(float)
    holders[0] = 0
    # A small file cannot show that a value is rare, so it is blended with a town's worth of others.
    rare = 0 if column.field.kind == "category" else _UNSEEN_PEOPLE
    frequencies: Floats = np.maximum(holders - 0.5, 0.5) / (holders.sum() + rare + 1)
    return frequencies


def _chance(log_odds: Floats) -> Floats:
    chance: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return chance
