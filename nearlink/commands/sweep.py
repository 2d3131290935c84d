"""`nearlink sweep`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from nearlink.commands.options import OutFolder
from nearlink.core.errors import InputError
from nearlink.parties.commands import options as reading
from nearlink.parties.commands.scoring_options import ProtocolOption
from nearlink.parties.console import note, progress_display, say


def sweep(
    out: OutFolder,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Your records. Else generated people.")
    ] = None,
    schema: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A schema. Repeatable.")
    ] = None,
    preset: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeatable. With no schema: standard and hardened."),
    ] = None,
    attack: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Repeatable. The default is all.")
    ] = None,
    records: Annotated[
        list[int] | None, typer.Option(help="A size of file. Repeatable. The default is 1,000.")
    ] = None,
    given: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUES", help="What the attacker has, as overlap=0.2,0.6."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="How many seeds.")] = 3,
    seed: Annotated[int, typer.Option(min=0, help="The first seed.")] = 1,
    protocol: ProtocolOption = "clk",
    threads: Annotated[int | None, typer.Option(min=1, help="The default is every core.")] = None,
    column: reading.ColumnOption = None,
    date_format: reading.DateFormatOption = None,
    gazetteer: reading.GazetteerOption = None,
    encoding: reading.EncodingOption = None,
    sheet: reading.SheetOption = None,
    codes: reading.CodesOption = None,
    age_on: reading.AgeOnOption = None,
) -> None:
    """Run attacks on several encodings, sizes and seeds. Run it again to carry on."""
    from nearlink.scenarios.sweep.report import finding
    from nearlink.scenarios.sweep.whole import DEFAULT_SCHEMAS, SWEPT_RECORDS, labs_for, run_sweep

    flags = (column, date_format, gazetteer, encoding, sheet, codes, age_on)
    if any(flags) and not file:
        raise InputError("The reading options are for a file. Name one, or leave them out.")
    options = reading.read_options(*flags)
    choices: list[Path | str] = [*(preset or ()), *(schema or ())] or [*DEFAULT_SCHEMAS]
    labs, warnings = labs_for(file, {str(one): one for one in choices}, options, protocol)
    for warning in warnings:
        note(f"note: {warning}")
    with progress_display() as progress:
        tables = run_sweep(
            labs,
            attack,
            records or [SWEPT_RECORDS],
            list(range(seed, seed + seeds)),
            dict(map(_choices, given or ())),
            out=out,
            inputs=[file, options.gazetteer, *(schema or ())],
            threads=threads,
            progress=progress,
        )
    say(finding(tables))
    say(f"Table: {out / 'sweep.csv'}")
    say(f"Report: {out / 'report.html'}")


def _choices(text: str) -> tuple[str, list[Any]]:
    key, equals, values = text.partition("=")
    if not equals or not values:
        raise InputError(f"--given {text!r} is not KEY=VALUES. Write it like overlap=0.2,0.6.")
    return key.strip(), [_value(value.strip()) for value in values.split(",")]


def _value(text: str) -> Any:
    try:
        return json.loads(text.lower())
    except ValueError:
        return text
