"""The same people a month later."""

import numpy as np
import polars as pl

from nearlink.core.base.geo import distance_km
from nearlink.core.errors import InputError
from nearlink.scenarios.people.population import Population
from nearlink.scenarios.people.streets import street_map

_TOLD_AT_ONCE = 0.5


def next_month(
    people: Population, *, moved: float = 0.02, joined: float = 0.02, seed: int | None = None
) -> Population:
    """`moved` of the households move house, and each custodian has an even chance of hearing.

    `joined` of the people whom a table lacks and another has are added to it, under new ids.
    """
    if not (0 <= moved <= 1 and 0 <= joined <= 1):
        raise InputError("`moved` and `joined` are shares from 0 to 1.")
    if people.second_wave or any(len(np.unique(own)) < len(own) for own in people.persons):
        raise InputError("next_month needs tables with one row a person, and no second wave.")
    rng = np.random.default_rng(seed)
    labelled = [
        table.with_columns(_person=persons, _household=households)
        for table, persons, households in zip(
            people.tables, people.persons, people.households, strict=True
        )
    ]
    everyone = pl.concat(labelled).unique("_person", keep="first", maintain_order=True)
    households = everyone["_household"].unique().sort()
    movers = households.filter(rng.random(len(households)) < moved)
    homes = street_map().addresses(street_map().settle(len(movers), rng)).hstack([movers])
    tables = []
    for table in labelled:
        absent = everyone.join(table, "_person", "anti", maintain_order="left")
        new = absent.filter(rng.random(len(absent)) < joined)
        ids = pl.format("{}+{}", pl.lit(table["id"][0][0]), pl.int_range(pl.len()) + len(table))
        heard = homes.filter(rng.random(len(homes)) < _TOLD_AT_ONCE)
        tables.append(pl.concat([table, new.with_columns(id=ids)]).update(heard, "_household"))
    return _population(tables)


def _population(tables: list[pl.DataFrame]) -> Population:
    persons = [table["_person"].to_numpy() for table in tables]
    shared = persons[0][np.all([np.isin(persons[0], own) for own in persons], axis=0)]
    truth = np.column_stack(
        [own.argsort()[np.searchsorted(np.sort(own), shared)] for own in persons]
    )
    first, second = (
        table[rows].select("latitude", "longitude").to_numpy().T
        for table, rows in zip(tables[:2], truth.T, strict=False)
    )
    return Population(
        [table.drop("_person", "_household") for table in tables],
        truth,
        distance_km(*first, *second),
        [table["_household"].to_numpy() for table in tables],
        persons,
    )
