"""Names at their real frequencies."""

from functools import cache
from importlib.resources import files

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints, Mask


@cache
def _table(file_name: str) -> pl.DataFrame:
    table = pl.read_csv(files(__package__).joinpath(file_name).read_bytes())
    return table.with_columns(pl.col("name").str.to_titlecase())


def surname_table() -> pl.DataFrame:
    """`name` and `count`, commonest first."""
    return _table("surnames.csv")


def given_name_table() -> pl.DataFrame:
    """`name` and `count` for each `decade` and `sex`."""
    return _table("given_names.csv")


def draw_surnames(count: int, rng: np.random.Generator) -> pl.Series:
    return _draw(surname_table(), count, rng)


def draw_given_names(years: Ints, female: Mask, rng: np.random.Generator) -> pl.Series:
    table = given_name_table()
    known = table["decade"].to_numpy()
    decades = np.clip(years // 10 * 10, known.min(), known.max())
    names = np.empty(len(years), object)
    for (decade, sex), cohort in table.group_by("decade", "sex", maintain_order=True):
        rows = np.flatnonzero((decades == decade) & (female == (sex == "F")))
        names[rows] = _draw(cohort, len(rows), rng).to_numpy()
    return pl.Series(names.tolist(), dtype=pl.String)


def _draw(table: pl.DataFrame, count: int, rng: np.random.Generator) -> pl.Series:
    weights = table["count"].to_numpy()
    return table["name"].gather(rng.choice(len(weights), count, p=weights / weights.sum()))
