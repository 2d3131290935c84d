"""The kinds of field. Each says how two values are compared, by the tokens that it makes."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

import msgspec
from msgspec import UNSET, Meta, UnsetType

from nearlink.core.base.registry import RegisteredByTag, Registry
from nearlink.core.cleaning.token_rules import Split, TokenRules, split_by

Name: TypeAlias = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]{0,62}\Z")]
Kilometres: TypeAlias = Annotated[float, Meta(ge=0.01, le=20_000)]
Role: TypeAlias = Literal[
    "given", "family", "birth", "sex", "generation", "personal", "household", "home", "area"
]
"""Who else has a person's value. docs/model.md has the table."""
AREAS = ("suburb", "postcode", "state")
"""The parts of an address that many homes share."""


class Field(
    msgspec.Struct,
    metaclass=RegisteredByTag,
    frozen=True,
    kw_only=True,
    forbid_unknown_fields=True,
    tag_field="kind",
):
    """One `[[fields]]` table. A new kind overrides `tokens_of`."""

    registry: ClassVar[Registry[Any]] = Registry("kind of field")
    title: ClassVar[str]
    """For reports. It defaults to the tag."""
    words: ClassVar[str]
    """How values are compared, for reports. It defaults to the class's docstring."""
    beside_bytes: ClassVar[int] = 0
    """What it sends after the CLK, if it sets no bits there."""

    name: Name
    share: Annotated[float, Meta(gt=0, le=1e6)] = 1.0
    address: bool = False
    """Parts of one address change together, so they count as one piece of evidence."""
    key: Name | None = None
    """Fields that name one key set the same bits for a token, so swapped values still match."""
    role: Role | UnsetType = UNSET
    """Unset, it follows from the kind and the name, and stays out of the schema's digest."""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    def tokens_of(self, value: str) -> Iterable[str]:
        """The tokens of a cleaned value. Two values are as alike as their tokens."""
        return [value]

    def split(self, values: list[str], rules: TokenRules) -> Split:
        """The tokens of a column's distinct values. `rules` are those of the schema's version."""
        return split_by(self.tokens_of, values)


class NameField(Field, frozen=True, kw_only=True, tag="name"):
    """Compared by runs of letters, so that a typo changes only a few."""

    ngram: Annotated[int, Meta(ge=1, le=3)] = 2
    initial: bool = False

    def split(self, values: list[str], rules: TokenRules) -> Split:
        grams = rules.ngrams(values, self.ngram)
        return rules.with_initials(values, grams) if self.initial else grams


class TextField(Field, frozen=True, kw_only=True, tag="text"):
    """Compared by runs of letters and digits."""

    ngram: Annotated[int, Meta(ge=1, le=3)] = 2

    def split(self, values: list[str], rules: TokenRules) -> Split:
        return rules.ngrams(values, self.ngram)


class DateField(Field, frozen=True, kw_only=True, tag="date"):
    """Compared digit by digit, by its year, month and day, or by its year alone."""

    tokens: Literal["digits", "parts", "year", "near_year"] = "digits"

    def split(self, values: list[str], rules: TokenRules) -> Split:
        if self.tokens == "year":
            return split_by(lambda date: [f"y{date[:4]}"], values)
        if self.tokens == "near_year":  # A year from an age may be one out.
            return split_by(lambda date: [f"y{int(date[:4]) + n}" for n in range(4)], values)
        return rules.date_parts(values) if self.tokens == "parts" else rules.digits(values)


class CategoryField(Field, frozen=True, kw_only=True, tag="category"):
    """Equal or not, with nothing between."""


class LocationField(Field, frozen=True, kw_only=True, tag="location"):
    """Compared by distance: the nearer two places, the more tokens they share."""

    address: bool = True
    method: Literal["cells", "simhash", "e2lsh-3d", "e2lsh-2d"] = "cells"
    finest_km: Kilometres = 2.0
    coarsest_km: Kilometres = 500.0
    width_km: Kilometres = 50.0
    meridian: Annotated[float, Meta(ge=-180, le=180)] = 0.0

    def __post_init__(self) -> None:
        if self.finest_km > self.coarsest_km:
            raise ValueError("`finest_km` is above `coarsest_km`")
