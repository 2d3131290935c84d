"""The cleaning that a schema's `version` chooses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import polars as pl

from nearlink.core.cleaning.token_rules import TokenRules
from nearlink.core.cleaning.v1 import addresses, dates, names, tokens, values

ByName: TypeAlias = dict[str, pl.Series]


@dataclass(frozen=True)
class Cleaning:
    """Every step from a file's text to tokens, in the order that they are taken."""

    address_parts: Callable[[Mapping[str, pl.Series]], ByName]
    split_names: Callable[[pl.Series], ByName]
    clean_series: Callable[[pl.Series, str, str], pl.Series]
    read_dates: Callable[[Sequence[str], int, str | None], dates.Dates]
    settle_names: Callable[[ByName, ByName], ByName]
    tokens: TokenRules


_V1 = Cleaning(
    addresses.address_parts,
    names.split_names,
    values.clean_series,
    dates.read_dates,
    names.settle_doubtful_names,
    tokens,
)
_VERSIONS = {1: _V1}


def cleaning_for(version: int) -> Cleaning:
    return _VERSIONS[version]
