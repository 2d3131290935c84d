"""Any attack, from any seat of a simulated run, on what that seat really received."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from nearlink.core.errors import InputError
from nearlink.protocol.plan import LINK_ID_BYTES
from nearlink.protocol.protocols import CLK
from nearlink.protocol.session.custodian import ROW_MAP
from nearlink.protocol.wire.frames import Kind, Message, to_frame
from nearlink.scenarios.attacks.base import attack_named, known_attacks
from nearlink.scenarios.audit.lab import Lab, NotTriedError, Outcome
from nearlink.scenarios.audit.results import beats_guessing, share, trial_of
from nearlink.scenarios.audit.running import try_attack
from nearlink.scenarios.audit.subjects import OwnFile
from nearlink.scenarios.audit.trials.sealed import attack_a_run
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.network import Network
from nearlink.scenarios.simulator.views import WIRETAP, PooledView, view_of

Truth: TypeAlias = Mapping[str, Mapping[str, object]]
"""For each custodian, who the record with each id is."""


@dataclass(frozen=True, repr=False)
class AttackResult:
    attack: str
    by: tuple[str, ...]
    on: str
    success: float | None = None
    """None if it was not tried."""
    chance: float | None = None
    scored: int = 0
    """How many people or things `success` is a share of."""
    leaks: bool = False
    """Whether it beat guessing, by the audit's rule."""
    words: str = ""

    @property
    def tried(self) -> bool:
        return self.success is not None

    def __repr__(self) -> str:
        return f"{self.attack}, by {' with '.join(self.by)} on custodian {self.on}: {self.words}"


def attack_names(protocol: str) -> list[str]:
    known = [name for name, one in known_attacks().items() if {CLK, protocol} & {*one.protocols}]
    return list(dict.fromkeys([*_ON_LINK_IDS, *sorted(known)]))


def attack_run(
    network: Network, name: str, seat: PooledView, on: str, truth: Truth | None, **given: Any
) -> AttackResult:
    if on not in (custodians := network.cast.plan.custodians):
        raise InputError(f"There is no custodian {on!r}. Choose from {', '.join(custodians)}.")
    if name not in _ON_LINK_IDS and name not in known_attacks():
        names = ", ".join(attack_names(network.cast.plan.protocol))
        raise InputError(f"There is no attack {name!r}. Choose from {names}.")
    if given and name in _ON_LINK_IDS:
        raise InputError(f"The attack {name!r} cannot be given {next(iter(given))!r}.")
    result = AttackResult(name, seat.seats, on)
    try:
        if name in _ON_LINK_IDS:
            trial, learns = _ON_LINK_IDS[name]
            outcome = trial(network, seat, on, truth)
        elif CLK not in attack_named(name).protocols:
            outcome, learns = _on_envelopes(network, name, seat, on, given), trial_of(name).learns
        else:
            outcome, learns = _on_clks(network, name, seat, on, given), trial_of(name).learns
    except NotTriedError as reason:
        return replace(result, words=f"Not tried. {reason}")
    return replace(
        result,
        success=outcome.success,
        chance=outcome.chance,
        scored=outcome.scored,
        leaks=beats_guessing(outcome),
        words=f"With {outcome.setting}, it {learns.format(share(outcome.success))}. Guessing gets "
        f"{share(outcome.chance)}.",
    )


def _on_envelopes(
    network: Network, name: str, seat: PooledView, on: str, given: Mapping[str, Any]
) -> Outcome:
    if network.cast.plan.protocol == CLK:
        raise NotTriedError("It needs envelopes, and the clk protocol sends none.")
    attack = attack_named(name)
    pairs = given.get("pairs", attack.setup.get("pairs", 0))
    if given.keys() - {"pairs"} or not isinstance(pairs, int) or pairs < 0:
        raise InputError(f"On a simulation, {name!r} takes only `pairs`, a whole number.")
    seats = [LINKAGE_UNIT if one == WIRETAP else one for one in seat.seats]
    return attack_a_run(network, attack, seats, on, pairs)


def _on_clks(
    network: Network, name: str, seat: PooledView, on: str, given: Mapping[str, Any]
) -> Outcome:
    cast = network.cast
    if cast.plan.protocol != CLK:
        raise NotTriedError(f"It needs CLKs, and the {cast.plan.protocol} protocol sends none.")
    if on not in seat.clks:
        raise NotTriedError(f"It needs CLKs, and this seat has seen none of custodian {on}'s.")
    if attack_named(name).keys and not seat.keys:
        raise NotTriedError("It needs the keys, which only a custodian comes to hold.")
    rows = np.frombuffer(network.stores[on][ROW_MAP], ">u4").astype(np.int64)
    clks = seat.clks[on].filters[: len(rows)]
    subjects = OwnFile(cast.records[on].take(rows[: len(clks)]), cast.plan.schema, clks)
    lab = Lab(cast.plan.schema, cast.seed, subjects, keys=seat.keys)
    return try_attack(lab, name, subjects.count, **given)


