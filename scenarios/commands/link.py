"""`nearlink link`."""

from pathlib import Path
from typing import Annotated

import typer

from nearlink.core.errors import InputError
from nearlink.parties.commands import options as reading
from nearlink.parties.commands import scoring_options as matching
from nearlink.parties.commands.party_options import ByOption
from nearlink.parties.console import note, progress_display, say
from nearlink.scenarios.commands.options import OutFolder, Seed


def link(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="A [B ...]", help="A file for each custodian, or one to de-duplicate."
        ),
    ],
    out: OutFolder,
    schema: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Else one is built from the columns.")
    ] = None,
    preset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Of CLKs: standard, article, ngram, fields or hardened."),
    ] = None,
    protocol: matching.OwnFilesProtocolOption = None,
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
    dedupe: reading.DedupeOption = False,
    previous: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The --out of an earlier run, whose person keys are kept."
        ),
    ] = None,
    by: ByOption = None,
) -> None:
    """Link files on this machine, with each party in a process of its own.

    Start a reading option's value with a: or b: to apply it to that file alone.
    """
    from nearlink.core.matching.scoring import scoring_from
    from nearlink.parties.intake.schemas import load_schema, shared_schema
    from nearlink.parties.storage.output_folder import output_folder
    from nearlink.protocol.protocols import protocol_for_link
    from nearlink.scenarios.runner.previous import read_previous
    from nearlink.scenarios.runner.simulation import OUTPUTS, link_files
    from nearlink.scenarios.runner.summary import schema_summary

    if schema and preset:
        raise InputError("--schema and --preset both choose the encoding. Give one of them.")
    scoring = scoring_from(similarity, threshold, solver, exhaustive)
    options = reading.per_file_options(
        len(files), column, date_format, gazetteer, encoding, sheet, dedupe=dedupe
    )
    inputs = [*files, *(option.gazetteer for option in options)]
    with output_folder(out, OUTPUTS, inputs, schema=schema) as draft:
        earlier = read_previous(previous) if previous else None
        named, preset = preset, preset or "standard"
        chosen = load_schema(schema) if schema else shared_schema(files, options, preset)
        protocol, why = protocol_for_link(protocol, chosen, scoring, named, scheduler)
        if why and len(files) > 1:
            say(why)
        say(schema_summary(chosen, str(schema) if schema else f"preset {preset}", protocol))
        with progress_display() as progress:
            outcome = link_files(
                files,
                chosen,
                scoring,
                f"schema {schema.name}" if schema else f"preset {preset}",
                options=options,
                seed=seed,
                previous=earlier,
                by=by,
                transcripts=draft / "transcripts",
                threads=threads,
                scheduler=scheduler,
                progress=progress,
                protocol=protocol,
            )
            outcome.write(draft)
    for notes in outcome.run.notes.values():
        for line in notes:
            note(f"note: {line}")
    say(outcome.describe(out))
