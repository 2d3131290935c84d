"""The ways in which a second record of a person differs from the first."""

import string
from collections.abc import Callable
from functools import cache

import numpy as np
import polars as pl
from nicknames import NickNamer

from nearlink.scenarios.people.names import draw_surnames
from nearlink.scenarios.people.rates import ErrorRates

_MAY_BE_MISSING = (
    ("given_name",),
    ("surname",),
    ("date_of_birth",),
    ("sex",),
    ("street", "suburb", "postcode", "state", "latitude", "longitude"),
)


def add_mistakes(table: pl.DataFrame, rates: ErrorRates, rng: np.random.Generator) -> pl.DataFrame:
    def changed(name: str, rate: float, change: Callable[[str], str]) -> pl.DataFrame:
        rows = np.flatnonzero(rng.random(len(table)) < rate)
        values = pl.Series([change(value) for value in table[name].gather(rows)], dtype=pl.String)
        return table.with_columns(table[name].clone().scatter(rows, values))

    new_surnames = iter(draw_surnames(len(table), rng))
    table = changed("surname", rates.changed_surnames, lambda _: next(new_surnames))
    table = changed("given_name", rates.nicknames, lambda name: _nickname(name, rng))
    table = changed("date_of_birth", rates.swapped_dates, _swap_day_and_month)
    for name in ("given_name", "surname", "street"):
        table = changed(name, rates.typos, lambda value: mistype(value, rng))
    table = changed("suburb", rates.typos / 3, lambda value: mistype(value, rng))
    for name in ("date_of_birth", "postcode"):
        table = changed(name, rates.typos / 3, lambda value: wrong_digit(value, rng))
    for names in _MAY_BE_MISSING:
        kept = pl.Series(rng.random(len(table)) >= rates.missing)
        table = table.with_columns(pl.when(kept).then(pl.col(name)) for name in names)
    return table


def mistype(text: str, rng: np.random.Generator) -> str:
    """Replace, insert, drop or transpose a letter after the first."""
    if len(text) < 3:
        return text + text[-1:]
    at = rng.integers(1, len(text) - 1)
    letter = string.ascii_lowercase[rng.integers(26)]
    before, here, following, after = text[:at], text[at], text[at + 1], text[at + 2 :]
    edits = (letter + following, here + letter + following, following, following + here)
    return before + edits[rng.integers(4)] + after


def wrong_digit(text: str, rng: np.random.Generator) -> str:
    """A typo in the last digit of a number, which keeps a date's shape."""
    ends = [at - 1 for at, letter in enumerate(text + "-") if letter == "-"]
    at = ends[rng.integers(len(ends))]
    return f"{text[:at]}{(int(text[at]) + rng.integers(1, 10)) % 10}{text[at + 1 :]}"


def _swap_day_and_month(date: str) -> str:
    year, month, day = date.split("-")
    return f"{year}-{day}-{month}" if int(day) <= 12 else date


def _nickname(name: str, rng: np.random.Generator) -> str:
    choices = _nicknames().get(name.lower())
    return choices[rng.integers(len(choices))].title() if choices else name


@cache
def _nicknames() -> dict[str, list[str]]:
    return {name: sorted(short) for name, short in NickNamer().nickname_lookup.items()}
