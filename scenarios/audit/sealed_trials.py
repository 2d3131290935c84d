"""Trials of the attacks on what the linkage unit of a sealed run holds."""

import numpy as np

from nearlink.core.base.arrays import Floats
from nearlink.core.base.geo import distance_km
from nearlink.core.errors import InputError
from nearlink.core.records import Positions, Records, joint_codes
from nearlink.scenarios.attacks.base import Attack
from nearlink.scenarios.attacks.sealed_view import SealedView
from nearlink.scenarios.attacks.view import Knowledge
from nearlink.scenarios.audit.geolocation import HOUSEHOLDS_FOUND, NEAR_KM, find_households
from nearlink.scenarios.audit.lab import FEWEST_RECORDS, Lab, NotTriedError, Outcome
from nearlink.scenarios.audit.sealed_files import (
    TwoFiles,
    custodian_view,
    honest_view,
    two_files,
    unshuffled_view,
    view_of,
)
from nearlink.scenarios.audit.trial import trial

CONTROL = "sealed-control"
_CONTROL_RECORDS = 1000
# More rows in a histogram only hide each other, so one tile is the attacker's best case.
_ONE_TILE = 1000
_FEWEST_SCORED = 100
_NAMED = "put the right name to {} of the listed people whom it did not know"


def name_people(
    lab: Lab, attack: Attack, files: TwoFiles, view: SealedView, overlap: float, pairs: int
) -> Outcome:
    """Her list has `overlap` of both files' people. She knows the first rows that are on it."""
    if not 0 < overlap <= 1 or pairs < 0:
        raise InputError("`overlap` is a share above 0 and up to 1. `pairs` cannot be negative.")
    everyone, size = files.people.records, len(files.first)
    on_list = lab.random().permutation(everyone.count)[: round(overlap * everyone.count)]
    rows, _, places = np.intersect1d(np.arange(size), on_list, return_indices=True)
    pairs = min(pairs, len(rows) // 2)
    # Records that are equal in every encoded field count as one person.
    who = joint_codes([everyone.codes(field.name) for field in lab.schema.clk_fields])
    hidden = rows[~np.isin(who[rows], who[rows[:pairs]])]
    if not len(hidden):
        raise NotTriedError("The attacker's list has nobody from the file whom she does not know.")
    knows = Knowledge(everyone.take(on_list), np.column_stack([rows, places])[:pairs])

    guesses = attack.run(view, knows)[hidden]

    right = (guesses >= 0) & (who[on_list[guesses]] == who[hidden])
    return Outcome(
        attack.name,
        success=float(right.mean()),
        chance=float(np.bincount(who[on_list])[who[hidden]].mean() / (len(on_list) - pairs)),
        records=size,
        setting=f"an exact list with {overlap:.0%} of both files, and {pairs:,} known pairs",
        details={"overlap": overlap, "pairs": pairs, "opened": len(view.opened.pairs.rows)},
        scored=len(hidden),
    )


@trial("sealed-names", _NAMED, names=True)
def try_sealed_names(
    lab: Lab, attack: Attack, records: int, overlap: float = 1.0, pairs: int = 0
) -> Outcome:
    files = two_files(lab, records)
    return name_people(lab, attack, files, honest_view(lab, files), overlap, pairs)


@trial(CONTROL, _NAMED)
def try_unshuffled(
    lab: Lab, attack: Attack, records: int, overlap: float = 1.0, pairs: int = 0
) -> Outcome:
    files = two_files(lab, min(records, _CONTROL_RECORDS))
    return name_people(lab, attack, files, unshuffled_view(lab, files), overlap, pairs)


def _km(one: Positions, other: Positions) -> Floats:
    return distance_km(one.latitude, one.longitude, other.latitude, other.longitude)


def place_people(attack: Attack, files: TwoFiles, view: SealedView, known: int) -> Outcome:
    if known < 1:
        raise InputError("The attacker needs at least one `known` address.")
    homes, size = files.people.homes, len(files.first)
    placed = np.flatnonzero(~np.isnan(homes.latitude[:size])) if homes else np.arange(0)
    if homes is None or len(placed) < FEWEST_RECORDS:
        raise NotTriedError(f"It needs {FEWEST_RECORDS} or more records with a position.")
    rows, hidden = np.split(placed, [min(known, len(placed) // 2)])
    addresses, true = homes.take(rows), homes.take(hidden)
    pairs = np.column_stack([rows, np.arange(len(rows))])
    knows = Knowledge(Records(len(rows), positions={"home": addresses}), pairs)

    recovered = attack.run(view, knows).take(hidden)

    neighbours = (_km(addresses.take(pairs[:, 1:]), addresses) < NEAR_KM).sum(axis=1)
    crowded = addresses.take(neighbours.argmax(keepdims=True))
    return Outcome(
        attack.name,
        success=float(np.mean(_km(true, recovered) < NEAR_KM)),
        chance=float(np.mean(_km(true, crowded) < NEAR_KM)),
        records=size,
        setting=f"{len(rows):,} known addresses",
        details={"known": len(rows), "opened": len(view.opened.pairs.rows)},
        scored=len(hidden),
    )


@trial("sealed-places", f"placed {{}} of people within {NEAR_KM} km of home")
def try_sealed_places(lab: Lab, attack: Attack, records: int, known: int = 500) -> Outcome:
    files = two_files(lab, records)
    return place_people(attack, files, honest_view(lab, files), known)


@trial("sealed-homes", HOUSEHOLDS_FOUND)
def try_sealed_homes(lab: Lab, attack: Attack, records: int) -> Outcome:
    files = two_files(lab, records)
    everyones = files.people.households
    home = None if everyones is None else everyones[: len(files.first)]
    return find_households(attack, home, lambda: honest_view(lab, files), "the opened pairs alone")


@trial("sealed-membership", "was right about {} of the people it asked after")
def try_sealed_membership(lab: Lab, attack: Attack, records: int) -> Outcome:
    """The share of her own rows that she rightly calls in or out of the other file."""
    files = two_files(lab, records)
    size = len(files.first)
    shared = np.arange(size) >= files.people.records.count - size

    believed = attack.run(custodian_view(lab, files))

    success = float(np.mean(believed == shared))
    return Outcome(attack.name, success, 0.5, size, "the sealed protocol", scored=size)


@trial("sealed-presence", "picked out {} of the smaller file's people")
def try_sealed_presence(lab: Lab, attack: Attack, records: int, rows: int | None = None) -> Outcome:
    """She knows all of a register, and picks the `rows` of it that she takes for the other file."""
    register = lab.draw(min(records, _ONE_TILE)).records
    rows = register.count // 2 if rows is None else rows
    if not 1 <= rows < register.count:
        raise InputError(f"`rows` must be from 1 to {register.count - 1:,}.")
    first, second = (lab.view(register, custodian).filters for custodian in "ab")
    rng, count = lab.random(), -(-_FEWEST_SCORED // rows)
    files = [rng.choice(register.count, rows, replace=False) for _ in range(count)]
    shuffled = second[rng.permutation(register.count)]
    views = [view_of(lab, first[file], shuffled) for file in files]

    odds = attack.run(views, Knowledge(register))

    picked = np.argsort(-odds, kind="stable")[:, :rows]
    return Outcome(
        attack.name,
        success=float(np.mean(list(map(np.isin, files, picked)))),
        chance=rows / register.count,
        records=register.count,
        setting=f"an exact list of the larger file, {rows:,} of whom make up the smaller",
        details={"rows": rows},
        scored=count * rows,
    )
