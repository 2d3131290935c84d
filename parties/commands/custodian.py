"""`nearlink custodian`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from nearlink.core.errors import InputError
from nearlink.parties.commands.options import (
    ColumnOption,
    DateFormatOption,
    EncodingOption,
    GazetteerOption,
    SheetOption,
    read_options,
)
from nearlink.parties.commands.party_options import (
    DEFAULT_TIMEOUT,
    FolderOption,
    PlanOption,
    TimeoutOption,
)
from nearlink.parties.console import say
from nearlink.parties.network.address import parse_address
from nearlink.parties.roles.supervision import party_progress
from nearlink.parties.storage.outputs import check_output


def custodian(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Your records.")],
    plan: PlanOption,
    fingerprint: Annotated[
        str, typer.Option(metavar="FP", help="The plan's, as the other custodians confirmed it.")
    ],
    directory: FolderOption,
    connect: Annotated[str, typer.Option(metavar="HOST:PORT", help="The linkage unit.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="For each id, its link id.")],
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    column: ColumnOption = None,
    date_format: DateFormatOption = None,
    gazetteer: GazetteerOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
) -> None:
    """Agree keys with the other custodians, send your CLKs and collect your link ids."""
    from nearlink.parties.storage.party_folder import PartyFolder, read_plan

    agreed, address = read_plan(plan), parse_address(connect)
    options = read_options(column, date_format, gazetteer, encoding, sheet)
    if fingerprint.strip().lower() != agreed.fingerprint:
        raise InputError(
            f"{plan} does not have that fingerprint. Check both with the other custodians "
            "directly, not through the linkage unit."
        )
    if file.is_fifo() or file.is_char_device():
        raise InputError(f"{file} cannot be read again to resume a run. Save it as a file first.")
    folder = PartyFolder(directory)
    identities = [*directory.glob("*.key"), *directory.glob("*.crt")]
    check_output(out, [file, plan, options.gazetteer, folder.store_file(agreed), *identities])
    # Find out now that it cannot be written, and not at the end of a long run.
    out.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=out.parent).close()

    from nearlink.parties.roles.custodian import run_custodian

    with party_progress() as progress:
        link_ids = run_custodian(
            file, options, agreed, folder, address, out, timeout=timeout, progress=progress
        )
    say(f"Wrote {out}: {sum(map(bool, link_ids)):,} of {len(link_ids):,} rows have a link id.")
