"""`nearlink custodian`."""

from pathlib import Path
from typing import Annotated

import typer

from nearlink.core.errors import InputError
from nearlink.parties.commands.options import (
    AgeOnOption,
    CodesOption,
    ColumnOption,
    DateFormatOption,
    DedupeOption,
    EncodingOption,
    GazetteerOption,
    SheetOption,
    read_options,
)
from nearlink.parties.commands.party_options import (
    DEFAULT_TIMEOUT,
    ByOption,
    DecisionsOption,
    FolderOption,
    PlanOption,
    TimeoutOption,
    WithdrawOption,
)
from nearlink.parties.console import say
from nearlink.parties.network.address import parse_address
from nearlink.parties.roles.supervision import party_progress
from nearlink.parties.storage.outputs import LINK_IDS, check_output


def custodian(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Your records.")],
    plan: PlanOption,
    fingerprint: Annotated[
        str, typer.Option(metavar="FP", help="The plan's, as the other custodians confirmed it.")
    ],
    directory: FolderOption,
    connect: Annotated[str, typer.Option(metavar="HOST:PORT", help="The linkage unit.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For each id, its link id. A count needs none."),
    ] = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    column: ColumnOption = None,
    date_format: DateFormatOption = None,
    gazetteer: GazetteerOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    codes: CodesOption = None,
    age_on: AgeOnOption = None,
    dedupe: DedupeOption = None,
    decisions: DecisionsOption = None,
    withdraw: WithdrawOption = None,
    by: ByOption = None,
) -> None:
    """Agree keys with the other custodians, send your CLKs and collect your link ids."""
    from nearlink.parties.storage.party_folder import PartyFolder, read_plan

    agreed, address = read_plan(plan), parse_address(connect)
    options = read_options(
        column, date_format, gazetteer, encoding, sheet, codes, age_on, dedupe=bool(dedupe)
    )
    if fingerprint.strip().lower() != agreed.fingerprint:
        raise InputError(
            f"{plan} does not have that fingerprint. Check both with the other custodians "
            "directly, not through the linkage unit."
        )
    if file.is_fifo() or file.is_char_device():
        raise InputError(f"{file} cannot be read again to resume a run. Save it as a file first.")
    folder = PartyFolder(directory)
    identities = [*directory.glob("*.key"), *directory.glob("*.crt")]
    inputs = [file, plan, options.gazetteer, folder.store_file(agreed), *identities]
    if agreed.release == "count":
        out = None
    elif out is None:
        raise InputError("This plan gives link ids. Name a file for them with --out.")
    else:
        check_output(out, [*inputs, decisions, withdraw], LINK_IDS)

    if by is not None and agreed.release != "matched":
        raise InputError(
            "--by needs to know which of your rows matched, and this plan does not show that. "
            "Leave it out, or agree a plan with --release matched."
        )

    import polars as pl

    from nearlink.parties.project.decisions import read_decisions
    from nearlink.parties.project.linked_by_group import describe_groups, read_groups, share_linked
    from nearlink.parties.project.own_people import Instructions
    from nearlink.parties.project.withdrawal import WHAT_REMAINS, read_withdrawals, without_rows
    from nearlink.parties.roles.custodian import reading_for, run_custodian
    from nearlink.parties.roles.custodian_files import read_summary
    from nearlink.parties.roles.evidence import report_file

    instructions = Instructions(
        read_decisions(decisions) if decisions else [],
        read_withdrawals(withdraw) if withdraw else [],
    )
    options = reading_for(file, options, dedupe, agreed, folder)
    groups = None if by is None else read_groups([file], [options], agreed.schema, by)[0]
    with party_progress() as progress:
        link_ids = run_custodian(
            file,
            options,
            agreed,
            folder,
            address,
            out,
            timeout=timeout,
            progress=progress,
            instructions=instructions,
        )
    if out:
        say(f"Wrote {out}: {sum(map(bool, link_ids)):,} of {len(link_ids):,} rows have a link id.")
    else:
        say(f"{agreed.linkage_unit.name} has the count. No link id was given to anyone.")
    say(f"What you sent, received and deleted: {report_file(folder, agreed)}")
    if instructions.withdrawals and agreed.keeps_keys:
        say(WHAT_REMAINS.format(earlier=f"the earlier runs in {directory / 'runs'}"))
    if by is not None and groups is not None:
        groups = without_rows(groups, read_summary(folder, agreed).left_out)
        shares = share_linked(
            groups, pl.int_range(len(link_ids), eager=True), pl.Series(link_ids) != ""
        )
        say(describe_groups(f"Linked, by {by}:", shares, "rows"))
