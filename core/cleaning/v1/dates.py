"""Dates in their usual spellings. The order of day and month is decided for a whole column."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import TypeAlias

from nearlink.core.cleaning.v1.values import MAX_VALUE_CHARACTERS, fold, is_placeholder
from nearlink.core.errors import InputError

_Parts: TypeAlias = tuple[str, str, str]

_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TIME = re.compile(r"(?:[T\s,]+|(?<=\d{4}):)\d{1,2}:\d\d.*", re.IGNORECASE | re.DOTALL)
_NUMBER = re.compile(r"(-?\d+)(?:[.,]0+)?|(\d{5})[.,]\d+")
_MONTHS = (
    "jan ene gen",
    "feb fev",
    "mar mrz maa mrt",
    "apr avr abr",
    "may mai mei mag",
    "jun juin giu",
    "jul juil lug",
    "aug aou ago",
    "sep set",
    "oct okt ott out",
    "nov",
    "dec dez dic",
)
_MONTH_OF = {stem: str(n) for n, stems in enumerate(_MONTHS, 1) for stem in stems.split()}
_NO_DATE = frozenset(
    {"19000101", "19000100", "18991230", "18991231", "17530101", "00010101", "00000000"}
)
_ORDER_NAMES = {"dayfirst": "dmy", "monthfirst": "mdy", "yearfirst": "ymd", "iso": "ymd"}
_EXCEL_EPOCH = date(1899, 12, 30)
_EARLIEST_YEAR = 1500
_CLEAR_MAJORITY = 10


class DateOrderError(Exception):
    """The column does not show which number is the day. `index` is a value in doubt."""

    def __init__(self, index: int, *, mixed: bool) -> None:
        super().__init__(index)
        self.index, self.mixed = index, mixed


@dataclass(frozen=True, repr=False)
class Dates:
    values: list[str | None]
    """YYYYMMDD, or the digits of a partial or mistyped date. "" is missing, None unreadable."""
    order: str | None
    """The order that was used for dates that don't show their own."""
    short_years: bool


def date_order(date_format: str) -> str:
    """Of "DD/MM/YYYY", "%d %b %y" or "day-first", the order "dmy"."""
    letters = re.sub(r"[^a-z]", "", re.split(r"%[HI]|[hH]{2}", date_format)[0].lower())
    order = _ORDER_NAMES.get(letters) or "".join(dict.fromkeys(letters.replace("b", "m")))[:3]
    if order not in ("dmy", "mdy", "ymd", "ydm"):
        raise InputError(
            f"{date_format!r} is not a date format. Give one such as DD/MM/YYYY or MM/DD/YYYY."
        )
    return order


def read_dates(values: Sequence[str], this_year: int, order: str | None = None) -> Dates:
    """Read a column's distinct values. A two-digit year is the latest that is not in the future."""
    column = _Column(this_year, order, len(values))
    for index, value in enumerate(values):
        if order != "ydm" and _ISO.fullmatch(value):
            column.dates[index] = value.replace("-", "")
        elif len(value) <= MAX_VALUE_CHARACTERS:
            column.add(index, value)
    column.settle()
    dates = ["" if text and _stands_for_none(text) else text for text in column.dates]
    return Dates(dates, column.order_used, column.short_years)


def is_real_date(digits: str) -> bool:
    try:
        date.fromisoformat(digits)
    except ValueError:
        return False
    return True


def _stands_for_none(digits: str) -> bool:
    return digits in _NO_DATE or digits.startswith("9999")


