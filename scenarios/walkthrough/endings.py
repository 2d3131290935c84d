"""What goes wrong. Each ending is carried out, and its words are filled in from the result."""

import secrets
from dataclasses import dataclass, replace

import polars as pl

from nearlink.core.errors import RunError
from nearlink.protocol.keys.agreement import KeyAgreement
from nearlink.protocol.wire.frames import Kind, to_frame
from nearlink.scenarios.attacks.known_key import known_key
from nearlink.scenarios.attacks.view import Knowledge, View
from nearlink.scenarios.audit.geolocation import NEAR_KM, Placement, place
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.records import records_of
from nearlink.scenarios.runner.launcher import run_parties
from nearlink.scenarios.runner.wiretap import Crossing
from nearlink.scenarios.walkthrough.recording import Recording

_STRANGERS = 2000
_MAPPED, _KNOWN_ADDRESSES = 3000, 500


@dataclass(frozen=True)
class Ending:
    title: str
    text: str
    evidence: list[str]


def swapped_keys(run: Recording) -> Ending:
    """A second real run, in which the register is handed a padlock that is not the clinic's."""
    forged = KeyAgreement(run.result.plan, "a", secrets.token_bytes(32)).offer()
    kinds = []

    def swap(crossing: Crossing) -> bytes | None:
        kinds.append(crossing.message.kind)
        if kinds[-1] == Kind.OFFER and crossing.custodian == "b" and not crossing.to_linkage_unit:
            return to_frame(replace(crossing.message, body=forged))
        return None

    try:
        run_parties(run.files, run.schema, seed=run.seed, tap=swap)
    except RunError as error:
        return Ending(
            "It swaps a padlock, and is caught",
            "We ran it again, and put the linkage unit's own padlock in place of the clinic's. The "
            f"signature did not fit, and the run stopped with {kinds.count(Kind.CLKS)} CLKs sent. "
            "In the message, a is the clinic and b is the register.",
            [str(error)],
        )
    raise RunError("A swapped key went unnoticed. Please report it.")


def collusion(run: Recording) -> Ending:
    clinic = run.holdings["a"]
    strangers = generate(_STRANGERS, seed=run.seed).tables[0].select(clinic.table.columns)
    listed = pl.concat([strangers, clinic.table], how="vertical_relaxed").cast(strangers.schema)
    knows = Knowledge(records_of(listed, run.schema))
    guessed = listed[known_key(View(clinic.filters, run.schema), knows, run.keys.derive)]
    right = (guessed["id"] == clinic.table["id"]).sum()
    return Ending(
        "It gets the keys from a custodian, and reads everyone",
        "If the register hands over the keys, the linkage unit can encode any list, such as a "
        f"phone book, and compare. From a list of {len(listed):,} that includes them, it named "
        f"{right} of the clinic's {len(guessed)} people. No encoding stops this: the parties must "
        "be independent.",
        [
            f"clinic row {row}: {one['given_name']} {one['surname']}, {one['suburb']}"
            for row, one in enumerate(guessed.iter_rows(named=True), 1)
        ],
    )


def recovered_map(run: Recording) -> tuple[Ending, Placement]:
    placed = place(Lab(run.schema, run.seed), _MAPPED, _KNOWN_ADDRESSES)
    ending = Ending(
        "It has no keys, and still draws a map",
        "Neighbours have similar patterns. A dozen people are too few to show it, so we encoded "
        f"{_MAPPED:,} in the same way. Knowing where {_KNOWN_ADDRESSES} of them live, the linkage "
        f"unit placed {placed.outcome.success:.0%} of the rest within {NEAR_KM} km of home. "
        f"Guessing places {placed.outcome.chance:.0%}. CLKs hide names from a casual look, but "
        "they are still personal data.",
        [],
    )
    return ending, placed
