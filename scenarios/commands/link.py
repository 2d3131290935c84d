"""`nearlink link`."""

from pathlib import Path
from typing import Annotated

import typer

from nearlink.core.errors import InputError
from nearlink.parties.commands import options as reading
from nearlink.parties.commands import scoring_options as matching
from nearlink.parties.console import note, progress_display, say
from nearlink.parties.storage.outputs import check_output
from nearlink.scenarios.commands.options import OutFolder, Seed


def link(
    files: Annotated[
        list[Path], typer.Argument(metavar="A B [C ...]", help="A file for each custodian.")
    ],
    out: OutFolder,
    schema: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Else one is built from the columns.")
    ] = None,
    preset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="standard, article, ngram, fields or hardened."),
    ] = None,
    protocol: matching.ProtocolOption = "clk",
    threshold: matching.ThresholdOption = None,
    similarity: matching.SimilarityOption = None,
    solver: matching.SolverOption = "greedy",
    exhaustive: matching.ExhaustiveOption = False,
    threads: matching.ThreadsOption = None,
    scheduler: matching.SchedulerOption = None,
    seed: Seed = None,
    column: reading.ColumnOption = None,
    date_format: reading.DateFormatOption = None,
    gazetteer: reading.GazetteerOption = None,
    encoding: reading.EncodingOption = None,
    sheet: reading.SheetOption = None,
) -> None:
    """Link files on this machine, with each party in a process of its own.

    Start a reading option's value with a: or b: to apply it to that file alone.
    """
    from nearlink.core.linkage.scoring import scoring_from
    from nearlink.parties.intake.schemas import load_schema, shared_schema
    from nearlink.scenarios.runner.simulation import OUTPUTS, simulate
    from nearlink.scenarios.runner.summary import run_summary, schema_summary

    if len(files) < 2:
        raise InputError("Linking takes two or more files. Name one for each custodian.")
    if schema and preset:
        raise InputError("--schema and --preset both choose the encoding. Give one of them.")
    scoring = scoring_from(similarity, threshold, solver, exhaustive)
    options = reading.per_file_options(len(files), column, date_format, gazetteer, encoding, sheet)
    for name in OUTPUTS:
        check_output(out / name, [*files, *(option.gazetteer for option in options)])
    chosen = load_schema(schema) if schema else shared_schema(files, options, preset or "standard")
    say(schema_summary(chosen, str(schema) if schema else f"preset {preset or 'standard'}"))
    with progress_display() as progress:
        result = simulate(
            files,
            chosen,
            scoring,
            out,
            options=options,
            seed=seed,
            threads=threads,
            scheduler=scheduler,
            progress=progress,
            protocol=protocol,
        )
    for notes in result.notes.values():
        for line in notes:
            note(f"note: {line}")
    say(run_summary(result, out))
