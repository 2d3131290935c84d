"""What goes wrong. Each ending is carried out, and its words are filled in from the result."""

from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import numpy as np

from nearlink.core.base.geo import distance_km
from nearlink.core.errors import RunError
from nearlink.protocol.keys.agreement import KeyAgreement
from nearlink.protocol.wire.errors import Complaint
from nearlink.protocol.wire.frames import Kind, to_frame
from nearlink.scenarios.attacks.clk.known_key import known_key
from nearlink.scenarios.attacks.view import Knowledge, View
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.trials.geolocation import NEAR_KM, place
from nearlink.scenarios.people.records import records_of
from nearlink.scenarios.runner.launcher import run_parties
from nearlink.scenarios.runner.seeds import simulated_party_seed
from nearlink.scenarios.runner.wiretap import Crossing
from nearlink.scenarios.walkthrough.places import SYDNEY, km_from
from nearlink.scenarios.walkthrough.recording import Recording, names_of
from nearlink.scenarios.walkthrough.story import PARTIES, short_hex
from nearlink.scenarios.walkthrough.town import among_strangers

_STRANGERS = 2000
_MAPPED, _KNOWN_ADDRESSES = 3000, 500
_MAP_REACH_KM = 40


@dataclass(frozen=True)
class Ending:
    title: str
    text: str
    evidence: list[str]
    about: list[str] = field(default_factory=list)
    """For each line of evidence, the id of the record that it concerns."""


def swapped_keys(run: Recording) -> Ending:
    """A second real run, in which the register is handed a padlock that is not the clinic's."""
    forged = KeyAgreement(run.result.plan, "a", simulated_party_seed(run.seed, "forger")).offer()
    seen, swapped = [], []

    def swap(crossing: Crossing) -> bytes | None:
        seen.append(message := crossing.message)
        if message.kind == Kind.OFFER and crossing.custodian == "b" and message.sender == "a":
            swapped.append(message.body)
            return to_frame(replace(message, body=forged))
        return None

    try:
        run_parties(run.files, run.schema, scoring=run.result.plan.scoring, seed=run.seed, tap=swap)
    except RunError:
        if not (aborts := [message.body for message in seen if message.kind == Kind.ABORT]):
            raise
    else:
        raise RunError("A swapped key went unnoticed. Please report it.")
    complaint = msgspec.json.decode(aborts[0], type=Complaint)
    by, about = (f"the {PARTIES[party].lower()}" for party in (complaint.by, complaint.about))
    return Ending(
        "It swaps a padlock, and is caught",
        "If the register locked its secret with the linkage unit's padlock, the linkage unit could "
        "open the box. We ran it again, and made that swap in step 3. The clinic's signature did "
        f"not fit, and the run stopped with {sum(m.kind == Kind.CLKS for m in seen)} CLKs sent.",
        [
            f"The clinic signed the padlock {short_hex(swapped[0])}",
            f"The register was handed {short_hex(forged)}",
            f"The run stopped: {Complaint(complaint.reason, by, about)}.",
        ],
    )


def collusion(run: Recording) -> Ending:
    clinic = run.holdings["a"]
    listed = among_strangers(clinic.table, _STRANGERS, run.seed)
    knows = Knowledge(records_of(listed, run.schema))
    guesses = known_key(View(clinic.filters, run.schema), knows, run.keys.derive)
    right = guesses == np.arange(len(guesses))
    names, order = names_of(listed), clinic.sent_as.argsort().tolist()
    return Ending(
        "It gets the keys from a custodian, and looks people up",
        "Suppose that the register copies the keys before step 6, when it should delete them, and "
        "hands them over. The linkage unit keeps the CLKs, encodes a list such as a phone book, "
        f"and compares. From a list of {len(listed):,} that includes them, it named {right.sum()} "
        f"of the clinic's {len(guesses)} people. No encoding stops this: the parties must be "
        "independent.",
        [
            f"clinic row {clinic.sent_as[row]}: {names[guesses[row]]} "
            f"({'right' if right[row] else 'wrong'})"
            for row in order
        ],
        clinic.table["id"].gather(order).to_list(),
    )


def recovered_map(run: Recording) -> tuple[Ending, dict[str, Any]]:
    """With the true and guessed homes, in km from the middle, of those who live in Sydney."""
    placed = place(Lab(run.schema, run.seed), _MAPPED, _KNOWN_ADDRESSES)
    degrees = [(at.latitude, at.longitude) for at in (placed.true, placed.recovered)]
    true, guessed = (km_from(SYDNEY, *at) for at in degrees)
    shown = np.abs(true).max(axis=1) < _MAP_REACH_KM
    near = (distance_km(*degrees[0], *degrees[1]) < NEAR_KM)[shown]
    ending = Ending(
        "It has no keys, and still draws a map",
        "Neighbours share map cells, so their CLKs are alike. Our lists are too short to show it, "
        f"so we encoded {_MAPPED:,} invented people in the same way, and told the linkage unit "
        f"where {_KNOWN_ADDRESSES} of them live. Of the other {len(true):,}, it placed "
        f"{placed.outcome.success:.0%} within {NEAR_KM} km of home, where guessing places "
        f"{placed.outcome.chance:.0%}. Of the {len(near):,} who live in Sydney, it placed "
        f"{near.sum():,} ({near.mean():.0%}).",
        [],
    )
    homes = {"true": true[shown].round(1), "guessed": guessed[shown].round(1), "near": near}
    return ending, homes | {"reachKm": _MAP_REACH_KM, "nearKm": NEAR_KM}
