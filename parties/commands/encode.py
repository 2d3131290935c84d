"""`nearlink encode`."""

from pathlib import Path
from typing import Annotated

import typer

from nearlink.core.errors import InputError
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
from nearlink.parties.console import note, progress_display, say
from nearlink.parties.storage.outputs import CLKS, ROW_IDS, check_output, replacing


def encode(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Your records.")],
    schema: Annotated[Path, typer.Option(metavar="FILE", help="TOML, or clkhash's JSON.")],
    secret_file: Annotated[
        Path, typer.Option(metavar="FILE", help="The secret that the custodians share.")
    ],
    out: Annotated[Path, typer.Option(metavar="CLKS", help="A .json name gets clkhash's format.")],
    ids_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For each row its id, for you to keep.")
    ] = None,
    column: ColumnOption = None,
    date_format: DateFormatOption = None,
    gazetteer: GazetteerOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    codes: CodesOption = None,
    age_on: AgeOnOption = None,
) -> None:
    """Encode one file as CLKs, in the order of its records."""
    from nearlink.parties.offline.clk_file import write_clks
    from nearlink.parties.offline.encoder import encode_source
    from nearlink.parties.offline.secret import read_secret
    from nearlink.parties.storage.spreadsheet import write_csv

    options = read_options(column, date_format, gazetteer, encoding, sheet, codes, age_on)
    inputs = [file, schema, secret_file, options.gazetteer]
    check_output(out, inputs, CLKS)
    if ids_out:
        check_output(ids_out, [*inputs, out], ROW_IDS)
    with progress_display() as progress:
        encoded = encode_source(file, schema, read_secret(secret_file), options, progress)
    for warning in encoded.notes:
        note(f"warning: {warning}")
    if ids_out:
        if encoded.ids is None:
            raise InputError("A clkhash schema has no ids. Leave out --ids-out.")
        with replacing(ids_out) as draft:
            write_csv(draft, {"row": list(range(len(encoded.ids))), "id": encoded.ids})
    with replacing(out) as draft:
        write_clks(draft, encoded.clks)
    say(f"Wrote {out}: {len(encoded.clks):,} CLKs.")
