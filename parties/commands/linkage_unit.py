"""`nearlink linkage-unit`."""

from typing import Annotated

import typer

from nearlink.parties.commands import scoring_options as matching
from nearlink.parties.commands.party_options import (
    DEFAULT_TIMEOUT,
    DecisionsOption,
    FolderOption,
    PlanOption,
    TimeoutOption,
)
from nearlink.parties.console import say
from nearlink.parties.network.address import parse_address
from nearlink.parties.roles.supervision import party_progress


def linkage_unit(
    plan: PlanOption,
    directory: FolderOption,
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Where the custodians connect.")
    ] = "127.0.0.1:7433",
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    decisions: DecisionsOption = None,
    threads: matching.ThreadsOption = None,
    scheduler: matching.SchedulerOption = None,
) -> None:
    """Relay the custodians' key agreement, match their records and release link ids."""
    from nearlink.core.matching.wording import estimate_lines, warnings
    from nearlink.parties.project.analyst_files import changes_file, grades_file, review_file
    from nearlink.parties.project.counts import count_lines
    from nearlink.parties.project.decisions import read_decisions
    from nearlink.parties.roles.evidence import report_file
    from nearlink.parties.roles.linkage_unit import run_linkage_unit
    from nearlink.parties.storage.party_folder import PartyFolder, read_plan
    from nearlink.protocol.protocols import CLK

    agreed, folder = read_plan(plan), PartyFolder(directory)
    with party_progress() as progress:
        summary = run_linkage_unit(
            agreed,
            folder,
            parse_address(listen),
            timeout=timeout,
            threads=threads,
            scheduler=scheduler,
            progress=progress,
            decisions=read_decisions(decisions) if decisions else (),
        )
    noun = "CLKs" if agreed.protocol == CLK else "sealed rows"
    for name, count in zip(agreed.custodians, summary.records, strict=True):
        say(f"Received {count:,} {noun} from {name}.")
    if agreed.release == "count":
        lines = [*count_lines(summary, list(agreed.custodians)), "No id was given, or upload kept."]
    else:
        lines = [
            f"Linked {summary.groups:,} people. Each custodian has its ids, and no upload is kept.",
            *estimate_lines(summary),
            *(f"Warning: {one}" for one in warnings(summary)),
        ]
    say("\n".join(lines))
    say(f"Summary: {folder.summary_file(agreed)}")
    say(f"What it sent, received and deleted: {report_file(folder, agreed)}")
    for file in (
        grades_file(folder, agreed),
        changes_file(folder, agreed),
        review_file(folder, agreed),
    ):
        if file.exists():
            say(f"For the analyst, and for no custodian: {file}")
