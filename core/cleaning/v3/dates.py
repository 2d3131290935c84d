"""Dates that are counts of days or seconds, and the odd date that cannot be told."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta

import polars as pl

from nearlink.core.cleaning.v1.dates import DateOrderError, Dates, is_real_date
from nearlink.core.cleaning.v2 import dates as v2
from nearlink.core.errors import InputError

_COUNT = re.compile(r"\s*([-\u2212]?[0-9]{1,15})(?:[.,][0-9]+)?\s*")
_SINCE = re.compile(
    r"(days|seconds|milliseconds)[ _-]since[ _-]([0-9]{4})(?:-([0-9]{2})-([0-9]{2}))?"
)
# These read alike in any column, and none of them is a default date or a bare year.
_PLAIN = r"^(?:19(?:0[2-9]|[1-9][0-9])|20[0-9]{2})-(?:0[1-9]|1[0-2])-[0-3][0-9]$"
_TICKS_A_DAY = {"days": 1, "seconds": 86_400, "milliseconds": 86_400_000}
_NAMED_ORIGINS = {
    "excel": "days-since-1899-12-30",
    "sas": "days-since-1960",
    "stata": "days-since-1960",
    "r": "days-since-1970",
    "spss": "seconds-since-1582-10-14",
    "unix": "seconds-since-1970",
}
_MOST_DIGITS_OF_DAYS = 5
_FEW = 0.02
_OTHERS_FOR_EACH_ODD_ONE = 3


class OriginError(Exception):
    """The column counts days or seconds from a date that it does not show."""

    def __init__(self, index: int, unit: str) -> None:
        super().__init__(index)
        self.index, self.unit = index, unit


@dataclass(frozen=True)
class Origin:
    day: date
    ticks_a_day: int

    def spelt(self, value: str) -> str:
        """A count as an ISO date. Anything else stays as it is."""
        count = _count_in(value)
        if count is None or (self.ticks_a_day == 1 and abs(count) >= 10**6):
            return value
        try:
            return (self.day + timedelta(count // self.ticks_a_day)).isoformat()
        except OverflowError:
            return "out of range"


def origin_in(date_format: str) -> Origin | None:
    """For "days-since-1960" or "excel", and None for an order such as "DD/MM/YYYY"."""
    words = date_format.strip().lower()
    if not (found := _SINCE.fullmatch(_NAMED_ORIGINS.get(words, words))) and "since" not in words:
        return None
    if found:
        with suppress(ValueError):
            year, month, day = (int(part or 1) for part in found.groups()[1:])
            return Origin(date(year, month, day), _TICKS_A_DAY[found[1]])
    raise InputError(
        f"{date_format!r} is not a date format. Give one such as days-since-1960 or "
        "seconds-since-1582-10-14."
    )


def read_dates(values: Sequence[str], this_year: int, order: str | None = None) -> Dates:
    """A few values that could be several dates are unreadable. Many need a format."""
    written = pl.Series(values, dtype=pl.String)
    rest = (~written.str.contains(_PLAIN) | (order == "ydm")).arg_true()
    try:
        dates = _read(written.gather(rest).to_list(), len(values) - len(rest), this_year, order)
    except (OriginError, DateOrderError) as doubt:
        doubt.index = rest[doubt.index]
        raise
    digits = written.str.replace_all("-", "", literal=True)
    digits.scatter(rest, pl.Series(dates.values, dtype=pl.String))
    return replace(dates, values=digits.to_list())


def _read(values: list[str], plain: int, this_year: int, order: str | None) -> Dates:
    """The column has so many `plain` dates beside these."""
    odd = _counts_in_doubt(values, this_year)
    if odd and not _are_few(odd, values, plain):
        longest = max(abs(_count_in(values[index]) or 0) for index in odd)
        raise OriginError(min(odd), "days" if longest < 10**6 else "seconds")
    values = _without(values, odd)
    try:
        dates = v2.read_dates(values, this_year, order)
    except DateOrderError:
        in_doubt = _orders_in_doubt(values, this_year)
        if not _are_few(in_doubt, values, plain):
            raise
        odd |= in_doubt
        dates = v2.read_dates(_without(values, odd), this_year, order)
    return replace(dates, values=[None if n in odd else one for n, one in enumerate(dates.values)])


def _count_in(value: str) -> int | None:
    found = _COUNT.fullmatch(value)
    return int(found[1].replace("\u2212", "-")) if found else None


def _without(values: Sequence[str], indexes: set[int]) -> list[str]:
    return ["" if index in indexes else value for index, value in enumerate(values)]


def _are_few(odd: set[int], values: Sequence[str], plain: int) -> bool:
    others = plain + sum(any(map(str.isdigit, value)) for value in values) - len(odd)
    return 0 < len(odd) <= max(2, _FEW * others) and others >= _OTHERS_FOR_EACH_ODD_ONE * len(odd)


def _counts_in_doubt(values: Sequence[str], this_year: int) -> set[int]:
    """Counts are Excel's only where some would be in the future under the other origins."""
    counts = {n: count for n, value in enumerate(values) if (count := _count_in(value)) is not None}
    counts = {n: count for n, count in counts.items() if str(abs(count)).strip("09")}
    years = {n for n, count in counts.items() if 1500 <= count <= this_year}
    days = {n for n, count in counts.items() if len(str(abs(count))) <= _MOST_DIGITS_OF_DAYS}
    stamps = {n for n, count in counts.items() if abs(count) >= 10**8}
    stamps -= {n for n in stamps if _starts_with_a_date(str(counts[n]), this_year)}
    if 2 * len(stamps) > len(counts):
        return set(counts)
    if 2 * len(years) > len(counts):
        return days - years
    if 2 * len(days) <= len(counts):
        # Among six digits, five are a date that has lost its first zero.
        packed = sum(len(str(count)) == 6 for count in counts.values())
        return set() if packed > len(days) else days - years
    since_1960 = (date(this_year + 1, 1, 1) - date(1960, 1, 1)).days
    too_late = sum(counts[n] > since_1960 for n in days)
    negative = sum(counts[n] < 0 for n in days)
    if too_late > max(negative, _FEW * len(days)) or all(abs(counts[n]) < 200 for n in days):
        return set()
    six_digits = sum(len(str(count)) == 6 and count > 0 for count in counts.values())
    return days if six_digits <= sum(len(str(counts[n])) == 5 for n in days) else set()


def _starts_with_a_date(digits: str, this_year: int) -> bool:
    starts = is_real_date(digits[:8]) and 1800 <= int(digits[:4]) <= this_year
    return len(digits) in (9, 12, 14) and starts


def _orders_in_doubt(values: Sequence[str], this_year: int) -> set[int]:
    """The values that read differently under different orders."""
    readings = []
    for order in ("dmy", "mdy", "ymd"):
        with suppress(DateOrderError):
            readings.append(v2.read_dates(values, this_year, order).values)
    return {n for n, each in enumerate(zip(*readings, strict=True)) if len(set(each)) > 1}
