"""Data sets that share some people, and the truth about who is who."""

import string
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.errors import InputError
from nearlink.parties.storage.files import atomic_writer
from nearlink.scenarios.people.households import draw_people
from nearlink.scenarios.people.mistakes import add_mistakes
from nearlink.scenarios.people.rates import MOVED, OVERLAP, ErrorRates
from nearlink.scenarios.people.streets import Homes, street_map

MAX_RECORDS = 10_000_000
_LEAVE_ALONE_SHARE = 0.1
_DEFAULT_RATES = ErrorRates()


@dataclass(frozen=True)
class Population:
    tables: list[pl.DataFrame]
    """One for each custodian. The first has no mistakes."""
    truth: Ints
    """One row for each shared person: their row in each table."""
    moved_km: Floats
    """How far each shared person moved between the first two tables."""
    households: list[Ints]
    """For each table, the family that each row comes from."""

    def truth_ids(self) -> dict[str, list[str]]:
        return {
            f"{letter}_id": table["id"].gather(rows).to_list()
            for letter, table, rows in zip(
                string.ascii_lowercase, self.tables, self.truth.T, strict=False
            )
        }

    def changed_surname(self) -> Mask:
        """For each shared person, a new initial, which no typo gives. It misses a few changes."""
        first, second = (self.tables[n]["surname"].gather(self.truth[:, n]) for n in (0, 1))
        return (first.str.head(1) != second.str.head(1)).fill_null(False).to_numpy()

    def describe(self) -> str:
        return (
            f"Generated {len(self.tables)} files of {len(self.tables[0]):,} people. "
            f"{len(self.truth):,} are shared, and {np.count_nonzero(self.moved_km):,} of those "
            "moved house."
        )

    def write(self, folder: Path) -> list[Path]:
        """Write a.csv, b.csv, ... and truth.csv. Returns the custodians' files."""
        paths = [folder / f"{letter}.csv" for letter in string.ascii_lowercase[: len(self.tables)]]
        truth = pl.DataFrame(self.truth_ids()).with_columns(moved_km=self.moved_km.round(3))
        for path, table in zip([*paths, folder / "truth.csv"], [*self.tables, truth], strict=True):
            with atomic_writer(path) as file:
                table.write_csv(file)
        return paths


def generate(
    records: int,
    *,
    seed: int | None = None,
    moved: float = MOVED,
    overlap: float = OVERLAP,
    custodians: int = 2,
    rates: ErrorRates = _DEFAULT_RATES,
) -> Population:
    """`overlap` of each table's people are in every table. The rest are in one only.

    People are dealt out one by one, so relatives are often split between tables. Each later
    table draws its own moves and mistakes.
    """
    _check(records, custodians, {"moved": moved, "overlap": overlap} | asdict(rates))
    rng = np.random.default_rng(seed)
    shared = round(records * overlap)
    people = draw_people(shared + custodians * (records - shared), rng)
    family = people["household"].to_numpy()
    first_homes = street_map().settle(family[-1] + 1, rng).take(family)
    dealt = rng.permutation(len(people))
    tables, truth, households, homes = [], [], [], []
    for index, own in enumerate(np.split(dealt[shared:], custodians)):
        order = rng.permutation(records)
        members = np.concatenate([dealt[:shared], own])[order]
        homes.append(_after_moves(first_homes, family, moved, rng) if index else first_homes)
        addresses = street_map().addresses(homes[-1].take(members))
        table = people[members].drop("household").hstack(addresses)
        if index:
            table = add_mistakes(table, rates, rng)
        numbers = pl.int_range(records).cast(pl.String).str.zfill(len(str(records)))
        tables.append(table.select((string.ascii_lowercase[index] + numbers).alias("id"), pl.all()))
        truth.append(np.argsort(order)[:shared])
        households.append(family[members])
    by_first = np.argsort(truth[0])
    moved_km = street_map().km_apart(*(at.take(dealt[:shared][by_first]) for at in homes[:2]))
    return Population(tables, np.column_stack(truth)[by_first], moved_km, households)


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


def _check(records: int, custodians: int, shares: dict[str, float]) -> None:
    if not 2 <= custodians <= len(string.ascii_lowercase):
        raise InputError(f"--custodians must be from 2 to 26, not {custodians}.")
    most = 2 * MAX_RECORDS // custodians
    if not 1 <= records <= most:
        raise InputError(f"--records must be from 1 to {most:,}, not {records:,}.")
    for name, share in shares.items():
        if not 0 <= share <= 1:
            raise InputError(f"--{name.replace('_', '-')} must be from 0 to 1, not {share}.")
