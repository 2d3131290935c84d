"""What a version's rules for tokens must supply."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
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
    numbers: dict[str, int] = defaultdict(count().__next__)
    ids: list[int] = []
    ends = [0]
    for value in values:
        if value:
            ids += map(numbers.__getitem__, tokens_of(value))
        ends.append(len(ids))
    return [token.encode() for token in numbers], np.diff(ends), np.array(ids, np.int64)
