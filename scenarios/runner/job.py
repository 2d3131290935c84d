"""What one `link` is to do: what the user gave, and the rest from the run before."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import ascii_lowercase

import msgspec

from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring, scoring_from
from nearlink.core.schema.model import Schema, parse_schema
from nearlink.parties.intake.ages import dating_notes, with_dated_ages
from nearlink.parties.intake.schemas import shared_schema
from nearlink.parties.project.decisions import read_decisions
from nearlink.parties.project.own_people import NO_INSTRUCTIONS, Instructions
from nearlink.parties.project.settings import (
    described,
    differences,
    earlier_reading,
    for_counting,
    inherit_reading,
    inherit_threshold,
    reading_notes,
)
from nearlink.parties.project.withdrawal import read_withdrawals
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.reading import Source
from nearlink.protocol.plan import MAX_CUSTODIANS, Release, knows_people, require_people
from nearlink.protocol.protocols import CLK, protocol_for_link, terms_of
from nearlink.scenarios.runner.previous import Previous


@dataclass(frozen=True, repr=False)
class Job:
    files: Sequence[Path]
    options: Sequence[ReadOptions]
    schema: Schema
    origin: str
    """Of the schema, such as "preset standard"."""
    protocol: str
    scoring: Scoring
    release: Release = "all"
    previous: Previous | None = None
    instructions: Instructions = NO_INSTRUCTIONS
    inherited: list[str] = field(default_factory=list)
    """In words, what it takes from the earlier run."""
    surprises: list[str] = field(default_factory=list)
    """How it differs from the earlier run, and why it does not use the usual protocol."""


def settle_job(
    files: Sequence[Path],
    given: Sequence[ReadOptions],
    *,
    schema: tuple[Schema, str] | None,
    preset: str | None,
    protocol: str | None,
    threshold: str | float | None,
    scoring: Scoring,
    dedupe: bool | None,
    release: str,
    previous: Previous | None,
    decisions: Source | None,
    withdraw: Source | None,
    scheduler: str | None = None,
) -> Job:
    """None is "not given". `schema` is the user's own, with where it is from."""
    if len(files) > MAX_CUSTODIANS:
        raise InputError(f"Linking takes 2 to {MAX_CUSTODIANS} files, not {len(files)}.")
    if release not in ("all", "count") or (release == "count" and len(files) == 1):
        raise InputError("The release is all, or count for two or more files. Correct --release.")
    letters = list(ascii_lowercase[: len(files)])
    options, inherited, surprises = _readings(letters, given, dedupe, previous)
    before = previous and previous.memory.settings
    old_schema = before and parse_schema(before.schema, "The schema of --previous")
    if schema:
        chosen, origin = schema
    elif before and old_schema and not preset:
        chosen, origin = old_schema, before.origin
        # A new file, or a field that the user now leaves out, may leave a preset fewer fields.
        is_added = previous and len(files) > len(previous.memory.custodians)
        if origin.startswith("preset ") and (
            is_added or any("" in o.columns.values() for o in given)
        ):
            fitted = shared_schema(files, options, origin.removeprefix("preset "))
            if {f.name for f in chosen.fields} - {f.name for f in fitted.fields}:
                chosen = fitted
        if chosen is old_schema:
            inherited.append("The schema is the earlier run's. --preset or --schema gives another.")
    else:
        chosen = shared_schema(files, options, preset or "standard")
        origin = f"preset {preset or 'standard'}"

    undated, options = options, with_dated_ages(files, options, chosen)
    surprises += dating_notes(files, undated, options)
    if previous:
        require_people(chosen, "--previous")
    if protocol is None and before and before.protocol:
        as_before = chosen == old_schema or origin == before.origin != ""
        only_clks = scoring.similarity or scoring.exhaustive or scheduler
        if before.protocol == CLK or (as_before and not only_clks):
            protocol = before.protocol
            inherited += [f"The protocol is {protocol}, as in the earlier run."] * (len(files) > 1)
    protocol, why = protocol_for_link(protocol, chosen, scoring, preset, scheduler)
    terms_of(protocol)  # Refuses an unknown name, also where no party is started.
    surprises += [why] * bool(why and len(files) > 1)

    used = protocol if len(files) > 1 else None
    old_scoring = msgspec.convert((before and before.scoring) or {}, Scoring)
    alike = before and old_schema and (before.protocol, old_schema.layout) == (used, chosen.layout)
    lowest = inherit_threshold(threshold, old_scoring.threshold if alike else None)
    if threshold is None and lowest is not None:
        inherited.append(f"The threshold is {lowest}, as before. --threshold auto estimates it.")
    scoring = scoring_from(scoring.similarity, lowest, scoring.solver, scoring.exhaustive)
    if before and old_schema:
        then = described(old_schema, before.protocol, old_scoring)
        surprises += differences(described(chosen, used, scoring), then)

    instructions = Instructions(
        [] if decisions is None else read_decisions(decisions, letters),
        [] if withdraw is None else read_withdrawals(withdraw, letters),
    )
    if instructions:
        require_people(chosen, "--decisions" if instructions.decisions else "--withdraw")
    if release == "count" and knows_people(chosen):
        options = [for_counting(own, dedupe) for own in options]
    job = Job(files, options, chosen, origin, protocol, scoring, "all", previous, instructions)
    job = replace(job, inherited=inherited, surprises=surprises)
    return replace(job, release="count") if release == "count" else job


def _readings(
    letters: Sequence[str],
    given: Sequence[ReadOptions],
    dedupe: bool | None,
    previous: Previous | None,
) -> tuple[list[ReadOptions], list[str], list[str]]:
    """Each file's options, and in words what they inherit and how they differ."""
    options, inherited, changed = [], [], []
    for letter, own in zip(letters, given, strict=True):
        own = replace(own, dedupe=True) if dedupe else own
        memory, name = previous.memory.of_custodian(letter) if previous else None, f"file {letter}"
        used = inherit_reading(own, earlier_reading(memory, own, name), dedupe)
        options.append(replace(used, dedupe=True) if len(letters) == 1 else used)
        kept, differs = reading_notes(
            name, replace(own, dedupe=own.dedupe or len(letters) == 1), options[-1], memory
        )
        inherited += kept
        changed += differs
    return options, inherited, changed
