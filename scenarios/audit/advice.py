"""What to change, given what an audit found."""

from nearlink.core.base.progress import Progress, silent
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.results import Audit, beats_guessing, names_without_keys

_DIFFUSION_IS_BROKEN = (
    "A published attack breaks diffusion, which the hardened preset uses (Armknecht and Schäfer, "
    "2026), so treat such CLKs as identifiable whatever this audit found."
)


def advise(lab: Lab, audit: Audit, progress: Progress = silent) -> list[str]:
    broken = {outcome.name for outcome in audit.outcomes if beats_guessing(outcome)}
    found = _under_seal(audit) if audit.protocol == "sealed" else _for_clks(audit, broken)
    if "known-key" in broken:
        found.append(
            "Keep the linkage unit apart from every custodian. An encoding that custodians can "
            "link is one that a holder of the keys can look people up in."
        )
    if any(outcome.name == "membership" for outcome in audit.outcomes):
        found.append(
            "Keep the default release, which gives every row an id. Ids for matched rows only "
            "tell a custodian who is in the other file."
        )
    return found


def _under_seal(audit: Audit) -> list[str]:
    found = [
        "Bind the linkage unit to run the software unchanged. One that cheats learns more, and no "
        "custodian can tell. The sealed-cheating scenario measures it."
    ]
    if audit.schema.layout == "fields":
        found.insert(
            0,
            "With a filter for each field, the linkage unit opens many pairs of strangers, and "
            "sees which of their fields agree. One filter opens far fewer. To compare, audit "
            "again with --preset standard.",
        )
    return found


def _for_clks(audit: Audit, broken: set[str]) -> list[str]:
    schema, found = audit.schema, []
    steps = {step.__struct_config__.tag for step in schema.hardening}
    mixed = bool(steps & {"diffusion", "saul"})
    named = any(names_without_keys(one) and beats_guessing(one) for one in audit.outcomes)
    if named:
        found.append(
            "Treat these CLKs as identifiable data, and choose a linkage unit that holds no list "
            "of these people."
        )
    if "diffusion" in steps:
        found.append(_DIFFUSION_IS_BROKEN)
    if named or "diffusion" in steps or broken & {"geolocation", "households"}:
        found.append(
            "Link with --protocol sealed and one filter for all fields, so that the linkage unit "
            "gets no CLK. Nobody outside the project has reviewed that protocol. To see what it "
            "still leaks, audit again with --protocol sealed."
        )
    if not mixed and (named or "pattern-mining" in broken):
        found.append(
            "If CLKs must be sent, --preset hardened makes these attacks harder, and misses more "
            f"links. {_DIFFUSION_IS_BROKEN}"
        )
    if "frequency" in broken or schema.layout == "fields":
        found.append("Put several fields in one filter, so that equal names give unequal CLKs.")
    if "geolocation" in broken:
        found.append(
            "To hide where people live, leave out the location, street, suburb and postcode. A "
            '"location-floor" hardening alone is not enough: a narrow one can even raise the leak.'
        )
    if "households" in broken:
        found.append("Relatives share a surname and an address. Give those fields smaller shares.")
    return found
