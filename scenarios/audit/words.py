"""Outcomes in plain words: who could learn what, and what to change."""

from collections.abc import Sequence
from dataclasses import dataclass

from nearlink.core.schema.model import Schema
from nearlink.scenarios.audit.lab import Outcome

NAMING = ("graph-matching", "seeded-matching", "known-plaintext")
"""The attacks that re-identify records without the keys."""
LOWER_BOUND = (
    "These are lower bounds. An attack that fails shows only that the encoding was not broken by "
    "it at this size, and larger files leak more."
)


@dataclass(frozen=True)
class Wording:
    who: str
    learns: str
    """With a place for the share."""


_UNIT = "The linkage unit"
_NAMED = "put the right name to {} of the people on both"
WORDINGS = {
    "frequency": Wording(_UNIT, "read {} of the ten commonest names"),
    "pattern-mining": Wording(_UNIT, "was right about {} of the bits that it tied to tokens"),
    "graph-matching": Wording(_UNIT, _NAMED),
    "seeded-matching": Wording(_UNIT, _NAMED),
    "known-plaintext": Wording(_UNIT, _NAMED),
    "known-key": Wording("The linkage unit, given the keys by a custodian", _NAMED),
    "geolocation": Wording(_UNIT, "placed {} of people within 10 km of home"),
    "households": Wording(_UNIT, "told who lives with whom with an F1 of {}"),
    "membership": Wording("Another custodian", "was right about {} of the people it asked after"),
}


def share(value: float) -> str:
    return f"{value:.2%}" if 0 < value < 0.1 else f"{value:.1%}"


def beats_guessing(outcome: Outcome) -> bool:
    """By more than luck would. Ten names leave much more to luck than a file of records."""
    trials = 10 if outcome.name == "frequency" else outcome.records / 2
    luck = 3 * (outcome.chance * (1 - outcome.chance) / trials) ** 0.5
    return outcome.success > outcome.chance + max(0.01, luck)


def sentence(outcome: Outcome) -> str:
    wording, details = WORDINGS[outcome.name], outcome.details
    learns = wording.learns.format(share(outcome.success))
    if "precision" in details:
        learns += f" (precision {share(details['precision'])}, recall {share(details['recall'])})"
    if "tokens" in details:
        learns += f" ({details['tokens']} tokens)"
    return (
        f"{wording.who}, with {outcome.setting}, {learns}. Guessing gets {share(outcome.chance)}."
    )


def advice(schema: Schema, outcomes: Sequence[Outcome]) -> list[str]:
    broken = {outcome.name for outcome in outcomes if beats_guessing(outcome)}
    found = []
    if broken.intersection(NAMING):
        found.append(
            "Treat these CLKs as identifiable data, and choose a linkage unit that holds no list "
            "of these people. The hardened preset resists better, and misses more links."
        )
    if "frequency" in broken or schema.layout == "fields":
        found.append("Put several fields in one filter, so that equal names give unequal CLKs.")
    if "pattern-mining" in broken:
        found.append('A "saul" or "diffusion" hardening leaves no bit that belongs to one token.')
    if "geolocation" in broken:
        found.append(
            'Leave the address out, or add a "location-floor" hardening and leave out the street, '
            "suburb and postcode, which give the place away too."
        )
    if "households" in broken:
        found.append("Relatives share a surname and an address. Give those fields smaller shares.")
    if "known-key" in broken:
        found.append(
            "Keep the linkage unit apart from every custodian. An encoding that custodians can "
            "link is one that a holder of the keys can look people up in."
        )
    if any(outcome.name == "membership" for outcome in outcomes):
        found.append(
            "Keep the default release, which gives every row an id. Ids for matched rows only "
            "tell a custodian who is in the other file."
        )
    return found
