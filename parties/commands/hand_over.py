"""`nearlink hand-over`."""

from pathlib import Path
from typing import Annotated

import typer

from nearlink.core.errors import InputError
from nearlink.parties.commands.options import (
    ColumnOption,
    EncodingOption,
    SheetOption,
    read_options,
)
from nearlink.parties.console import say
from nearlink.parties.storage.outputs import HANDED_OVER, check_output, replacing


def hand_over(
    extract: Annotated[Path, typer.Argument(metavar="EXTRACT", help="Records that were linked.")],
    keys: Annotated[
        Path,
        typer.Option(metavar="PATH", help="The --out of link or custodian, or a grades.csv."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file for the analyst.")],
    file: Annotated[
        str | None, typer.Option(metavar="LETTER", help="Which file of link, if its ids don't say.")
    ] = None,
    plan: Annotated[
        Path | None, typer.Option("--plan", metavar="PLAN", help="At a custodian: the run's plan.")
    ] = None,
    directory: Annotated[
        Path | None, typer.Option("--dir", metavar="DIR", help="At a custodian: its own folder.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Keep this one too. Repeatable.")
    ] = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Drop this one too. Repeatable.")
    ] = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
) -> None:
    """Add keys and grades to an extract, and drop the columns that identify its people."""
    from nearlink.parties.project import hand_over as handing
    from nearlink.parties.project import issued_keys
    from nearlink.parties.storage.party_folder import PartyFolder, read_plan
    from nearlink.parties.storage.spreadsheet import write_csv

    check_output(out, [extract, keys, plan], HANDED_OVER)
    issued, options = (
        issued_keys.read_keys(keys),
        read_options(column, encoding=encoding, sheet=sheet),
    )
    if "id" not in issued:
        done = handing.add_grades(extract, issued["link_id", "grade"])
    else:
        if "person" in issued:
            files = issued_keys.link_keys(issued, issued_keys.memory_beside(keys), file)
        elif plan and directory:
            files = {
                "": issued_keys.custodian_keys(issued, read_plan(plan), PartyFolder(directory))
            }
        else:
            raise InputError(
                "A custodian also gives its run's --plan and --dir, which know how the file was "
                "read, and who was withdrawn."
            )
        done = handing.hand_over(extract, files, options, keep or (), drop or ())
    with replacing(out) as draft:
        write_csv(draft, done.table.to_dict())
    say("\n".join([f"Wrote {out}, with {len(done.table):,} rows.", *done.notes]))
