"""People at two homes who have only a name, or only a date of birth, in common.

Every town has namesakes, and every maternity ward has babies born on one day. Left alone, EM takes
them for people who moved and whose records are also wrong. The files show how often each of those
two things happens, and so how many such people there can be.
"""

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.matching.levels import ALIKE, CLOSE, EXACT
from nearlink.core.schema.fields import AREAS
from nearlink.core.schema.model import Schema

_TIMES_EXPECTED = 3
# A small file may have no such slip at home, and still one among those who moved.
_BY_CHANCE = 1


class Namesakes:
    def __init__(self, schema: Schema) -> None:
        fields = schema.clk_fields
        self._homes = np.array([field.address and field.name not in AREAS for field in fields])
        self._names = np.array([f.kind == "name" and f.name != "middle_name" for f in fields])
        self._dates = np.array([field.kind == "date" for field in fields])
        self._contacts = np.array([field.kind == "text" and not field.address for field in fields])
        self._too_many = np.zeros(2, bool)

    def learn(self, levels: Ints, chance: Floats) -> None:
        """`chance` is each pair's of being one person."""
        moved, stayed = self._moved(levels), (levels[self._homes] >= CLOSE).any(axis=0)
        for kind, wrong in enumerate(self._wrong(levels)):
            wrong_at_home = chance[wrong & stayed].sum() / (chance[~wrong & stayed].sum() + 1)
            expected = wrong_at_home * chance[~wrong & moved].sum()
            most = _TIMES_EXPECTED * expected + _BY_CHANCE
            self._too_many[kind] |= chance[wrong & moved].sum() > most

    def ruled_out(self, levels: Ints) -> Mask:
        found: Mask = self._wrong(levels)[self._too_many].any(axis=0) & self._moved(levels)
        return found

    def _moved(self, levels: Ints) -> Mask:
        moved: Mask = _all_below(levels[self._homes], CLOSE)
        moved &= (levels[self._contacts] < EXACT).all(axis=0)
        return moved

    def _wrong(self, levels: Ints) -> Mask:
        """[names or date, pair]. With a name missing, what is left must agree more closely."""
        names, dates = levels[self._names], levels[self._dates]
        patchy = (names == 0).any(axis=0)
        return np.stack(
            [
                _all_below(names, ALIKE) | (patchy & _all_below(names, CLOSE)),
                _all_below(dates, CLOSE) | (patchy & _all_below(dates, EXACT)),
            ]
        )


def _all_below(levels: Ints, level: int) -> Mask:
    """Some of these fields are there, and none reaches the level."""
    return np.asarray((levels > 0).any(axis=0) & (levels < level).all(axis=0))
