"""What a real extract has besides people: visits, identifiers, stand-ins and a later wave."""

from dataclasses import replace

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints
from nearlink.scenarios.people.households import draw_people
from nearlink.scenarios.people.mistakes import add_mistakes, wrong_digit
from nearlink.scenarios.people.population import Population, Wave, numbered
from nearlink.scenarios.people.rates import ErrorRates, Extract
from nearlink.scenarios.people.streets import Homes, street_map

PERSON_HEADER, IDENTIFIER_HEADER = "patient_number", "nhs_number"

_MOVED_BETWEEN_VISITS = 0.12
_RETURNING_LATER = 0.5
_VISIT_MISTAKES = 0.5
"""Of the rates between two custodians: a returning person's details are often copied forward."""
_STAND_INS: tuple[dict[str, str | None], ...] = (
    {"given_name": "John", "surname": "Doe"},
    {"given_name": "Unknown", "surname": "Male"},
    {"given_name": "Baby Girl"},
    {"date_of_birth": "1900-01-01"},
    {"given_name": "Unknown", "surname": "Unknown", "date_of_birth": "1900-01-01"},
    {"street": "No Fixed Abode", "latitude": None, "longitude": None},
    {IDENTIFIER_HEADER: "9999999999"},
)


def as_extracts(
    plain: Population,
    people: pl.DataFrame,
    homes: Homes,
    extract: Extract,
    rates: ErrorRates,
    rng: np.random.Generator,
) -> Population:
    """`people` and `homes` have the true details of everyone in `plain.persons`."""
    first = plain.persons[0]
    first_rows = round(len(first) * extract.visits)
    later_rows = round(first_rows * extract.second_wave)
    new = len(people) + np.arange(later_rows - int(later_rows * _RETURNING_LATER))
    everyone = len(people) + len(new)
    identifiers, numbers = _draw_identifiers(everyone, rng), rng.permutation(everyone)
    other_homes = street_map().move(homes, rng)

    def visits(count: int) -> tuple[pl.DataFrame, Ints]:
        who = first[_draw_returners(len(first), count, rng)]
        return _further_visits(people, (homes, other_homes), who, rates, rng), who

    def recorded(table: pl.DataFrame, who: Ints) -> pl.DataFrame:
        return _as_recorded(table, identifiers.gather(who), extract, rates, rng)

    def admissions(parts: list[tuple[pl.DataFrame, Ints]], start: int) -> tuple[pl.DataFrame, Ints]:
        who = np.concatenate([who for _, who in parts])
        order = rng.permutation(len(who))
        table = recorded(pl.concat(table for table, _ in parts)[order], who[order])
        own = {"id": numbered("a", start + np.arange(len(who)), 2 * first_rows)}
        if extract.visits > 1 or extract.second_wave:
            own[PERSON_HEADER] = numbered("P", numbers[who[order]], everyone)
        return pl.DataFrame(own).hstack(table), who[order]

    repeats = visits(first_rows - len(first))
    table, who = admissions([(plain.tables[0].drop("id"), first), repeats], 0)
    later = None
    if later_rows:
        parts = [visits(later_rows - len(new)), (_newcomers(len(new), rng), new)]
        added, added_who = admissions(parts, len(table))
        later = Wave(pl.concat([table, added]), np.concatenate([who, added_who]))

    place_in_truth, family = np.full(everyone, -1), np.full(everyone, -1)
    place_in_truth[first[plain.truth[:, 0]]] = np.arange(len(plain.truth))
    family[first] = plain.households[0]
    rows = np.flatnonzero(place_in_truth[who] >= 0)
    shared = place_in_truth[who[rows]]
    return Population(
        [table, *map(recorded, plain.tables[1:], plain.persons[1:])],
        np.column_stack([rows, plain.truth[shared, 1:]]),
        plain.moved_km[shared],
        [family[who], *plain.households[1:]],
        [who, *plain.persons[1:]],
        later,
    )


def _draw_identifiers(count: int, rng: np.random.Generator) -> pl.Series:
    """Different numbers of ten digits, the last of which is the modulus 11 check."""
    stems = 10**8 + rng.choice(9 * 10**8, count + count // 4 + 50, replace=False)
    weighted = sum((stems // 10**place % 10) * (place + 2) for place in range(9))
    check = -weighted % 11
    return pl.Series(IDENTIFIER_HEADER, (stems * 10 + check)[check < 10][:count]).cast(pl.String)


def _as_recorded(
    table: pl.DataFrame,
    identifiers: pl.Series,
    extract: Extract,
    rates: ErrorRates,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """The rows as a clerk leaves them. `identifiers` has each row's true one."""
    if extract.identifiers:
        typos = np.flatnonzero(rng.random(len(table)) < rates.typos / 6)
        typed = [wrong_digit(number, rng) for number in identifiers.gather(typos)]
        identifiers = identifiers.clone().scatter(typos, pl.Series(typed, dtype=pl.String))
        known = pl.Series(rng.random(len(table)) < extract.identifiers)
        table = table.with_columns(pl.when(known).then(identifiers).alias(IDENTIFIER_HEADER))
    usable = [values for values in _STAND_INS if values.keys() <= set(table.columns)]
    affected = rng.random(len(table)) < extract.placeholders
    kinds = np.where(affected, rng.integers(len(usable), size=len(table)), -1)
    for kind, values in enumerate(usable):
        table = table.with_columns(
            pl.when(pl.Series(kinds == kind)).then(pl.lit(value)).otherwise(name).alias(name)
            for name, value in values.items()
        )
    return table


def _draw_returners(people: int, visits: int, rng: np.random.Generator) -> Ints:
    """Who makes each further visit. A few come often, and many never come again."""
    keenness = rng.exponential(size=people)
    return rng.choice(people, visits, p=keenness / keenness.sum())


def _further_visits(
    people: pl.DataFrame,
    homes: tuple[Homes, Homes],
    who: Ints,
    rates: ErrorRates,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """A row for each of `who`, with its own mistakes, and at times the person's other address."""
    usual, other = homes
    away = rng.random(len(who)) < _MOVED_BETWEEN_VISITS
    at = Homes(
        np.where(away, other.street[who], usual.street[who]),
        np.where(away, other.number[who], usual.number[who]),
    )
    lower = replace(rates, **{name: rate * _VISIT_MISTAKES for name, rate in vars(rates).items()})
    return add_mistakes(people[who].hstack(street_map().addresses(at)), lower, rng)


def _newcomers(count: int, rng: np.random.Generator) -> pl.DataFrame:
    people = draw_people(count, rng)
    family = people["household"].to_numpy()
    homes = street_map().settle(family[-1] + 1, rng).take(family)
    return people.drop("household").hstack(street_map().addresses(homes))
