"""`nearlink plan`."""

import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from nearlink.core.errors import InputError
from nearlink.parties.commands import scoring_options as matching
from nearlink.parties.console import say
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.outputs import check_output


def plan(
    out: Annotated[Path, typer.Option(metavar="PLAN", help="The plan file to write.")],
    schema: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The fields and their encoding.")
    ] = None,
    custodian: Annotated[
        list[Path] | None,
        typer.Option(metavar="CRT", help="A custodian's certificate. Two or more."),
    ] = None,
    linkage_unit: Annotated[
        Path | None, typer.Option(metavar="CRT", help="Its certificate.")
    ] = None,
    threshold: matching.LastingThresholdOption = None,
    similarity: matching.SimilarityOption = None,
    solver: matching.SolverOption = "greedy",
    exhaustive: matching.ExhaustiveOption = False,
    release: Annotated[
        Literal["all", "matched", "count"] | None,
        typer.Option(
            help="Give a link id to all rows (the default), to matched rows, or only count."
        ),
    ] = None,
    max_records: Annotated[
        int | None,
        typer.Option(min=1, help="The most that a custodian may send. Else the protocol's limit."),
    ] = None,
    protocol: matching.OwnFilesProtocolOption = None,
    records: Annotated[
        list[int] | None,
        typer.Option(
            min=1, metavar="N", help="A file's expected size, to estimate the run's cost."
        ),
    ] = None,
    previous: Annotated[
        Path | None,
        typer.Option(
            metavar="PLAN",
            help="The latest finished run's. Its link ids are kept, and whatever is not given.",
        ),
    ] = None,
) -> None:
    """Write the plan of one run. The last word printed is its fingerprint."""
    from nearlink.core.matching.scoring import scoring_from
    from nearlink.parties.intake.schemas import load_schema
    from nearlink.parties.project.settings import inherit_threshold
    from nearlink.parties.roles.briefing import (
        describe_changes,
        describe_cost,
        describe_exposure,
        describe_plan,
    )
    from nearlink.parties.storage.party_folder import read_certificate, read_plan
    from nearlink.protocol import plan as plans
    from nearlink.protocol.protocols import protocol_for_plan

    earlier = read_plan(previous) if previous else None
    fields = load_schema(schema) if schema else earlier and earlier.schema
    unit = read_certificate(linkage_unit) if linkage_unit else earlier and earlier.linkage_unit
    roster = [read_certificate(path) for path in custodian or ()]
    if earlier and not roster:
        roster = list(earlier.custodians.values())
    if not fields or not unit:
        raise InputError("A plan needs --schema and --linkage-unit, or --previous to give them.")
    if not 2 <= len(roster) <= plans.MAX_CUSTODIANS:
        raise InputError(
            f"A plan needs 2 to {plans.MAX_CUSTODIANS} custodians. Give --custodian once for each."
        )
    if out.exists():
        raise InputError(
            f"{out} already exists, and a run cannot resume without its plan. "
            "Choose another --out, or remove it."
        )
    check_output(out, [])
    scoring = scoring_from(similarity, None, solver, exhaustive)
    protocol = protocol_for_plan(protocol, fields, scoring)
    alike = earlier and (earlier.protocol, earlier.schema.layout) == (protocol, fields.layout)
    lowest = inherit_threshold(threshold, earlier.scoring.threshold if earlier and alike else None)
    text = plans.draft_plan(
        secrets.token_bytes(plans.RUN_ID_BYTES),
        roster,
        unit,
        fields,
        scoring_from(similarity, lowest, solver, exhaustive),
        release or (earlier.release if earlier else "all"),
        max_records,
        protocol=protocol,
        previous=plans.following(earlier, roster, unit) if earlier else None,
    )
    agreed = plans.parse_plan(text)
    for party in agreed.parties.values():
        party.check_dates(datetime.now(UTC))
    cost = describe_cost(agreed, records or ())
    write_whole(out, text)
    say(describe_plan(agreed) + describe_exposure(agreed))
    if earlier:
        say(describe_changes(agreed, earlier))
    say(cost)
    say(f"Send {out} to every party. The custodians compare its fingerprint with each other:")
    say(agreed.fingerprint)
