"""What a version's rules for tokens must supply."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeAlias

import numpy as np

from nearlink.core.base.arrays import Ints

Split: TypeAlias = tuple[list[bytes], Ints, Ints]
"""The distinct tokens, how many each value has, and which they are."""


class TokenRules(Protocol):
    def ngrams(self, values: list[str], size: int) -> Split: ...

    def with_initials(self, values: list[str], split: Split) -> Split: ...

    def digits(self, values: list[str]) -> Split: ...

    def date_parts(self, values: list[str]) -> Split: ...


def split_by(tokens_of: Callable[[str], Iterable[str]], values: list[str]) -> Split:
    """A missing value has no tokens."""
    lists = [list(tokens_of(value)) if value else [] for value in values]
    numbers: dict[str, int] = {}
    ids = [numbers.setdefault(token, len(numbers)) for tokens in lists for token in tokens]
    counts = np.array(list(map(len, lists)), np.int64)
    return [token.encode() for token in numbers], counts, np.array(ids, np.int64)
