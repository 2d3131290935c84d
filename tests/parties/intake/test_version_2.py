"""What schema version 2 reads, and what it sets aside."""

import polars as pl
import pytest

from support.intake import SAMPLES, read

PEOPLE = pl.read_csv(SAMPLES / "cases/ssn/a.csv", infer_schema=False).filter(
    ~pl.col("id").str.contains("T")
)


def with_first_rows(count, **values):
    first = pl.int_range(pl.len()) < count
    return PEOPLE.with_columns(
        pl.when(first).then(pl.lit(value)).otherwise(name).alias(name)
        for name, value in values.items()
    )


def test_ordinary_people_lose_nothing():
    assert read(PEOPLE).report.set_aside == {}


@pytest.mark.parametrize(
    ("count", "values", "field", "reason"),
    [
        (1, {"first_name": "John", "last_name": "Doe"}, "surname", "a stand-in name"),
        (1, {"first_name": "Twin B"}, "given_name", "a stand-in name"),
        (12, {"first_name": "Nomen", "last_name": "Nescio"}, "surname", "a stand-in name"),
        (12, {"dob": "1970-07-01"}, "date_of_birth", "a default date"),
        (4, {"ssn": "078-05-1120"}, "identifier", "shared by many people"),
        (1, {"street": "General Delivery"}, "street", "a stand-in"),
        (15, {"street": "1 Hostel Road", "zip": "02100"}, "street", "shared by many people"),
    ],
)
def test_values_that_say_little_are_missing_and_counted(count, values, field, reason):
    intake = read(with_first_rows(count, **values))
    assert intake.report.set_aside[field] == {reason: count}
    assert [not value for value in intake.records.text[field]] == [
        row < count for row in range(len(PEOPLE))
    ]


def test_one_persons_many_rows_make_no_crowd():
    rows = pl.concat([PEOPLE, *[PEOPLE.head(1)] * 30]).drop("id")
    assert read(rows).report.set_aside == {}


def test_one_persons_slips_in_the_year_make_no_default_day():
    dates = [f"19{year}-03-14" for year in range(50, 70)]
    slips = pl.concat([PEOPLE.head(1)] * len(dates)).with_columns(dob=pl.Series(dates))
    rows = pl.concat([PEOPLE.tail(-1), slips])
    assert read(rows, columns={"person": "id"}).report.set_aside == {}


def test_a_split_date_a_suffix_and_a_previous_surname_are_read():
    person = {"first": "Al", "last": "Lee Jr.", "maiden name": "Ng", "ssn": "078-05-1120"}
    date = {"birth_year": "1980", "birth_month": "11", "birth_day": "3"}
    assert read(pl.DataFrame([person | date])).records.with_aliases().text == {
        "given_name": ["al"] * 2,
        "surname": ["lee", "ng"],
        "date_of_birth": ["19801103"] * 2,
        "identifier": ["78051120"] * 2,
        "suffix": ["jr"] * 2,
    }


@pytest.mark.parametrize("ending", [".0", ".0000", ",00"])
def test_whole_numbers_may_be_written_with_decimals(ending):
    words = {"first": "Al", "last": "Lee", "street": "High St"}
    numbers = {"phone": "412345678", "ssn": "78051120", "sex": "2", "zip": "2100", "house no": "12"}
    plain, written = (
        read(pl.DataFrame([words | {name: text + end for name, text in numbers.items()}]))
        for end in ("", ending)
    )
    assert written.records.text == plain.records.text
