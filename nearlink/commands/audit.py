"""`nearlink audit`."""

from pathlib import Path
from typing import Annotated

import typer

from nearlink.commands.options import OutFolder
from nearlink.core.errors import InputError
from nearlink.parties.commands import options as reading
from nearlink.parties.commands.scoring_options import ProtocolOption
from nearlink.parties.console import note, progress_display, say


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
    clks: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="CLKs that any tool made from FILE, row for row."),
    ] = None,
    records: Annotated[
        int, typer.Option(min=100, max=200_000, help="Records to attack. More leak more.")
    ] = 3000,
    seed: Annotated[int, typer.Option(min=0, help="Picks the people and the keys.")] = 1,
    attack: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run only this attack. Repeatable.")
    ] = None,
    protocol: ProtocolOption = "clk",
    no_advice: Annotated[
        bool, typer.Option("--no-advice", help="Try no changes, which is quicker.")
    ] = False,
    column: reading.ColumnOption = None,
    date_format: reading.DateFormatOption = None,
    gazetteer: reading.GazetteerOption = None,
    encoding: reading.EncodingOption = None,
    sheet: reading.SheetOption = None,
    codes: reading.CodesOption = None,
    age_on: reading.AgeOnOption = None,
) -> None:
    """Attack an encoding on this machine, and report who could learn what."""
    from nearlink.core.schema.epsilon import epsilon_note
    from nearlink.parties.storage.output_folder import output_folder
    from nearlink.scenarios.audit.advice import NOT_ASKED, advise
    from nearlink.scenarios.audit.report.page import finding, write_report
    from nearlink.scenarios.audit.report.summary import not_tried, terminal_lines
    from nearlink.scenarios.audit.request import lab_for
    from nearlink.scenarios.audit.results import share
    from nearlink.scenarios.audit.running import chosen_attacks, run_audit

    if schema and preset:
        raise InputError("--schema and --preset both choose the encoding. Give one of them.")
    flags = (column, date_format, gazetteer, encoding, sheet, codes, age_on)
    if any(flags) and not file:
        raise InputError("The reading options are for a file. Name one, or leave them out.")
    options = reading.read_options(*flags)
    inputs = [file, schema, clks, options.gazetteer]
    with output_folder(out, ["report.html", "result.json", "attacks.png"], inputs) as draft:
        chosen_attacks(attack)
        lab, origin, warnings = lab_for(file, schema or preset, options, seed, protocol, clks)
        for warning in warnings:
            note(f"note: {warning}")
        with progress_display() as progress:
            result = run_audit(lab, records, progress, only=attack, origin=origin)
            advice = NOT_ASKED if no_advice else advise(lab, result, progress)
        write_report(draft, result, advice, kept_in=out)
    for caution in result.cautions:
        note(f"warning: {caution}")
    say("\n".join([*terminal_lines(result, advice, out), "", "For a specialist:"]))
    for one in result.attacks:
        say(f"  {one.name:<17}{share(one.success):>7}   guessing {share(one.chance):>6}")
    for name, reason in not_tried(result).items():
        say(f"  {name:<17}not tried. {reason}")
    for line in filter(None, [epsilon_note(lab.schema), finding(result)]):
        say(line)
    say(f"Report: {out / 'report.html'}")
