"""Where each field lies in a sketch and in an envelope, and what equal slots mean.

All that two envelopes show of one comparison is a *reading*, which is a byte. Its low four bits
count the shuffled slots that are equal, and each higher bit says whether one fixed slot is.
"""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Filters, Floats, Ints, Mask
from nearlink.core.base.compiled import compiled
from nearlink.core.model.comparisons import (
    ALIKE,
    CLOSE,
    DIFFERENT,
    EQUAL,
    MISSING,
    PART,
    SLIGHT,
    Comparisons,
    levels_of,
    roles_of,
)
from nearlink.core.schema.fields import DateField, Field
from nearlink.core.schema.model import Schema

ABSENT = 254
"""A slot with no value. B sends one more, so that two missing values never agree."""
PRESENCE, WHOLE, WHOLE_SLOTS, DETAIL = 0, 1, 4, 5
"""Offsets in a field's sketch: 0 if present, a hash of the whole value, and the form's slots."""
HASHES, DIGITS, YEARS = 15, 8, 4
COUNT_BITS, FIRST_FIXED = 15, 16
OWN_ROLES = ("given", "birth", "personal")
"""What housemates do not share."""
RARITIES = np.array([0, -1.2, 1.3, 2.8], np.float32)
"""The grades of a name: the log of how much rarer than usual it is in A's file."""

_CROSSWISE_HASHES = 6
_GRADE_SHIFT = 6


class Form(Enum):
    """How a field is sketched. The comments name its slots from `DETAIL` on."""

    TEXT = auto()  # MinHashes of its tokens
    DATE = auto()  # 0 if it is whole; the year; the day and month in either order; each digit
    YEAR = auto()  # The year or, if it may be one out, each of the four from it on
    NUMBER = auto()  # Its characters in any order; its last four; each character
    PLACE = auto()  # Map cells, finest first
    CATEGORY = auto()


_FORM_OF_KIND = {
    "date": Form.DATE,
    "identifier": Form.NUMBER,
    "location": Form.PLACE,
    "category": Form.CATEGORY,
    "suffix": Form.CATEGORY,
}
# Of each form's own slots, how many are fixed and how many are shuffled.
_DETAILS = {
    Form.TEXT: (0, HASHES),
    Form.DATE: (3, DIGITS),
    Form.YEAR: (0, YEARS),
    Form.NUMBER: (2, HASHES),
    Form.PLACE: (0, HASHES),
    Form.CATEGORY: (0, 0),
}


class Block(NamedTuple):
    """One field's columns of a sketch."""

    field: Field
    form: Form
    role: str
    start: int

    @property
    def stop(self) -> int:
        return self.start + DETAIL + sum(_DETAILS[self.form])


class Layout:
    """Each field is compared with itself, and then the two names crosswise."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.blocks: list[Block] = []
        for field, role in zip(schema.fields, roles_of(schema.fields), strict=True):
            start = self.blocks[-1].stop if self.blocks else 0
            self.blocks.append(Block(field, _form_of(field), role, start))
        names = {b.role: at for at, b in reversed([*enumerate(self.blocks)]) if _is_name(b)}
        self.names = (names["given"], names["family"]) if {"given", "family"} <= {*names} else ()
        """The two fields that may be swapped, if the schema has them."""
        self.sketch_bytes = self.blocks[-1].stop + 2 * len(self.names)
        self.grades = np.arange(self.blocks[-1].stop, self.sketch_bytes).reshape(-1, 2)
        """[name, bit of its grade]: a column that has the name's hash if the bit is set. B sends
        the hash itself against it, so a grade shows only where two names are equal."""
        crosswise = [self.names, self.names[::-1]] if self.names else []
        self.compared: Ints = np.array([(at, at) for at in range(len(self.blocks))] + crosswise)
        """[comparison, side]: its field."""

        columns: list[list[int]] = [[], []]
        spans, similarities = [], []
        for fields in self.compared.tolist():
            form = self.blocks[fields[0]].form
            fixed, shuffled = _slots_of(form, crosswise=fields[0] != fields[1])
            graded = fields[0] == fields[1] and fields[0] in self.names
            spans.append((len(columns[0]), len(fixed) + 2 * graded, len(shuffled)))
            similarities.append(_similarities(form, len(fixed), len(shuffled)))
            for side, (own, field) in enumerate(zip(columns, fields, strict=True)):
                start = self.blocks[field].start
                own += [start + offset for offset in fixed]
                if graded:
                    own += 2 * [start + WHOLE] if side else [*self.grades[self.names.index(field)]]
                own += [start + offset for offset in shuffled]
        self.columns: Ints = np.array(columns)
        """[side, slot of an envelope]: the column of the sketch that fills it."""
        self.spans: Ints = np.array(spans)
        """[comparison]: its first slot, how many are fixed, and how many then are shuffled."""
        self.slots = len(columns[0])
        self.every_slot = ((2 ** self.spans[:, 1] - 1) * FIRST_FIXED + self.spans[:, 2]).astype(
            "u1"
        )
        """The readings in which every slot is equal."""
        self.all_equal = self.ungraded(self.every_slot)
        """Those of equal values, without the names' grades."""
        self._levels = levels_of(np.array(similarities))

    def levels(self, readings: Filters) -> Ints:
        """[field, pair], from [pair, comparison]."""
        each = np.stack([table[row] for table, row in zip(self._levels, readings.T, strict=True)])
        levels, crosswise = np.split(each, [len(self.blocks)])
        if self.names:
            straight = levels[list(self.names)]
            swapped = np.flatnonzero(
                (crosswise.max(axis=0) >= ALIKE)
                & (crosswise.sum(axis=0) > straight.sum(axis=0) + 2)
            )
            # A swap is a typo too, so the given name is at best close.
            levels[self.names[0], swapped] = np.minimum(crosswise[0, swapped], CLOSE)
            levels[self.names[1], swapped] = crosswise[1, swapped]
        return levels

    def ungraded(self, readings: Filters) -> Filters:
        plain = readings.copy()
        plain[..., list(self.names)] %= 1 << _GRADE_SHIFT
        return plain

    def comparisons(self, readings: Filters) -> Comparisons:
        levels = self.levels(readings)
        graded = [at for at in self.names if (readings[:, at] >> _GRADE_SHIFT).any()]
        rarity = np.zeros(levels.shape, np.float32) if graded else None
        if rarity is not None:
            for at in graded:
                rarity[at] = RARITIES[readings[:, at] >> _GRADE_SHIFT] * (levels[at] == EQUAL)
        return Comparisons(levels, rarity)

    def are_plain_housemates(self, levels: Ints) -> Mask:
        """Whether a pair plainly differs in what is a person's own, and shares all that is not."""
        roles = np.array([block.role for block in self.blocks])
        own = levels[np.isin(roles, OWN_ROLES)]
        shared = levels[np.isin(roles, ("family", "household", "home", "area"))]
        # With nothing else to go by, decoys whose names are faintly alike would pass for typos.
        most = DIFFERENT if len(set(roles) & set(OWN_ROLES)) > 1 else SLIGHT
        differs = (own <= most).all(axis=0) & (2 * np.count_nonzero(own, axis=0) > len(own))
        shares = ((shared == MISSING) | (shared >= PART)).all(axis=0)
        found: Mask = differs & shares & (3 * np.count_nonzero(shared, axis=0) > 2 * len(shared))
        return found

    def lack_all_their_own(self, levels: Ints) -> Mask:
        own = levels[[block.role in OWN_ROLES for block in self.blocks]]
        lack: Mask = np.count_nonzero(own, axis=0) == 0
        return lack

    def readings_within(self, sketches: Filters, rows: Ints, others: Ints) -> Filters:
        """What these pairs of one file's rows would show if their envelopes met."""
        readings = np.empty((len(rows), len(self.spans)), np.uint8)
        pairs = rows.astype(np.int64), others.astype(np.int64)
        _read_plain(sketches, *pairs, self.columns, self.spans, readings)
        return readings


