import random
from datetime import date, timedelta

import pytest

from nearlink.core.cleaning.v1.dates import DateOrderError, date_order, read_dates
from nearlink.core.cleaning.v2 import dates as v2
from nearlink.core.cleaning.v3 import dates as v3
from nearlink.core.errors import InputError

DAYS = [date(1930, 1, 1) + timedelta(n) for n in random.Random(1).sample(range(30_000), 200)]
DIGITS = [f"{day:%Y%m%d}" for day in DAYS]


def read(values, order=None):
    return read_dates(values, 2025, order).values


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%Y%m%d.0", "%Y年%m月%d日", "%Y-%b-%d"),
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d%m%Y", "%m%d%Y", "%d %m %Y"),
        *("%d/%m/%y", "%m-%d-%y", "%y-%m-%d", "%d%m%y", "%y%m%d", "%d-%b-%y"),
        *("%d %B %Y", "%B %dth, %Y", "%A, %d %b %Y", "%d%b%Y", "%d%b%Y:00:00:00"),
        *("%Y-%m-%dT00:00:00Z", "%m/%d/%Y 12:00:00 AM", "%Y%m%d000000"),
    ],
)
def test_each_spelling_gives_the_same_dates(spelling):
    assert read([day.strftime(spelling) for day in DAYS]) == DIGITS


def test_numbers_that_lost_their_first_zero():
    assert read([f"{day:%d%m%Y}".lstrip("0") for day in DAYS]) == DIGITS


def test_a_spreadsheets_count_of_days():
    assert read([str((day - date(1899, 12, 30)).days) for day in DAYS]) == DIGITS
    assert read(["29284", "29284.5", "1", "59", "61", "-1000"]) == [
        *("19800304", "19800304", "", "19000228", "19000301", "18970404")
    ]


@pytest.mark.parametrize(
    ("written", "digits"),
    [
        ("1850-00-01", "18500001"),
        ("1724-71-11", "17247111"),
        ("19449015", "19449015"),
        ("198-03-04", "1980304"),
        ("31/02/1980", "19800231"),
        ("1980", "1980"),
        ("March 1980", "198003"),
        ("1900-01-01", ""),
        ("01/01/1900", ""),
        ("0000-00-00", ""),
        ("00/00/0000", ""),
        ("99/99/9999", ""),
        ("NULL", ""),
        ("yesterday", None),
        ("12-3", None),
        ("9" * 1000, None),
    ],
)
def test_mistyped_partial_and_absent_dates(written, digits):
    assert read([written, "19751130", "30/11/1975"])[0] == digits


def test_an_order_that_nothing_shows_is_asked_for():
    with pytest.raises(DateOrderError) as doubt:
        read(["1980-03-24", "05/05/1960", "02/11/1975"])
    assert (doubt.value.index, doubt.value.mixed) == (2, False)
    assert read(["02/11/1975"], "dmy") == ["19751102"]
    assert read(["02/11/1975", "1980-03-04"], "mdy") == ["19750211", "19800304"]


def test_two_orders_in_one_column_are_refused():
    with pytest.raises(DateOrderError) as doubt:
        read([day.strftime("%d/%m/%Y" if n % 3 else "%m/%d/%Y") for n, day in enumerate(DAYS)])
    assert doubt.value.mixed


def test_a_typo_neither_decides_nor_upsets_the_order():
    assert read([*(f"{day:%d/%m/%Y}" for day in DAYS), "04/13/1980"]) == [*DIGITS, "19801304"]
    with pytest.raises(DateOrderError):
        read([*(f"{day:%d/%m/%Y}" for day in DAYS if day.day <= 12), "04/13/1980"])


def test_packed_dates_that_show_their_order_keep_it():
    assert read(DIGITS, "dmy") == DIGITS
    assert read([*DIGITS, "20011999"], "dmy")[:-1] == DIGITS


@pytest.mark.parametrize("given", ["DD/MM/YYYY", "%d %b %y", "dmy", "day-first", "%d/%m/%Y %H:%M"])
def test_ways_to_give_a_format(given):
    assert date_order(given) == "dmy"


def test_a_format_that_is_none():
    with pytest.raises(InputError, match="not a date format"):
        date_order("australian")


@pytest.mark.parametrize("order", [None, "dmy", "ydm"])
def test_version_3_reads_plain_dates_as_version_2_does(order):
    years, parts = (1899, 1900, 1901, 1902, 1999, 2099, 2100, 9999), (0, 1, 12, 13, 31, 39, 99)
    values = [f"{y}-{m:02}-{d:02}" for y in years for m in parts for d in parts]
    values += ["", "24/3/1980", "junk", "1980-03-04\n"]
    assert v3.read_dates(values, 2025, order) == v2.read_dates(values, 2025, order)


def test_a_date_in_doubt_is_named_by_its_place_among_the_plain_ones():
    with pytest.raises(DateOrderError) as doubt:
        v3.read_dates(["1980-03-04", "1981-03-04", "3/4/1982"], 2025)
    assert doubt.value.index == 2
