"""Values that too many of a file's people share for them to say who someone is.

A file may have many rows of one person, with typos. So people are counted by what differs
between them, and never as more than the custodian's own labels allow.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints, Mask, distinct
from nearlink.core.cleaning.distinct import Distinct, pairs_of

_GIVEN, _SURNAME, _DATE = "given_name", "surname", "date_of_birth"
_MOST_WITH_ONE_NAME = 5


class Crowds:
    def __init__(self, by_role: Mapping[str, Distinct], person: Ints) -> None:
        self._columns, self._person = by_role, person
        self._has_repeats = np.bincount(person).max(initial=0) > 1
        self._marks = {
            role: column.of_row if role == _DATE else _starts(column, 2)
            for role in (_GIVEN, _SURNAME, _DATE)
            if (column := by_role.get(role)) and (column.values != "").any()
        }

    def _people(self, group: Ints, rows: Ints, *telling: str) -> Ints:
        """For each group, how many people it has among these rows."""
        marks = [self._marks[role] for role in telling if role in self._marks]
        marks += [self._person] if self._has_repeats else []
        fewest: Ints = np.bincount(group[rows], minlength=group.max(initial=-1) + 1)
        for mark in marks:
            fewest = np.minimum(fewest, _kinds(group, rows, mark))
        return fewest

    def sharing(self, value: Ints, filled: Mask, people: int, surnames: int = 1) -> Mask:
        """The rows whose value at least so many people have, with so many surnames."""
        rows = np.flatnonzero(filled & (np.bincount(value)[value] >= people))
        many = self._people(value, rows, _GIVEN, _DATE) >= people
        many &= self._people(value, rows, _SURNAME) >= surnames
        shared: Mask = many[value] & filled
        return shared

    def invented_names(self) -> Mask:
        """Whole names of many people of all ages, whose surname is seldom seen otherwise."""
        given, surname, date = (self._columns[role] for role in (_GIVEN, _SURNAME, _DATE))
        rows = np.flatnonzero(given.present() & surname.present())
        *names, pair = pairs_of(given, surname)
        people = np.minimum(self._people(pair, rows), _kinds(pair, rows, _starts(date, 4)))
        with_given, with_surname = (np.bincount(name, people)[name] for name in names)
        share = 1 / max(1, people.sum())  # Dividing by the sum instead would round differently.
        found: Mask = (
            (people > _MOST_WITH_ONE_NAME)
            & (people >= 0.45 * with_surname)
            & (people >= 3.0 * with_given * with_surname * share)
        )
        if found.any():
            found &= _kinds(pair, rows, _starts(date, 3)) >= 4  # Decades.
        return found[pair]

    def newborn_names(self) -> Mask:
        """Given names that many have, and only the youngest, where few are so young."""
        given, date = self._columns[_GIVEN], self._columns[_DATE]
        rows = np.flatnonzero(given.present() & date.present())
        if not len(rows):
            return np.zeros(len(self._person), bool)
        years = date.values.str.head(4).replace("", "0").cast(int).gather(date.of_row[rows])
        is_young = (years >= years.quantile(0.99, "lower") - 1).to_numpy()  # type: ignore[operator]
        young, everyone = (
            np.bincount(given.of_row[some], minlength=len(given.values))
            for some in (rows[is_young], rows)
        )
        found = (young >= 0.95 * everyone) & (young >= 0.2 * young.sum())
        if young.sum() > 0.3 * len(rows) or not found.any():
            return np.zeros(len(self._person), bool)
        return given.rows_with(found & (self._people(given.of_row, rows, _SURNAME) >= 8))

    def default_dates(self) -> tuple[Mask, Mask]:
        """Dates that stand for none, and dates whose day and month stand for none."""
        column = self._columns[_DATE]
        label = np.full(len(column.values), self._person.max(initial=0))
        np.minimum.at(label, column.of_row, self._person)
        crowds = self._people(column.of_row, np.arange(len(self._person)), _GIVEN, _SURNAME)
        date, people, year, day = map(pl.col, ("date", "people", "year", "day"))
        every = pl.DataFrame({"date": column.values, "people": crowds, "label": label})
        every = every.with_columns(year=date.str.head(4), day=date.str.slice(4))
        dates = every.with_row_index().filter(date.str.len_chars() == 8)
        # One crowded date must not make its day look usual in every year.
        # Nor must one person's slips in the year.
        years = pl.col("label").n_unique()
        days = dates.group_by(day).agg(people=people.sum() - people.max(), years=years)
        usual_day = pl.max_horizontal(people.median(), people.sum() / 365, 1)
        filler_days = days.filter(people > 5 * usual_day + 2, pl.col("years") >= 5)["day"]
        filler = day.is_in(filler_days.implode())
        # A date is held against the others of its year, or against its day in nearby years.
        dates = dates.with_columns(
            peers=pl.when(filler).then(year.str.head(3) + day).otherwise(year)
        )
        usual = (
            pl.when(pl.len().over("peers") < 3)
            .then(people.median())
            .otherwise(people.median().over("peers"))
        )
        swamps_its_year = ~filler | (people > 0.8 * people.sum().over(year))
        crowded = np.zeros(len(every), bool)
        crowded[dates.filter(people > 4 * usual + 1, swamps_its_year)["index"].to_numpy()] = True
        year_alone = every.select(filler).to_series().to_numpy() & ~crowded
        return column.rows_with(crowded), column.rows_with(year_alone)


def _starts(column: Distinct, characters: int) -> Ints:
    """A number for each row, equal where the values start alike."""
    return column.mapped(column.values.str.head(characters)).of_row


def _kinds(group: Ints, rows: Ints, mark: Ints) -> Ints:
    """For each group, how many different marks it has among these rows."""
    pairs = distinct(group[rows].astype(np.int64) << 32 | mark[rows])
    return np.bincount(pairs >> 32, minlength=group.max(initial=-1) + 1)
