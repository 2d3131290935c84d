"""`nearlink schema`."""

from pathlib import Path
from typing import Annotated

import typer

from nearlink.parties.commands.options import (
    AgeOnOption,
    CodesOption,
    ColumnOption,
    DateFormatOption,
    EncodingOption,
    GazetteerOption,
    SheetOption,
    per_file_options,
)
from nearlink.parties.console import note, say
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.outputs import SCHEMA, check_output, replacing


def schema(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Records, a header alone, or what check --json printed."
        ),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write it. Else it is printed.")
    ] = None,
    preset: Annotated[str, typer.Option(metavar="NAME", help="The preset.")] = "standard",
    column: ColumnOption = None,
    date_format: DateFormatOption = None,
    gazetteer: GazetteerOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    codes: CodesOption = None,
    age_on: AgeOnOption = None,
) -> None:
    """Propose a schema from the columns that the files share."""
    from nearlink.parties.intake.ages import dating_notes, with_dated_ages
    from nearlink.parties.intake.left_out import left_out
    from nearlink.parties.intake.schemas import agreed_schema, schema_text

    options = per_file_options(
        len(files), column, date_format, gazetteer, encoding, sheet, codes, age_on
    )
    proposed, stand_ins = agreed_schema(files, options, preset)
    if stand_ins:
        note(
            f"No records were seen for {', '.join(map(str, stand_ins))}. Each custodian should try "
            "the schema with `nearlink check FILE --schema`."
        )
    for line in left_out(files, options, proposed).lines():
        note(line)
    for line in dating_notes(files, options, with_dated_ages(files, options, proposed)):
        note(f"{line} Its custodian must give that too.")
    if out is None:
        say(schema_text(proposed).rstrip())
        return
    check_output(out, [*files, *(one.gazetteer for one in options)], SCHEMA)
    with replacing(out) as draft:
        write_whole(draft, schema_text(proposed))
    say(f"Wrote {out}, with the fields {', '.join(field.name for field in proposed.fields)}.")
