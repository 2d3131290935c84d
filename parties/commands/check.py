"""`nearlink check`."""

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
    read_options,
)
from nearlink.parties.console import note, say


def check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Your records.")],
    schema: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Else one is made from the columns.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the counts as JSON, which `schema` takes.")
    ] = False,
    column: ColumnOption = None,
    date_format: DateFormatOption = None,
    gazetteer: GazetteerOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    codes: CodesOption = None,
    age_on: AgeOnOption = None,
) -> None:
    """Show what would be read, dropped and geocoded. Exits 2 if a run would be refused."""
    from nearlink.parties.intake.ages import dating_notes, with_dated_ages
    from nearlink.parties.intake.from_afar import checked_json
    from nearlink.parties.intake.left_out import left_out
    from nearlink.parties.intake.load import load_records
    from nearlink.parties.intake.schemas import load_schema, shared_schema
    from nearlink.parties.intake.summary import describe

    options = read_options(column, date_format, gazetteer, encoding, sheet, codes, age_on)
    chosen = load_schema(schema) if schema else shared_schema([file], [options])
    if not schema:  # Under an agreed schema, the date of any ages matters to the other files.
        given, (options,) = options, with_dated_ages([file], [options], chosen)
        for line in dating_notes([file], [given], [options]):
            note(line)
    intake = load_records(file, chosen, options)
    for warning in intake.notes + left_out([file], [options], chosen, proposed=not schema).warnings:
        note(warning)
    say(checked_json(intake.report, file, options) if as_json else describe(intake, chosen))
