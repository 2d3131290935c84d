"""Twins, and a parent and child with one name: two people who agree as one person would.

What they share cancels out. So each kind is weighed against one person by the few fields that
tell its two apart, and by how common the kind is in these files, which EM learns.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Floats, Mask
from nearlink.core.compare.verdicts import DIFFERENT, Verdicts

# By verdict: missing, different, nearly equal, equal. Twins are often given numbers in a row.
IDENTIFIER_VERSUS_RELATIVE = np.array([0, -5.0, 0, 7.0])
SUFFIX_WEIGHTS = np.array([0, -12.0, -1.5, 1.5])
# Pairs of twins, and of parent and child, for each person shared. The files move these.
_USUAL_RATES = np.array([0.01, 0.003])
_PRIOR_PEOPLE = 30
TELLING_FIELDS = ("given_name", "middle_name", "sex", "date_of_birth")


class Sign(NamedTuple):
    """What one field says of each pair."""

    weight: Floats
    """The log of how much likelier that is for one person than for two. 0 if it is missing."""
    differs: Mask
    agrees: Mask


class Relatives:
    def __init__(self, people: float = 0) -> None:
        """Within one file of so many `people` there are relatives, however few repeat."""
        self._rates, self._expected = _USUAL_RATES, _USUAL_RATES * people / 2

    def or_relatives(self, signs: Mapping[str, Sign], verdicts: Verdicts) -> Floats:
        """What to add to the log odds of one person, for those of one person or relatives."""
        added: Floats = np.logaddexp(0, -versus_any(self.log_odds(signs, verdicts)))
        return added

    def log_odds(self, signs: Mapping[str, Sign], verdicts: Verdicts) -> Floats:
        """[kind, pair]: of one person, against twins and against parent and child."""
        count = len(verdicts.identifier)
        nothing = Sign(np.zeros(count), np.zeros(count, bool), np.zeros(count, bool))
        given, middle, sex, date = (signs.get(name, nothing) for name in TELLING_FIELDS)
        numbers = IDENTIFIER_VERSUS_RELATIVE[verdicts.identifier]
        twins = numbers + given.weight + middle.weight + sex.weight
        parent = numbers + date.weight + SUFFIX_WEIGHTS[verdicts.suffix]
        fits = np.stack([date.agrees, given.agrees & ~date.agrees])
        odds: Floats = np.where(fits, [twins, parent], np.inf) - np.log(self._rates)[:, None]
        return odds

    def learn(
        self, signs: Mapping[str, Sign], verdicts: Verdicts, chance: Floats, sampled: float = 1
    ) -> Floats:
        """From each pair's chance of being one person or relatives, that of being one person.

        Another given name or date alone may be a mistake. So only relatives with a second sign
        are counted, and about half have one.
        """
        odds = np.exp(-np.maximum(self.log_odds(signs, verdicts), -100))
        one_person: Floats = chance / (1 + odds.sum(axis=0))
        second_sign = (verdicts.identifier == DIFFERENT) | (verdicts.suffix == DIFFERENT)
        for name in signs.keys() & {"sex", "middle_name"}:
            second_sign |= signs[name].differs
        found = 2 * (one_person * odds)[:, second_sign].sum(axis=1)
        self._rates = (found + _PRIOR_PEOPLE * _USUAL_RATES) / (one_person.sum() + _PRIOR_PEOPLE)
        self._rates = np.maximum(self._rates, sampled * self._expected / (one_person.sum() + 1))
        return one_person


def versus_any(log_odds: Floats) -> Floats:
    combined: Floats = -np.logaddexp(-log_odds[0], -log_odds[1])
    return combined