def shapes_bytes(layout: Layout, shapes: int) -> int:
    """A shape is sent as a byte for a field, and a byte for each column of a sketch."""
    return shapes * (1 + layout.sketch_bytes)


def _form_of(field: Field) -> Form:
    if isinstance(field, DateField) and field.tokens in ("year", "near_year"):
        return Form.YEAR
    return _FORM_OF_KIND.get(field.kind, Form.TEXT)


def _is_name(block: Block) -> bool:
    return block.field.kind == "name"


def _slots_of(form: Form, crosswise: bool) -> tuple[list[int], range]:
    fixed, shuffled = _DETAILS[form]
    # With no other slots to bear it out, one byte of a hash would agree by chance too often.
    whole = range(WHOLE, WHOLE + {Form.CATEGORY: 3, Form.DATE: 0}.get(form, 1 + crosswise))
    first = DETAIL + fixed
    return (
        [PRESENCE, *whole, *range(DETAIL, first)],
        range(first, first + (_CROSSWISE_HASHES if crosswise else shuffled)),
    )


def _similarities(form: Form, fixed: int, shuffled: int) -> Floats:
    """For each reading: 1 for equal values, about 0 for unrelated ones, NaN for a missing one."""
    flags, count = np.divmod(np.arange(256), FIRST_FIXED)
    first, second = flags & 4 > 0, flags & 8 > 0
    share = np.minimum(count / max(1, shuffled), 1)
    found: Floats = np.zeros(256)
    if form is Form.TEXT:
        found = 2 * share / (1 + share)  # MinHashes give Jaccard's measure, and this is Dice's.
    elif form in (Form.PLACE, Form.YEAR):
        found = share
    elif form is Form.DATE:
        whole, year = flags & 2 > 0, first & (count >= 4)
        one_typo = (count >= DIGITS - 1) | (year & second)
        two_digits, typo_in_year = count == DIGITS - 2, ~whole & (count >= 3)
        cases = [one_typo, year & (two_digits | ~whole), typo_in_year & ~year, year, two_digits]
        found = np.select(cases, [0.9, 0.7, 0.5, 0.4, 0.2])
    elif form is Form.NUMBER:
        found = 0.9 * ((count >= HASHES - 1) | (first & (count == HASHES - 2)))
    equal = flags % 2**fixed == 2**fixed - 1
    if shuffled != _CROSSWISE_HASHES:  # Two fields may have other tokens for one name.
        equal &= count == shuffled
    two_stand_ins = (form is Form.TEXT) & (flags % 4 == 2) & (count == 0) & (shuffled == HASHES)
    absent = np.where(two_stand_ins, 0, np.nan)
    return np.where(flags & 1, np.where(equal, 1, np.minimum(found, 0.99)), absent)


@compiled
def _read_plain(
    sketches: Filters, rows: Ints, others: Ints, columns: Ints, spans: Ints, readings: Filters
) -> None:
    for pair in range(len(rows)):
        row, other = rows[pair], others[pair]
        for comparison in range(len(spans)):
            start, fixed = spans[comparison, 0], spans[comparison, 1]
            reading = 0
            for slot in range(fixed + spans[comparison, 2]):
                value = sketches[row, columns[0, start + slot]]
                equal = (value == sketches[other, columns[1, start + slot]]) & (value != ABSENT)
                reading += equal * (FIRST_FIXED << slot if slot < fixed else 1)
            readings[pair, comparison] = reading
