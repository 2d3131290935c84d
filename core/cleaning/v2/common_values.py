"""Values that too many of a file's people share for them to say who someone is.

A file may have many rows of one person, with typos. So people are counted by what differs
between them, and never as more than the custodian's own labels allow.
"""

import polars as pl

from nearlink.core.base.arrays import Ints, Mask

_GIVEN, _SURNAME, _DATE = pl.col("given_name"), pl.col("surname"), pl.col("date_of_birth")
_YEAR, _DAY = _DATE.str.head(4), _DATE.str.slice(4)
_MOST_WITH_ONE_NAME = 5


class Crowds:
    def __init__(self, by_role: dict[str, pl.Series], person: Ints) -> None:
        roles = [role for role in ("given_name", "surname", "date_of_birth") if role in by_role]
        self._rows = pl.DataFrame({"person": person} | {role: by_role[role] for role in roles})
        self._roles = {role for role in roles if (by_role[role] != "").any()}

    def _people(self, *telling: str) -> pl.Expr:
        marks = {"given_name": _GIVEN.str.head(2), "surname": _SURNAME.str.head(2)}
        counts = [marks.get(role, _DATE).n_unique() for role in telling if role in self._roles]
        return pl.min_horizontal(pl.col("person").n_unique(), *counts)

    def sharing(self, values: pl.Series, people: int, surnames: int = 1) -> Mask:
        """The rows whose value at least so many people have, with so many surnames."""
        rows = self._rows.with_columns(value=values).filter(pl.col("value") != "")
        many = self._people("given_name", "date_of_birth") >= people
        counted = (
            rows.filter(pl.len().over("value") >= people)
            .group_by("value")
            .agg(many=many & (self._people("surname") >= surnames))
        )
        return values.is_in(counted.filter("many")["value"].implode()).to_numpy()

    def invented_names(self) -> Mask:
        """Whole names of many people of all ages, whose surname is seldom seen otherwise."""
        named = self._rows.filter(_GIVEN != "", _SURNAME != "")
        ages = pl.min_horizontal(pl.col("person").n_unique(), _YEAR.n_unique())
        pairs = named.group_by(_GIVEN, _SURNAME).agg(
            people=ages, decades=_DATE.str.head(3).n_unique()
        )
        people = pl.col("people")
        with_given, with_surname = (people.sum().over(name) for name in (_GIVEN, _SURNAME))
        found = pairs.filter(
            people > _MOST_WITH_ONE_NAME,
            pl.col("decades") >= 4,
            people >= 0.45 * with_surname,
            people >= 3.0 * with_given * with_surname / people.sum(),
        )
        names = pl.concat_str(_GIVEN, _SURNAME, separator="|")
        return self._is_in(names, found)

    def newborn_names(self) -> Mask:
        """Given names that many have, and only the youngest, where few are so young."""
        dated = self._rows.filter(_GIVEN != "", _DATE != "").with_columns(year=_YEAR.cast(int))
        young = pl.col("year") >= pl.col("year").quantile(0.99, "lower") - 1
        names = (
            dated.with_columns(young=young)
            .group_by(_GIVEN)
            .agg(pl.col("young").sum(), rows=pl.len(), people=self._people("surname", "date"))
        )
        found = names.filter(
            pl.col("people") >= 8,
            pl.col("young") >= 0.95 * pl.col("rows"),
            pl.col("young") >= 0.2 * pl.col("young").sum(),
            pl.col("young").sum() <= 0.3 * pl.col("rows").sum(),
        )
        return self._is_in(_GIVEN, found)

    def default_dates(self) -> tuple[Mask, Mask]:
        """Dates that stand for none, and dates whose day and month stand for none."""
        dates = (
            self._rows.filter(_DATE.str.len_chars() == 8)
            .group_by(_DATE)
            .agg(people=self._people("given_name", "surname"), label=pl.col("person").min())
        )
        people = pl.col("people")
        # One crowded date must not make its day look usual in every year.
        # Nor must one person's slips in the year.
        years = pl.col("label").n_unique()
        days = dates.group_by(_DAY).agg(people=people.sum() - people.max(), years=years)
        usual_day = pl.max_horizontal(people.median(), people.sum() / 365, 1)
        filler_days = days.filter(people > 5 * usual_day + 2, pl.col("years") >= 5)["date_of_birth"]
        filler = _DAY.is_in(filler_days.implode())
        # A date is held against the others of its year, or against its day in nearby years.
        peers = pl.when(filler).then(_DATE.str.head(3) + _DAY).otherwise(_YEAR)
        dates = dates.with_columns(peers=peers)
        usual = (
            pl.when(pl.len().over("peers") < 3)
            .then(people.median())
            .otherwise(people.median().over("peers"))
        )
        swamps_its_year = ~filler | (people > 0.8 * people.sum().over(_YEAR))
        crowded = self._is_in(_DATE, dates.filter(people > 4 * usual + 1, swamps_its_year))
        return crowded, self._rows.select(filler).to_series().to_numpy() & ~crowded

    def _is_in(self, value: pl.Expr, found: pl.DataFrame) -> Mask:
        listed = found.select(value).to_series().implode()
        return self._rows.select(value.is_in(listed)).to_series().to_numpy()
