"""Columns held as their distinct values, against the same work done row by row."""

import random

import numpy as np
import polars as pl
import pytest

from nearlink.core.cleaning.distinct import Distinct
from nearlink.core.cleaning.v1.spellings import ADDRESS_WORDS
from nearlink.core.cleaning.v1.values import clean_series
from nearlink.core.records import Column, Records, numbered

WORDS = ["", "a", "A", "é", "bb", "Bb", "a value too long to be held inline"]


def distinct(rows):
    return Distinct.of(pl.Series(rows, dtype=pl.String))


def assert_holds(column, rows):
    values = list(dict.fromkeys(rows))
    assert column == rows
    assert (numbered(column)[0], numbered(column)[1].tolist()) == (
        values,
        [values.index(row) for row in rows],
    )
    assert Records(len(rows), {"x": column}).present("x").tolist() == [row != "" for row in rows]


@pytest.mark.parametrize("seed", range(20))
def test_values_stay_distinct_and_in_order_through_changes(seed):
    draw = random.Random(seed)
    rows = draw.choices(WORDS, k=seed)
    column = distinct(rows)
    assert_holds(column.column(), rows)

    column, rows = column.mapped(column.values.str.to_lowercase()), [row.lower() for row in rows]
    assert_holds(column.column(), rows)

    new = {at: draw.choice(WORDS) for at in draw.sample(range(seed), seed // 2)}
    column = column.changed(
        np.array(list(new), int), pl.Series(list(new.values()), dtype=pl.String)
    )
    assert_holds(column.column(), [new.get(at, row) for at, row in enumerate(rows)])


def test_a_long_column_whose_values_compete_for_slots():
    draw = random.Random(1)
    rows = [f"{draw.choice(WORDS)}{draw.randrange(3000)}" for _ in range(30_000)]
    numbers = {}
    expected = [numbers.setdefault(row, len(numbers)) for row in rows]
    column = distinct(rows)
    assert (column.values.to_list(), column.of_row.tolist()) == (list(numbers), expected)


def test_a_column_leaves_out_values_that_no_row_has():
    assert_holds(Column.of_codes(["", "x", "y"], np.array([2, 1, 2])), ["y", "x", "y"])


@pytest.mark.parametrize(
    "change", [list.reverse, list.pop, lambda c: c.append("z"), lambda c: c.__setitem__(0, "")]
)
def test_a_column_that_is_changed_is_numbered_afresh(change):
    rows = ["a", "b", "a", ""]
    column = distinct(rows).column()
    change(column)
    change(rows)
    assert_holds(column, rows)


def test_every_word_of_an_address_is_shortened():
    draw, words = random.Random(1), [*ADDRESS_WORDS, "12", "streets", "upnorth"]
    lines = [draw.choices(words, k=draw.choice([0, 2, 3, 6])) for _ in range(300)]
    cleaned = clean_series(pl.Series(map(" ".join, lines)), "text", "street")
    assert cleaned.to_list() == [" ".join(ADDRESS_WORDS.get(w, w) for w in line) for line in lines]


@pytest.mark.parametrize(("copies", "restored"), [([1, 1, 1, 1], "0800"), ([3, 1, 1, 1], "00800")])
def test_a_postcodes_width_is_that_of_most_rows(copies, restored):
    written = pl.Series(["90210", "2000", "2001", "800"])
    assert clean_series(written, "text", "postcode", np.array(copies))[-1] == restored
