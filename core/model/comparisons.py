"""Comparison vectors: the level at which each field of a pair agrees, and what it follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.schema.fields import AREAS, Field, Role
from nearlink.core.schema.model import Schema

LEVEL_NAMES = ("missing", "different", "faint", "slight", "part", "alike", "close", "equal")
MISSING, DIFFERENT, FAINT, SLIGHT, PART, ALIKE, CLOSE, EQUAL = range(8)
"""For a location, these are bands of distance."""
LEVELS = len(LEVEL_NAMES)
_LEAST_SIMILARITY = (-np.inf, 0.15, 0.3, 0.45, 0.6, 0.8, 0.999)

NO_CONTEXT, AFTER_DIFFERENT, AFTER_ALIKE, AFTER_CLOSE, AFTER_EQUAL = range(5)
"""For m, a field's context is the best level of the fields that it follows."""
CONTEXTS = AFTER_EQUAL + 1
_DIGIT_OF, _BASE, _DIGITS = np.array([0, 1, 2, 2, 3, 3, 4, 5], np.uint16), 6, 4
HISTORIES = _BASE**_DIGITS
"""For u, which has far more pairs to learn from, it is the rough level of each, as digits."""
CONTEXT_OF = np.array([0, 1, 1, 2, 3, 4], np.uint8)[
    np.max(np.unravel_index(np.arange(HISTORIES), _DIGITS * [_BASE]), axis=0)
]

_FEWEST_HOLDERS, _TYPO_SHARE, _TWO_NAMES = 4, 0.05, -1.5

_ROLE_BY_NAME: dict[str, Role] = {"given_name": "given", "middle_name": "given", "sex": "sex"}
_ROLE_BY_KIND: dict[str, Role] = {
    "name": "family",
    "category": "family",
    "date": "birth",
    "identifier": "personal",
    "suffix": "generation",
}


@dataclass(frozen=True, repr=False)
class Comparisons:
    levels: Ints
    """[field, pair], for each of the schema's fields."""
    rarity: Floats | None = None
    """[field, pair]: the log of how much rarer than usual the agreement is, for these values."""

    def __len__(self) -> int:
        return int(self.levels.shape[1])

    def take(self, pairs: Ints | Mask | slice) -> "Comparisons":
        rarity = None if self.rarity is None else self.rarity[:, pairs]
        return Comparisons(self.levels[:, pairs], rarity)

    def padded(self, count: int) -> "Comparisons":
        """With so many more pairs, of which nothing is known."""
        after = ((0, 0), (0, count))
        rarity = None if self.rarity is None else np.pad(self.rarity, after)
        return Comparisons(np.pad(self.levels, after), rarity)


def levels_of(similarity: Floats) -> Ints:
    """From 1 for equal values, about 0 for unrelated ones, and NaN where one is missing."""
    levels = np.zeros(similarity.shape, np.uint8)
    for least in _LEAST_SIMILARITY:
        levels += similarity >= least
    return levels


def are_unrelated(alike: int, different: int) -> bool:
    """From the identifiers of pairs that agree in all else: whether they are of two kinds."""
    return different >= max(5, 3 * alike)


def has_two_levels(field: Field) -> bool:
    return field.kind in ("category", "suffix")


class Group(NamedTuple):
    """The fields of one role, which two people share together or not at all."""

    role: Role
    fields: list[int]


def roles_of(fields: Sequence[Field]) -> list[Role]:
    roles = [field.role or _usual_role(field) for field in fields]
    names = [at for at, field in enumerate(fields) if field.kind == "name" and not field.role]
    if "given" not in roles and len(names) > 1 and fields[names[0]].name != "surname":
        roles[names[0]] = "given"
    return roles


def _usual_role(field: Field) -> Role:
    if field.address:
        return "area" if field.name in AREAS or field.kind == "category" else "home"
    return _ROLE_BY_NAME.get(field.name) or _ROLE_BY_KIND.get(field.kind, "household")


def groups_of(schema: Schema) -> list[Group]:
    """The areas follow the home, in one group."""
    roles = roles_of(schema.fields)
    members: dict[Role, list[int]] = {}
    for at in sorted(range(len(roles)), key=lambda at: roles[at] == "area"):
        members.setdefault("home" if roles[at] == "area" else roles[at], []).append(at)
    return [Group(role, fields) for role, fields in members.items()]


def in_context(schema: Schema, levels: Ints) -> tuple[Ints, Ints]:
    """[field, pair]: each field's history, and its level.

    A field follows the earlier ones of its group, so what several columns repeat counts once.
    The sex follows the given name, which mostly tells it.
    """
    levels, histories = levels.astype(np.uint8), np.zeros(levels.shape, np.uint16)
    for at, field in enumerate(schema.fields):
        if has_two_levels(field):
            levels[at, (levels[at] > DIFFERENT) & (levels[at] < EQUAL)] = DIFFERENT
    groups = dict(groups_of(schema))
    for role, fields in groups.items():
        earlier = groups.get("given", [])[:1] if role == "sex" else []
        digits = [_DIGIT_OF.take(levels[at]) for at in earlier]
        for at in fields:
            if len(digits) > _DIGITS:
                digits[-2:] = [np.maximum(*digits[-2:])]
            for digit in digits:
                histories[at] = _BASE * histories[at] + digit
            digits.append(_DIGIT_OF.take(levels[at]))
    return histories, levels


def count_cells(cells: Ints, contexts: int, weights: Floats | None = None) -> Floats:
    """[field, context, level], from [field, pair] of `LEVELS * context + level`."""
    counts = [np.bincount(row, weights, contexts * LEVELS) for row in cells]
    return np.reshape(counts, (len(cells), contexts, LEVELS))


def count_levels(schema: Schema, levels: Ints) -> Ints:
    """[field, history, level]: all that the model needs to know of a sample of random pairs."""
    histories, levels = in_context(schema, levels)
    return count_cells(LEVELS * histories + levels, HISTORIES).astype(np.int64)


def rarity_of(field: Field, levels: Ints, holders: Ints, others: Ints, usual: float) -> Floats:
    """`holders` and `others` count the people who have each of a pair's two values. `usual` is
    how many others have a person's value, on average.
    """
    rarity: Floats = np.log(usual / np.maximum(holders - 1, 1), dtype=np.float32)
    rarity *= levels == EQUAL
    if field.kind == "name":
        # A typo makes a rare name. Stefan and Stefanie, each held by many, are two names.
        fewer, more = np.minimum(holders, others), np.maximum(holders, others)
        in_use = (fewer >= _FEWEST_HOLDERS) & (fewer > _TYPO_SHARE * more)
        rarity[in_use & (levels >= PART) & (levels < EQUAL)] = _TWO_NAMES
    return rarity
