"""Trials of the attacks on where people live."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.base.geo import distance_km
from nearlink.core.errors import InputError
from nearlink.core.records import Positions, Records
from nearlink.scenarios.attacks.base import Attack, attack_named
from nearlink.scenarios.attacks.view import Knowledge
from nearlink.scenarios.audit.lab import FEWEST_RECORDS, Lab, NotTriedError, Outcome, trial

NEAR_KM = 10
HOUSEHOLDS_FOUND = "told who lives with whom with an F1 of {}"
# Finding households compares every two CLKs.
_MOST_COMPARED = 20_000


@dataclass(frozen=True, repr=False)
class Placement:
    """The records whose address she did not know."""

    true: Positions
    recovered: Positions
    outcome: Outcome


def _km(one: Positions, other: Positions) -> Floats:
    return distance_km(one.latitude, one.longitude, other.latitude, other.longitude)


def place(
    lab: Lab, records: int = 5000, known: int = 500, attack: Attack | None = None
) -> Placement:
    attack = attack or attack_named("geolocation")
    if known < 1:
        raise InputError("The attacker needs at least one `known` address.")
    sample = lab.draw(records)
    homes = sample.homes
    if homes is None or len(placed := np.flatnonzero(~np.isnan(homes.latitude))) < FEWEST_RECORDS:
        raise NotTriedError(f"It needs {FEWEST_RECORDS} or more records with a position.")
    rows, hidden = np.split(placed, [min(known, len(placed) // 2)])
    addresses = homes.take(rows)
    pairs = np.column_stack([rows, np.arange(len(rows))])
    knows = Knowledge(Records(len(rows), positions={"home": addresses}), pairs)

    recovered = attack.run(lab.view(sample.rows), knows).take(hidden)

    # Without the CLKs, her best guess for everyone is the most crowded address that she knows.
    apart = _km(addresses.take(pairs[:, 1:]), addresses)
    crowded = addresses.take((apart < NEAR_KM).sum(axis=1).argmax(keepdims=True))
    true = homes.take(hidden)
    errors, guess_errors = _km(true, recovered), _km(true, crowded)
    outcome = Outcome(
        attack.name,
        success=float(np.mean(errors < NEAR_KM)),
        chance=float(np.mean(guess_errors < NEAR_KM)),
        records=sample.records.count,
        setting=f"{len(rows):,} known addresses",
        details={
            "known": len(rows),
            "median_km": float(np.median(errors)),
            "chance_median_km": float(np.median(guess_errors)),
            "within_1_km": float(np.mean(errors < 1)),
        },
        scored=len(hidden),
    )
    return Placement(true, recovered, outcome)


@trial("places", f"placed {{}} of people within {NEAR_KM} km of home")
def try_places(lab: Lab, attack: Attack, records: int, known: int = 500) -> Outcome:
    """The share placed within 10 km of home."""
    return place(lab, records, known, attack).outcome


@trial("homes", HOUSEHOLDS_FOUND)
def try_homes(lab: Lab, attack: Attack, records: int) -> Outcome:
    sample = lab.draw(min(records, _MOST_COMPARED))
    return find_households(
        attack, sample.households, lambda: lab.view(sample.rows), "the CLKs alone"
    )


def find_households(
    attack: Attack, home: Ints | None, view: Callable[[], object], setting: str
) -> Outcome:
    """F1 of the pairs that she says live together. `view` is made only if they can be scored."""
    if home is None:
        raise NotTriedError("It needs street addresses or exact positions, to score against.")
    count, sizes = len(home), np.bincount(home)
    if not (together := int(np.sum(sizes * (sizes - 1) // 2))):
        raise NotTriedError("No two of these records share an address.")

    pairs = attack.run(view(), Knowledge())

    right = int(np.sum(home[pairs[:, 0]] == home[pairs[:, 1]]))
    by_chance = len(pairs) * together / (count * (count - 1) / 2)
    return Outcome(
        attack.name,
        success=2 * right / (len(pairs) + together),
        chance=2 * by_chance / (len(pairs) + together),
        records=count,
        setting=setting,
        details={"precision": right / max(1, len(pairs)), "recall": right / together},
        scored=together,
    )
