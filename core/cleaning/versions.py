"""The cleaning that a schema's `version` chooses."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import polars as pl

from nearlink.core.base.arrays import Ints
from nearlink.core.cleaning.distinct import Distinct
from nearlink.core.cleaning.token_rules import TokenRules
from nearlink.core.cleaning.v1 import addresses, dates, names, tokens, values
from nearlink.core.cleaning.v2 import columns as v2_columns
from nearlink.core.cleaning.v2 import dates as v2_dates
from nearlink.core.cleaning.v2 import tokens as v2_tokens
from nearlink.core.cleaning.v2.set_aside import SetAside, set_aside
from nearlink.core.cleaning.v3 import columns as v3_columns
from nearlink.core.cleaning.v3 import dates as v3_dates
from nearlink.core.cleaning.v3 import names as v3_names
from nearlink.core.cleaning.v3 import set_aside as v3_set_aside

ByName: TypeAlias = dict[str, pl.Series]
DistinctByName: TypeAlias = dict[str, Distinct]


class CleanSeries(Protocol):
    def __call__(
        self, written: pl.Series, kind: str, role: str, copies: Ints | None = None, /
    ) -> pl.Series: ...


@dataclass(frozen=True)
class Cleaning:
    """Every step from a file's text to tokens, in the order that they are taken."""

    regroup: Callable[[ByName], ByName]
    address_parts: Callable[[Mapping[str, pl.Series]], ByName]
    split_names: Callable[[pl.Series], ByName]
    derive: Callable[[ByName, Collection[str], Collection[str]], tuple[ByName, list[ByName]]]
    """From the text, the file's columns and the schema's fields: the text, and its aliases."""
    clean_series: CleanSeries
    read_dates: Callable[[Sequence[str], int, str | None], dates.Dates]
    settle_names: Callable[[DistinctByName, DistinctByName], DistinctByName]
    set_aside: Callable[[DistinctByName, Mapping[str, str], Ints], list[SetAside]]
    tokens: TokenRules


def _previous_surname(written: ByName, *_: object) -> tuple[ByName, list[ByName]]:
    former = written.get("previous_surname")
    return written, [] if former is None else [{"surname": former}]


_V1 = Cleaning(
    regroup=dict,
    address_parts=addresses.address_parts,
    split_names=names.split_names,
    derive=lambda written, *_: (written, []),
    clean_series=values.clean_series,
    read_dates=dates.read_dates,
    settle_names=names.settle_doubtful_names,
    set_aside=lambda *_: [],
    tokens=tokens,
)
_V2 = replace(
    _V1,
    regroup=v2_columns.regroup,
    derive=_previous_surname,
    clean_series=v2_columns.clean_series,
    read_dates=v2_dates.read_dates,
    set_aside=set_aside,
    tokens=v2_tokens,
)
_V3 = replace(
    _V2,
    regroup=v3_columns.regroup,
    split_names=v3_names.split_names,
    derive=v3_columns.derive,
    clean_series=v3_columns.clean_series,
    read_dates=v3_dates.read_dates,
    set_aside=v3_set_aside.set_aside,
)
_VERSIONS = {1: _V1, 2: _V2, 3: _V3}


def cleaning_for(version: int) -> Cleaning:
    return _VERSIONS[version]
