"""People in families, with the twins and namesakes that make linkage hard."""

import numpy as np
import polars as pl

from nearlink.core.base.arrays import places_in_runs
from nearlink.scenarios.people.names import draw_given_names, draw_surnames

_SIZE_SHARES = (0.26, 0.34, 0.16, 0.15, 0.06, 0.03)
_PARTNERS_WITH_OWN_SURNAME = 0.25
_TWINS_AMONG_LATER_CHILDREN = 0.04
_NAMED_AFTER_PARENT = 0.03
_YEAR = 365.25
_OLDEST, _YOUNGEST = np.array(["1935-01-01", "2020-12-31"], "datetime64[D]").astype(int)


def draw_people(count: int, rng: np.random.Generator) -> pl.DataFrame:
    """A head, then a partner, then children, for each `household` in turn."""
    sizes = 1 + rng.choice(len(_SIZE_SHARES), count, p=_SIZE_SHARES)
    household = np.repeat(np.arange(count), sizes)[:count]
    rank = places_in_runs(sizes)[:count]
    everyone = np.arange(count)
    head, partner, child = everyone - rank, rank == 1, rank >= 2

    female = rng.random(count) < 0.5
    female = np.where(partner & (rng.random(count) < 0.95), ~female[head], female)

    years_before_youngest = np.where(sizes[household] > 2, 40, 18)
    born = rng.uniform(_OLDEST, _YOUNGEST - years_before_youngest * _YEAR)[head]
    born += _YEAR * (partner * rng.normal(0, 3.5, count) + child * rng.uniform(22, 40, count))
    twin = (rank >= 3) & (rng.random(count) < _TWINS_AMONG_LATER_CHILDREN)
    birthdays = born[everyone - twin].astype(int).astype("datetime64[D]")

    namesake = child & (female == female[head]) & (rng.random(count) < _NAMED_AFTER_PARENT)
    given_names = draw_given_names(
        birthdays.astype("datetime64[Y]").astype(int) + 1970, female, rng
    )
    own_surname = partner & (rng.random(count) < _PARTNERS_WITH_OWN_SURNAME)
    return pl.DataFrame(
        {
            "household": household,
            "given_name": given_names.gather(np.where(namesake, head, everyone)),
            "surname": draw_surnames(count, rng).gather(np.where(own_surname, everyone, head)),
            "date_of_birth": pl.Series(birthdays).cast(pl.String),
            "sex": np.where(female, "F", "M"),
        }
    )
