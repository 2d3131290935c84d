"""The cleaning that a schema's `version` chooses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import polars as pl

from nearlink.core.base.arrays import Ints
from nearlink.core.cleaning.token_rules import TokenRules
from nearlink.core.cleaning.v1 import addresses, dates, names, tokens, values
from nearlink.core.cleaning.v2 import columns as v2_columns
from nearlink.core.cleaning.v2 import dates as v2_dates
from nearlink.core.cleaning.v2 import tokens as v2_tokens
from nearlink.core.cleaning.v2.set_aside import SetAside, set_aside

ByName: TypeAlias = dict[str, pl.Series]


@dataclass(frozen=True)
class Cleaning:
    """Every step from a file's text to tokens, in the order that they are taken."""

    regroup: Callable[[ByName], ByName]
    address_parts: Callable[[Mapping[str, pl.Series]], ByName]
    split_names: Callable[[pl.Series], ByName]
    clean_series: Callable[[pl.Series, str, str], pl.Series]
    read_dates: Callable[[Sequence[str], int, str | None], dates.Dates]
    settle_names: Callable[[ByName, ByName], ByName]
    set_aside: Callable[[ByName, Mapping[str, str], Ints], list[SetAside]]
    tokens: TokenRules


_V1 = Cleaning(
    regroup=dict,
    address_parts=addresses.address_parts,
    split_names=names.split_names,
    clean_series=values.clean_series,
    read_dates=dates.read_dates,
    settle_names=names.settle_doubtful_names,
    set_aside=lambda *_: [],
    tokens=tokens,
)
_V2 = replace(
    _V1,
    regroup=v2_columns.regroup,
    clean_series=v2_columns.clean_series,
    read_dates=v2_dates.read_dates,
    set_aside=set_aside,
    tokens=v2_tokens,
)
_VERSIONS = {1: _V1, 2: _V2}


def cleaning_for(version: int) -> Cleaning:
    return _VERSIONS[version]