def _file_size(network: Network, seat: PooledView, on: str, truth: Truth | None) -> Outcome:
    """The link ids are the last that a custodian gets but for one word, at 16 bytes a row."""
    place = list(network.cast.plan.custodians).index(on)
    for couple in (one.fields["couple"] for *_, one in seat.messages if one.label == "ask-survey"):
        if place in couple[:2]:
            told = couple.a_rows if place == couple.a else couple.b_rows
            return _counted(network, on, told, "a question that names the sizes")
    sizes = [one.size for one in seat.traffic if one.target == on]
    if not sizes:
        raise NotTriedError(f"It needs the sizes of custodian {on}'s messages, and has seen none.")
    header = len(to_frame(Message(Kind.IDS, LINKAGE_UNIT)))
    if len(sizes) < 2 or sizes[-1] != header or sizes[-2] == header:
        raise NotTriedError("It counts the link ids by their size, and the run did not get so far.")
    full = network.cast.plan.chunk_rows(LINK_ID_BYTES) * LINK_ID_BYTES + header
    parts = [sizes[-2], *(size for size in sizes[:-2] if size == full)]
    guess = sum(size - header for size in parts) // LINK_ID_BYTES
    return _counted(network, on, guess, f"the sizes of {len(sizes):,} messages")


def _counted(network: Network, on: str, guess: int, source: str) -> Outcome:
    rows = len(network.stores[on][ROW_MAP]) // 4
    setting = f"{source}, from which it counted {guess:,} rows"
    return Outcome("file-size", min(guess, rows) / max(guess, rows), 0, rows, setting, scored=rows)


def _insider(network: Network, seat: PooledView, on: str, truth: Truth | None) -> tuple[str, Truth]:
    others = [name for name in seat.seats if name in network.cast.plan.custodians and name != on]
    if not (holders := [name for name in others if view_of(network, name).link_ids]):
        raise NotTriedError("It needs another custodian's own people, with their link ids.")
    if truth is None:
        raise InputError(
            "This attack is scored against who is in both files. Give `simulate` what `generate` "
            "returns, or give `truth`."
        )
    return holders[0], truth


def _join_link_ids(network: Network, seat: PooledView, on: str, truth: Truth | None) -> Outcome:
    insider, truth = _insider(network, seat, on, truth)
    if on not in seat.link_ids:
        raise NotTriedError(f"It needs custodian {on}'s link ids, and this seat has seen none.")
    own = view_of(network, insider).link_ids
    record_with = {link_id: id_ for id_, link_id in own.items() if link_id}
    guesses = [record_with.get(link_id, "") for link_id in seat.link_ids[on]]

    persons = [truth[on].get(id_) for id_ in view_of(network, on).uploaded]
    shared = {*persons} & {truth[insider].get(id_) for id_ in own} - {None}
    named = {p for p, g in zip(persons, guesses, strict=False) if truth[insider].get(g) == p}
    if not shared:
        raise NotTriedError("Nobody is in both files.")
    setting = f"custodian {insider}'s records and the link ids of both"
    success = len(named & shared) / len(shared)
    return Outcome("link-ids", success, 1 / len(own), len(persons), setting, scored=len(shared))


def _membership(network: Network, seat: PooledView, on: str, truth: Truth | None) -> Outcome:
    insider, truth = _insider(network, seat, on, truth)
    own = view_of(network, insider).link_ids
    packed = b"".join(bytes.fromhex(one) or bytes(LINK_ID_BYTES) for one in own.values())
    believed = attack_named("membership").run(np.frombuffer(packed, np.uint8).reshape(len(own), -1))

    theirs = {truth[on].get(id_) for id_ in network.cast.intakes[on].ids} - {None}
    is_in = [truth[insider].get(id_) in theirs for id_ in own]
    success, chance = np.mean(believed == is_in), max(Counter(is_in).values()) / len(own)
    setting = f"custodian {insider}'s own link ids"
    return Outcome("membership", float(success), chance, len(own), setting, scored=len(own))


_ON_LINK_IDS = {
    "file-size": (_file_size, "had the size of the upload {} right"),
    "link-ids": (_join_link_ids, "put the right name to {} of the people in both files"),
    "membership": (_membership, "was right about {} of its people being in the other file"),
}
