"""`nearlink linkage-unit`."""

from typing import Annotated

import typer

from nearlink.parties.commands import scoring_options as matching
from nearlink.parties.commands.party_options import (
    DEFAULT_TIMEOUT,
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
    threads: matching.ThreadsOption = None,
    scheduler: matching.SchedulerOption = None,
) -> None:
    """Relay the custodians' key agreement, match their records and release link ids."""
    from nearlink.core.matching.wording import estimate_lines, warnings
    from nearlink.parties.project.analyst_files import changes_file, grades_file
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
        )
    noun = "CLKs" if agreed.protocol == CLK else "sealed rows"
    for name, count in zip(agreed.custodians, summary.records, strict=True):
        say(f"Received {count:,} {noun} from {name}.")
    say(f"Linked {summary.groups:,} people. Every custodian has its ids, and no upload is kept.")
    for line in (*estimate_lines(summary), *(f"Warning: {one}" for one in warnings(summary))):
        say(line)
    say(f"Summary: {folder.summary_file(agreed)}")
    for file in (grades_file(folder, agreed), changes_file(folder, agreed)):
        if file.exists():
            say(f"For the analyst, and for no custodian: {file}")
