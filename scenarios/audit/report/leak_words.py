"""A leak in words, for a reader with no cryptography."""

from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit.lab import Outcome
from nearlink.scenarios.audit.leaks import topic_of
from nearlink.scenarios.audit.results import sentence, share
from nearlink.scenarios.audit.trials.geolocation import NEAR_KM

_TITLES = {
    "names": "Who is in the file",
    "presence": "Who is in the smaller file, from the anonymous pairs",
    "values": "The names of people with common names",
    "matches": "How many people the files share, or whether they share one person",
    "places": "Where people live",
    "homes": "Who lives with whom",
    "tokens": "Fragments of people's details",
    "keys": "Who is in the file, if a custodian shares the key",
    "membership": "Who is in the other file, if custodians are told their matches",
}
_OF_PEOPLE = ("names", "presence", "places", "keys", "membership")
_UNITS = dict.fromkeys(_OF_PEOPLE, "people") | {
    "values": "names",
    "matches": "games",
    "homes": "pairs of people",
    "tokens": "claims",
}
MEANINGS = {
    "names": "It learns that a named person is in a custodian's file, such as a clinic's patients, "
    "and whether that person is in the other file too.",
    "presence": "It learns that a named person is likely to be in a custodian's file, though not "
    "which record is theirs.",
    "values": "It reads a common name straight from a person's scrambled record.",
    "places": "It learns roughly where the person behind a record lives, without their name.",
    "homes": "It learns that two records are of people who share a home. Whoever names one of them "
    "is then close to naming the other.",
    "tokens": "It learns that a record holds, say, a certain pair of letters or year of birth. "
    "That names nobody by itself, and is a first step towards it.",
    "keys": "With the key, the linkage unit can look up anyone whom it can describe.",
    "membership": "A link id is the code that a custodian gets back for a record. The plan, "
    "which all parties agree beforehand, can give one to matched records only. A custodian can "
    "then submit anyone's details, and see if the other holds them.",
}


def title(topic: str) -> str:
    return _TITLES.get(topic, f"What the {topic} trial measures")


def base_of(outcome: Outcome) -> str:
    unit = _UNITS.get(topic_of(outcome.name), "cases")
    return f"{outcome.scored:,} {unit}"


def learnt(outcome: Outcome) -> str:
    """Who learnt what, with the base of the share."""
    attack, details = attack_named(outcome.name), outcome.details
    topic, part, base = topic_of(outcome.name), share(outcome.success), f"{outcome.scored:,}"
    if topic in ("names", "keys") and "overlap" in details:
        unknown = ", not counting those it knew already" * bool(details.get("pairs"))
        did = f"put the right name to {part} of the {base} people who were both in the file and on "
        did += f"its list{unknown}"
    elif topic == "presence":
        did = f"picked out {part} of {base} people as being in the smaller file"
    elif topic == "places":
        did = f"placed {part} of {base} people within {NEAR_KM} km of their home"
    elif topic == "homes" and "recall" in details:
        did = f"found {share(details['recall'])} of the {base} pairs of people who share a home, "
        did += f"and {share(details['precision'])} of the pairs that it picked were right. "
        did += f"Together these make a score of {part}"
    elif topic == "values":
        did = f"read {part} of the file's {base} commonest names"
    elif topic == "tokens" and "tokens" in details:
        did = f"made {base} claims about which of a CLK's 0s and 1s stand for which of "
        did += f"{details['tokens']} common fragments, and {part} of them were right"
    elif attack.trial == "sealed-overlap":
        did = f"was shown two runs {base} times, and picked the one with more people in common "
        did += f"{part} of the time"
    elif topic == "membership":
        did = f"asked whether each of {base} people was in the other file, and was right about "
        did += f"{part} of them"
    else:
        return sentence(outcome)
    who = "The linkage unit" if attack.keys else attack.who
    return f"{who} {did}. Guessing gets {share(outcome.chance)}."


def in_brief(outcome: Outcome) -> str:
    had = outcome.setting.replace("known pairs", "records already identified")
    return f"{share(outcome.success)} of {base_of(outcome)}, with {had}."


def needs(outcome: Outcome) -> str:
    topic, details = topic_of(outcome.name), outcome.details
    if topic in ("names", "keys") and "overlap" in details:
        size = f"{details['listed']:,} " if "listed" in details else ""
        age = "An out-of-date" if details.get("typos") else "An accurate"
        words = f"{age} list of {size}people's names and details, such as an electoral roll, that "
        words += f"includes {details['overlap']:.0%} of those in the file."
        if details.get("pairs"):
            words += f" Also to know already whose {details['pairs']:,} of the records are."
        return words + (" Also the key." if topic == "keys" else " No key.")
    if topic == "places" and "known" in details:
        return f"To know already the addresses behind {details['known']:,} other records. No key."
    return {
        "presence": "An accurate list of everyone in the larger file. No key.",
        "values": "A public table of how common each name is. No key.",
        "matches": "To be a custodian or on the network, and to read what passes.",
        "homes": "Only what it is sent. No list and no key.",
        "tokens": f"The details of {outcome.setting}, who need not be in the file. No key.",
        "membership": f"To be a custodian, under {outcome.setting}.",
    }.get(topic, f"It had {outcome.setting}.")
