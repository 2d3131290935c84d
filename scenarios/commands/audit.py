"""`nearlink audit`."""

from pathlib import Path
from typing import Annotated

import typer

from nearlink.core.errors import InputError
from nearlink.parties.commands import options as reading
from nearlink.parties.console import note, progress_display, say
from nearlink.parties.storage.outputs import check_output
from nearlink.scenarios.commands.options import OutFolder


def audit(
    out: OutFolder,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Your records. Else generated people.")
    ] = None,
    schema: Annotated[Path | None, typer.Option(metavar="FILE", help="A schema to audit.")] = None,
    preset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="standard, article, ngram, fields or hardened."),
    ] = None,
    records: Annotated[
        int, typer.Option(min=100, max=20_000, help="Records to attack. More leak more.")
    ] = 3000,
    seed: Annotated[int, typer.Option(min=0, help="Picks the people and the keys.")] = 1,
    attack: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run only this attack. Repeatable.")
    ] = None,
    protocol: Annotated[str, typer.Option(metavar="NAME", help="clk or sealed.")] = "clk",
    column: reading.ColumnOption = None,
    date_format: reading.DateFormatOption = None,
    gazetteer: reading.GazetteerOption = None,
    encoding: reading.EncodingOption = None,
    sheet: reading.SheetOption = None,
) -> None:
    """Attack an encoding on this machine, and report who could learn what."""
    from nearlink.core.schema.epsilon import epsilon_note
    from nearlink.parties.intake.schemas import load_schema
    from nearlink.scenarios.audit.advice import advise
    from nearlink.scenarios.audit.report import finding, write_report
    from nearlink.scenarios.audit.request import lab_for
    from nearlink.scenarios.audit.results import share
    from nearlink.scenarios.audit.trials import run_audit

    if schema and preset:
        raise InputError("--schema and --preset both choose the encoding. Give one of them.")
    flags = (column, date_format, gazetteer, encoding, sheet)
    if any(flags) and not file:
        raise InputError("The reading options are for a file. Name one, or leave them out.")
    options, preset = reading.read_options(*flags), preset or "standard"
    for name in ("report.html", "result.json", "attacks.png"):
        check_output(out / name, [file, schema, options.gazetteer])
    chosen = load_schema(schema) if schema else preset
    lab, warnings = lab_for(file, chosen, options, seed, protocol)
    for warning in warnings:
        note(f"note: {warning}")
    origin = schema.name if schema else f"the {preset} preset"
    with progress_display() as progress:
        result = run_audit(lab, records, progress, only=attack, origin=origin)
        advice = advise(lab, result, progress)
    out.mkdir(parents=True, exist_ok=True)
    write_report(out, result, advice)
    for one in result.attacks:
        say(f"  {one.name:<17}{share(one.success):>7}   guessing {share(one.chance):>6}")
    for name, reason in result.not_tried.items():
        say(f"  {name:<17}not tried. {reason}")
    for line in filter(None, [epsilon_note(lab.schema), finding(result)]):
        say(line)
    say(f"Report: {out / 'report.html'}")
