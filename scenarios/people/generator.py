"""Data sets that share some people, and the truth about who is who."""

import string
from dataclasses import asdict

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints
from nearlink.core.errors import InputError
from nearlink.scenarios.people.extracts import as_extracts
from nearlink.scenarios.people.households import draw_people
from nearlink.scenarios.people.mistakes import add_mistakes
from nearlink.scenarios.people.population import Population, numbered
from nearlink.scenarios.people.rates import MOVED, OVERLAP, ErrorRates, Extract
from nearlink.scenarios.people.streets import Homes, street_map

__all__ = ["MAX_RECORDS", "Population", "generate"]

MAX_RECORDS = 10_000_000
_LEAVE_ALONE_SHARE = 0.1
_DEFAULT_RATES, _ONE_ROW_EACH = ErrorRates(), Extract()


def generate(
    records: int,
    *,
    seed: int | None = None,
    moved: float = MOVED,
    overlap: float = OVERLAP,
    custodians: int = 2,
    rates: ErrorRates = _DEFAULT_RATES,
    extract: Extract = _ONE_ROW_EACH,
) -> Population:
    """`overlap` of each table's people are in every table. The rest are in one only.

    People are dealt out one by one, so relatives are often split between tables. Each later
    table draws its own moves and mistakes.
    """
    shares = {"moved": moved, "overlap": overlap} | asdict(rates) | asdict(extract)
    _check(records, custodians, shares.pop("visits"), shares)
    rng = np.random.default_rng(seed)
    shared = round(records * overlap)
    people = draw_people(shared + custodians * (records - shared), rng)
    family = people["household"].to_numpy()
    first_homes = street_map().settle(family[-1] + 1, rng).take(family)
    dealt = rng.permutation(len(people))
    tables, truth, persons, homes = [], [], [], []
    for index, own in enumerate(np.split(dealt[shared:], custodians)):
        order = rng.permutation(records)
        members = np.concatenate([dealt[:shared], own])[order]
        homes.append(_after_moves(first_homes, family, moved, rng) if index else first_homes)
        addresses = street_map().addresses(homes[-1].take(members))
        table = people[members].drop("household").hstack(addresses)
        if index:
            table = add_mistakes(table, rates, rng)
        ids = numbered(string.ascii_lowercase[index], np.arange(records), records)
        tables.append(table.select(ids.alias("id"), pl.all()))
        truth.append(np.argsort(order)[:shared])
        persons.append(members)
    by_first = np.argsort(truth[0])
    moved_km = street_map().km_apart(*(at.take(dealt[:shared][by_first]) for at in homes[:2]))
    households = [family[members] for members in persons]
    plain = Population(tables, np.column_stack(truth)[by_first], moved_km, households, persons)
    if extract == _ONE_ROW_EACH:
        return plain
    return as_extracts(plain, people.drop("household"), first_homes, extract, rates, rng)


def _after_moves(homes: Homes, family: Ints, moved: float, rng: np.random.Generator) -> Homes:
    """Most movers go with their whole household. A few leave on their own."""
    alone = moved * _LEAVE_ALONE_SHARE
    together = (moved - alone) / (1 - alone)
    family_moves = (rng.random(family[-1] + 1) < together)[family]
    leaves = rng.random(len(family)) < alone
    movers = np.flatnonzero(family_moves | leaves)
    parties = np.where(leaves, -1 - np.arange(len(family)), family)[movers]
    _, leaders, party_of = np.unique(parties, return_index=True, return_inverse=True)
    arrived = street_map().move(homes.take(movers[leaders]), rng).take(party_of)
    after = Homes(homes.street.copy(), homes.number.copy())
    after.street[movers], after.number[movers] = arrived.street, arrived.number
    return after


def _check(records: int, custodians: int, visits: float, shares: dict[str, float]) -> None:
    if not 2 <= custodians <= len(string.ascii_lowercase):
        raise InputError(f"--custodians must be from 2 to 26, not {custodians}.")
    most = 2 * MAX_RECORDS // custodians
    if not 1 <= records <= most:
        raise InputError(f"--records must be from 1 to {most:,}, not {records:,}.")
    if not 1 <= visits <= most / records:
        raise InputError(f"--visits must be from 1 to {most / records:,.6g}, not {visits}.")
    for name, share in shares.items():
        if not 0 <= share <= 1:
            raise InputError(f"--{name.replace('_', '-')} must be from 0 to 1, not {share}.")
