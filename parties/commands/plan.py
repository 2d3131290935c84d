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
    schema: Annotated[Path, typer.Option(metavar="FILE", help="The fields and their encoding.")],
    custodian: Annotated[
        list[Path], typer.Option(metavar="CRT", help="A custodian's certificate. Two or more.")
    ],
    linkage_unit: Annotated[Path, typer.Option(metavar="CRT", help="Its certificate.")],
    out: Annotated[Path, typer.Option(metavar="PLAN", help="The plan file to write.")],
    threshold: matching.ThresholdOption = None,
    similarity: matching.SimilarityOption = None,
    solver: matching.SolverOption = "greedy",
    exhaustive: matching.ExhaustiveOption = False,
    release: Annotated[
        Literal["all", "matched"],
        typer.Option(help="Give a link id to all rows, or show custodians which rows matched."),
    ] = "all",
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
        typer.Option(metavar="PLAN", help="The plan of a finished run, whose link ids are kept."),
    ] = None,
) -> None:
    """Write the plan of one run. The last word printed is its fingerprint."""
    from nearlink.core.matching.scoring import scoring_from
    from nearlink.parties.intake.schemas import load_schema
    from nearlink.parties.roles.briefing import describe_cost, describe_exposure, describe_plan
    from nearlink.parties.storage.party_folder import read_certificate, read_plan
    from nearlink.protocol import plan as plans
    from nearlink.protocol.protocols import protocol_for_plan

    if not 2 <= len(custodian) <= plans.MAX_CUSTODIANS:
        raise InputError(
            f"A plan needs 2 to {plans.MAX_CUSTODIANS} custodians. Give --custodian once for each."
        )
    if out.exists():
        raise InputError(
            f"{out} already exists, and a run cannot resume without its plan. "
            "Choose another --out, or remove it."
        )
    check_output(out, [])
    roster = [read_certificate(path) for path in custodian]
    unit = read_certificate(linkage_unit)
    fields, scoring = load_schema(schema), scoring_from(similarity, threshold, solver, exhaustive)
    text = plans.draft_plan(
        secrets.token_bytes(plans.RUN_ID_BYTES),
        roster,
        unit,
        fields,
        scoring,
        release,
        max_records,
        protocol=protocol_for_plan(protocol, fields, scoring),
        previous=plans.following(read_plan(previous), roster, unit) if previous else None,
    )
    agreed = plans.parse_plan(text)
    for party in agreed.parties.values():
        party.check_dates(datetime.now(UTC))
    cost = describe_cost(agreed, records or ())
    write_whole(out, text)
    say(describe_plan(agreed) + describe_exposure(agreed))
    say(cost)
    say(f"Send {out} to every party. The custodians compare its fingerprint with each other:")
    say(agreed.fingerprint)
