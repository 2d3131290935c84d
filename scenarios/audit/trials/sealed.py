"""Trials of the attacks on the sealed protocol. `without` names a guard, for a control."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.base.geo import distance_km
from nearlink.core.errors import InputError
from nearlink.core.records import Positions, Records, joint_codes
from nearlink.core.sealed.sizes import A
from nearlink.protocol.wire.frames import frame_header
from nearlink.scenarios.attacks.base import Attack
from nearlink.scenarios.attacks.sealed_view import SealedView
from nearlink.scenarios.attacks.view import Knowledge
from nearlink.scenarios.audit.lab import FEWEST_RECORDS, Lab, NotTriedError, Outcome, trial
from nearlink.scenarios.audit.trials.geolocation import HOUSEHOLDS_FOUND, NEAR_KM, find_households
from nearlink.scenarios.audit.trials.sealed_runs import (
    HONEST,
    SealedRun,
    file_rows,
    fishing,
    run_files,
    run_months,
    shared_run,
)
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.network import Network
from nearlink.scenarios.simulator.sealed import Steps, names_by_side, sealed_view

Guard: TypeAlias = Literal[
    "nothing", "budget", "masks", "tag vectors", "blinds", "shuffle", "sizes"
]

_WITHOUT = {
    "nothing": HONEST,
    "budget": HONEST.opening_all(),
    "masks": HONEST.without_fresh_masks(),
    "tag vectors": HONEST.without_tag_vectors(),
    "blinds": HONEST.without_blinds(),
    "shuffle": HONEST.without_shuffle(),
    "sizes": HONEST,
}
_NAMED = "put the right name to {} of the listed people whom it did not know"
_MOST_MONTHS = 24
_REGISTER, _FEWEST_SCORED, _MOST_RUNS = 1000, 100, 10
_SMALL_FILE = 100


def name_rows(
    attack: Attack, view: SealedView, people: Records, listed: Ints, known: Ints
) -> Outcome:
    """`listed` gives each row's place in `people`, or -1. She is told those of the `known` rows.

    Success is for the file in which it is higher.
    """
    # Records that are equal in every field count as one person.
    who = joint_codes([people.codes(field.name) for field in view.schema.clk_fields])
    hidden = (listed >= 0) & ~np.isin(who[listed], who[listed[known]])
    if not hidden.any():
        raise NotTriedError("The attacker's list has nobody from the files whom she does not know.")

    guesses = attack.run(view, Knowledge(people, np.column_stack([known, listed[known]])))

    right = hidden & (guesses >= 0) & (who[guesses] == who[listed])
    in_a = np.arange(view.rows) < view.sizes.a_rows
    scored = max(
        (hidden & file for file in (in_a, ~in_a) if (hidden & file).any()),
        key=lambda rows: right[rows].mean(),
    )
    return Outcome(
        attack.name,
        success=float(right[scored].mean()),
        chance=float(np.bincount(who)[who[listed[scored]]].mean() / (people.count - len(known))),
        records=view.sizes.a_rows,
        setting=f"an exact list and {len(known):,} known pairs",
        details={
            "pairs": len(known),
            "named": len(np.unique(who[listed[right]])),
            "opened": len(view.opened.pairs),
        },
        scored=int(scored.sum()),
    )


def name_people(lab: Lab, attack: Attack, run: SealedRun, overlap: float, pairs: int) -> Outcome:
    """Her list has `overlap` of everyone. She knows up to half of the first file's rows."""
    everyone, rng = run.people.records, lab.random()
    on_list = rng.permutation(everyone.count)[: max(1, round(overlap * everyone.count))]
    place = np.full(everyone.count, -1)
    place[on_list] = np.arange(len(on_list))
    view = run.view([LINKAGE_UNIT, "a"]) if attack.keys else run.unit_view
    listed = place[run.person_of_row]
    rows = np.flatnonzero(listed[: view.sizes.a_rows] >= 0)
    known = rng.permutation(rows)[: min(pairs, len(rows) // 2)]
    outcome = name_rows(attack, view, everyone.take(on_list), listed, known)
    setting = f"an exact list with {overlap:.0%} of both files"
    setting += f", and {len(known):,} known pairs" * bool(len(known))
    setting += f", over {len(run.earlier) + 1} monthly runs" * bool(run.earlier)
    return replace(outcome, setting=setting, details=outcome.details | {"overlap": overlap})


def attack_a_run(
    network: Network, attack: Attack, seats: Collection[str], on: str, pairs: int
) -> Outcome:
    """On a script's own run. Her list is custodian `on`'s people, and she knows `pairs` of them."""
    if attack.trial != "sealed-names" or len(network.machines) != 3:
        raise NotTriedError("It needs runs of its own, of two files. Use `audit` or `sweep`.")
    view = sealed_view(network, seats)
    if LINKAGE_UNIT not in seats or not view.parts("rows", A, True):
        raise NotTriedError("It needs all that the linkage unit holds once it has opened pairs.")
    if attack.keys and not view.secrets:
        raise NotTriedError("It needs the keys, which only a custodian comes to hold.")
    firsts, rows = np.unique(file_rows(network, on), return_index=True)
    rows += view.sizes.a_rows * names_by_side(network).index(on)
    listed = np.full(view.rows, -1)
    listed[rows] = np.arange(len(rows))
    known = np.random.default_rng(network.cast.seed).permutation(rows)[: min(pairs, len(rows) // 2)]
    return name_rows(attack, view, network.cast.intakes[on].records.take(firsts), listed, known)


def _check(overlap: float, pairs: int, months: int) -> None:
    if not (0 < overlap <= 1 and pairs >= 0 and 1 <= months <= _MOST_MONTHS):
        raise InputError(
            "`overlap` is a share above 0 and up to 1, `pairs` cannot be negative, and `months` "
            f"is from 1 to {_MOST_MONTHS}."
        )


@trial("sealed-names", _NAMED, names=True)
def try_sealed_names(
    lab: Lab,
    attack: Attack,
    records: int,
    overlap: float = 1.0,
    pairs: int = 0,
    months: int = 1,
    without: Guard = "nothing",
) -> Outcome:
    _check(overlap, pairs, months)
    run = shared_run(lab, records, _WITHOUT[without], months)
    return name_people(lab, attack, run, overlap, pairs)


@trial("sealed-fishing", _NAMED, names=True)
def try_fishing(
    lab: Lab,
    attack: Attack,
    records: int,
    overlap: float = 1.0,
    pairs: int = 0,
    months: int = 1,
    without: Literal["nothing", "budget"] = "nothing",
) -> Outcome:
    _check(overlap, pairs, months)
    steps = fishing(lab, records, HONEST.without_budget() if without == "budget" else HONEST)
    return name_people(lab, attack, run_months(lab, records, steps, months), overlap, pairs)


def _km(one: Positions, other: Positions) -> Floats:
    return distance_km(one.latitude, one.longitude, other.latitude, other.longitude)


@trial("sealed-places", f"placed {{}} of people within {NEAR_KM} km of home")
def try_sealed_places(
    lab: Lab, attack: Attack, records: int, known: int = 500, without: Guard = "nothing"
) -> Outcome:
    if known < 1:
        raise InputError("The attacker needs at least one `known` address.")
    run = shared_run(lab, records, _WITHOUT[without], 1)
    homes = run.people.homes and run.people.homes.take(run.first_file)
    placed = np.flatnonzero(~np.isnan(homes.latitude)) if homes else np.arange(0)
    if homes is None or len(placed) < FEWEST_RECORDS:
        raise NotTriedError(f"It needs {FEWEST_RECORDS} or more records with a position.")
    rows, hidden = np.split(placed, [min(known, len(placed) // 2)])
    addresses, true = homes.take(rows), homes.take(hidden)
    pairs = np.column_stack([rows, np.arange(len(rows))])
    knows = Knowledge(Records(len(rows), positions={"home": addresses}), pairs)

    recovered = attack.run(run.unit_view, knows).take(hidden)

    neighbours = (_km(addresses.take(pairs[:, 1:]), addresses) < NEAR_KM).sum(axis=1)
    crowded = addresses.take(neighbours.argmax(keepdims=True))
    return Outcome(
        attack.name,
        success=float(np.mean(_km(true, recovered) < NEAR_KM)),
        chance=float(np.mean(_km(true, crowded) < NEAR_KM)),
        records=len(run.first_file),
        setting=f"{len(rows):,} known addresses",
        details={"known": len(rows)},
        scored=len(hidden),
    )


@trial("sealed-homes", HOUSEHOLDS_FOUND)
def try_sealed_homes(lab: Lab, attack: Attack, records: int, without: Guard = "nothing") -> Outcome:
    run = shared_run(lab, records, _WITHOUT[without], 1)
    everyones = run.people.households
    home = None if everyones is None else everyones[run.first_file]
    return find_households(attack, home, lambda: run.unit_view, "the opened pairs alone")


@trial("sealed-presence", "picked out {} of the smaller file's people")
def try_sealed_presence(
    lab: Lab, attack: Attack, records: int, rows: int = 20, without: Guard = "nothing"
) -> Outcome:
    """She knows all of a register, and picks the `rows` of it that she takes for the other file."""
    register, rng = lab.draw(min(records, _REGISTER)), lab.random()
    count = register.records.count
    if not 1 <= rows < count:
        raise InputError(f"`rows` must be from 1 to {count - 1:,}.")
    right = []
    for number in range(min(_MOST_RUNS, -(-_FEWEST_SCORED // rows))):
        file, own = rng.choice(count, rows, replace=False), replace(lab, seed=lab.seed + number)
        run = run_files(own, register, [np.arange(count), file], _WITHOUT[without])
        odds = attack.run(run.unit_view, Knowledge(register.records))
        right.append(np.isin(np.lexsort([rng.random(count), -odds])[:rows], file).sum())
    return Outcome(
        attack.name,
        success=float(np.mean(right) / rows),
        chance=rows / count,
        records=count,
        setting=f"an exact list of the larger file, {rows:,} of whom make up the smaller",
        details={"rows": rows, "most_in_a_run": int(max(right))},
        scored=len(right) * rows,
    )


@trial("sealed-overlap", "picked the run with more people in common {} of the time")
def try_sealed_overlap(
    lab: Lab,
    attack: Attack,
    records: int,
    seat: Literal["larger", "smaller", "wire"] = "larger",
    question: Literal["overlap", "person"] = "overlap",
    games: int = 12,
    without: Guard = "nothing",
) -> Outcome:
    """A game is two runs of small files, and she says which has more people in common.

    They share a tenth or nine tenths. For `person`, they share nobody or just one.
    """
    if games < 1:
        raise InputError("`games` must be 1 or more.")
    wins = 0.0
    for game in range(games):
        few, many = (attack.run(seen[seat]) for seen in _game(lab, game, question, without))
        wins += (np.sign(many - few) + 1) / 2
    size = lab.draw(2 * _SMALL_FILE).records.count // 2
    asked = "nobody or one person" if question == "person" else "a tenth or nine tenths"
    setting = f"runs of {size:,} records that share {asked}"
    return Outcome(attack.name, wins / games, 0.5, size, setting, scored=games)


@trial("sealed-last-row", "told which of two people the last row was {} of the time")
def try_last_row(
    lab: Lab,
    attack: Attack,
    records: int,
    games: int = 12,
    without: Literal["nothing", "secret"] = "nothing",
) -> Outcome:
    """She knows all of the larger file but one row, and says which of two people that is."""
    if games < 1:
        raise InputError("`games` must be 1 or more.")
    people, wins = lab.draw(2 * _SMALL_FILE), 0.0
    size = people.records.count * 3 // 5
    steps = HONEST.without_secret_shapes() if without == "secret" else HONEST
    for game in range(games):
        order = np.random.default_rng([lab.seed, game]).permutation(people.records.count)
        files = [np.append(order[: size - 1], last) for last in order[size : size + 2]]
        own = replace(lab, seed=1000 * lab.seed + game)
        run = run_files(own, people, [files[game % 2], order[-10:]], steps)
        odds = attack.run(run.view(["b"]), list(map(people.records.take, files)))
        wins += (np.sign(odds[game % 2] - odds[1 - game % 2]) + 1) / 2
    setting = f"all but one of the other file's {size:,} records"
    return Outcome(attack.name, wins / games, 0.5, size, setting, scored=games)


@lru_cache(maxsize=64)
def _game(lab: Lab, game: int, question: str, without: str) -> list[dict[str, object]]:
    """What each seat holds of the two runs. The attacks of all three take the same ones."""
    people, seen = lab.draw(2 * _SMALL_FILE), []
    size = people.records.count // 2
    order = np.random.default_rng([lab.seed, game]).permutation(2 * size)
    for number, shared in enumerate(
        (0, 1) if question == "person" else (size // 10, size * 9 // 10)
    ):
        steps: Steps = _WITHOUT[without]
        if without == "sizes":
            steps = steps.without_fixed_request(shared + 2)
        own = replace(lab, seed=1000 * lab.seed + 2 * game + number)
        run = run_files(own, people, [order[:size], order[size - shared :][:size]], steps)
        messages = [e.message for e in run.network.events if e.message and e.type == "sent"]
        lengths = [len(frame_header(one)) + len(one.body) for one in messages]
        larger, smaller = (_received(run.view([name])) for name in "ab")
        seen.append({"larger": larger, "smaller": smaller, "wire": lengths})
    return seen


def _received(view: SealedView) -> SealedView:
    return replace(view, frames=[frame for frame in view.frames if not frame.to_unit])
