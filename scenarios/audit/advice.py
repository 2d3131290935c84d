"""What to change, given what an audit found."""

from nearlink.core.base.progress import Progress, silent
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.results import Audit, beats_guessing, names_without_keys


def advise(lab: Lab, audit: Audit, progress: Progress = silent) -> list[str]:
    schema, outcomes = audit.schema, audit.outcomes
    broken = {outcome.name for outcome in outcomes if beats_guessing(outcome)}
    found = []
    if any(names_without_keys(one) and beats_guessing(one) for one in outcomes):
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