class _Column:
    """Reads what is plain at once, and the rest when it has seen every value."""

    def __init__(self, this_year: int, order: str | None, count: int) -> None:
        self.dates: list[str | None] = [None] * count
        self.order_used: str | None = None
        self.short_years = False
        self._this_year, self._order = this_year, order
        self._triples: dict[int, _Parts] = {}
        self._numbers: dict[int, str] = {}

    def add(self, index: int, value: str) -> None:
        text = _TIME.sub("", unicodedata.normalize("NFKC", value)).strip(" \t'\0")
        if number := _NUMBER.fullmatch(text):
            self._numbers[index] = fold(number[0]).split()[0] if text[0] != "-" else number[1]
            return
        folded = fold(text)
        numbers = re.findall(r"[0-9]+", folded)
        stems = (stem for word in re.findall(r"[a-z]+", folded) for stem in (word[:3], word[:4]))
        month = next((_MONTH_OF[stem] for stem in stems if stem in _MONTH_OF), None)
        sizes = [len(number) for number in numbers]
        if not numbers:
            self.dates[index] = "" if is_placeholder(text) else None
        elif month:
            self.dates[index] = self._with_named_month(month, numbers)
        elif len(sizes) == 3 and sizes[0] == 4 and max(sizes[1:]) <= 2:
            order = "ydm" if self._order == "ydm" else "ymd"
            self.dates[index] = self._arrange((numbers[0], numbers[1], numbers[2]), order)
        elif len(sizes) == 3 and max(sizes[:2]) <= 2 and sizes[2] in (1, 2, 4):
            self._triples[index] = (numbers[0], numbers[1], numbers[2])
        elif sizes in ([4, 2], [4, 1], [2, 4], [1, 4]):
            self.dates[index] = max(numbers, key=len) + min(numbers, key=len).zfill(2)
        elif 7 <= sum(sizes) <= 9:
            backwards = len(sizes) == 3 and sizes[2] > sizes[0]
            if backwards:
                self._triples[index] = (numbers[0], numbers[1], numbers[2])
            else:
                self.dates[index] = "".join(numbers)

    def _with_named_month(self, month: str, numbers: list[str]) -> str | None:
        if len(numbers) == 1 and len(numbers[0]) == 4:
            return numbers[0] + month.zfill(2)
        if len(numbers) != 2 or max(map(len, numbers)) > 4:
            return None
        first, last = numbers
        year_first = len(first) == 4 or (len(last) < 4 and self._order == "ymd")
        self.short_years |= max(len(first), len(last)) <= 2
        return self._arrange((first, month, last), "ymd" if year_first else "dmy")

    def settle(self) -> None:
        self._settle_numbers()
        if not self._triples:
            return
        short = [len(parts[2]) <= 2 for parts in self._triples.values()]
        self.short_years |= any(short)
        orders = ["dmy", "mdy", *(["ymd"] if all(short) else [])]
        readings = {
            order: {index: self._arrange(parts, order) for index, parts in self._triples.items()}
            for order in orders
        }
        self._choose(readings)

    def _settle_numbers(self) -> None:
        """Bare numbers are packed dates, years, or a spreadsheet's count of days."""
        sizes = [len(number) for number in self._numbers.values()]
        serials = sizes.count(5) > 0 and sizes.count(5) * 4 >= sizes.count(4)
        six_digit_dates = sizes.count(6) > max(sizes.count(5), sizes.count(8))
        packed: dict[int, str] = {}
        for index, number in self._numbers.items():
            if not number.strip("0") or not number.strip("9"):
                self.dates[index] = ""
            elif number[0] == "-":
                self.dates[index] = _from_serial(number) if serials and len(number) < 7 else None
            elif six_digit_dates and len(number) in (5, 6):
                padded = number.zfill(6)
                self._triples[index] = (padded[:2], padded[2:4], padded[4:])
            elif len(number) <= 5 and serials:
                self.dates[index] = _from_serial(number)
            elif len(number) in (7, 8):
                packed[index] = number
            elif len(number) in (12, 14) and is_real_date(number[:8]):
                self.dates[index] = number[:8]
            elif len(number) in (4, 6, 9) and _EARLIEST_YEAR <= int(number[:4]) <= self._this_year:
                self.dates[index] = number
        if packed:
            padded_ones = {index: number.zfill(8) for index, number in packed.items()}
            self._choose(
                {
                    "ymd": packed,
                    "dmy": {i: n[4:] + n[2:4] + n[:2] for i, n in padded_ones.items()},
                    "mdy": {i: n[4:] + n[:4] for i, n in padded_ones.items()},
                },
                packed=True,
            )

    def _choose(self, readings: dict[str, dict[int, str]], packed: bool = False) -> None:
        """Take the order that was given, or else the one that makes clearly more real dates."""
        real = {
            order: {index for index, digits in reading.items() if self._plausible(digits)}
            for order, reading in readings.items()
        }
        best, *others = sorted(real, key=lambda order: -len(real[order]))
        # 19800304 shows its own order, whatever was said about the column's other spellings.
        given = self._order if self._order in readings else None
        if given and not (packed and len(real["ymd"]) > 2 * len(real[given])):
            best = given
        elif real[best]:
            for other in others:
                _require_clear_lead(readings[best], readings[other], real[best], real[other])
        self.order_used = best
        for index, digits in readings[best].items():
            self.dates[index] = digits

    def _plausible(self, digits: str) -> bool:
        return is_real_date(digits) and _EARLIEST_YEAR <= int(digits[:4]) <= self._this_year + 50

    def _arrange(self, parts: _Parts, order: str) -> str:
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        if len(year) <= 2:
            year = str(self._this_year - (self._this_year - int(year)) % 100)
        return year + month.zfill(2) + day.zfill(2)


def _require_clear_lead(
    best: dict[int, str], other: dict[int, str], real_best: set[int], real_other: set[int]
) -> None:
    """A few typos may speak for the wrong order, so they must not decide it either way."""
    in_doubt = [index for index in real_best & real_other if best[index] != other[index]]
    for_it, against = real_best - real_other, real_other - real_best
    if len(against) * _CLEAR_MAJORITY > len(for_it) and (len(against) > 1 or len(for_it) < 3):
        raise DateOrderError(min(against), mixed=True)
    if len(in_doubt) > len(for_it) * _CLEAR_MAJORITY:
        raise DateOrderError(min(in_doubt), mixed=False)


def _from_serial(number: str) -> str:
    days = int(number)
    # Excel counts a 29 February 1900 that never was.
    day = _EXCEL_EPOCH + timedelta(days + (0 < days < 60))
    return day.isoformat().replace("-", "")
