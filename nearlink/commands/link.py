"""`nearlink link`."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Literal

import typer

from nearlink.commands.options import OutFolder, Seed
from nearlink.core.errors import InputError
from nearlink.parties.commands import options as reading
from nearlink.parties.commands import scoring_options as matching
from nearlink.parties.commands.party_options import ByOption, DecisionsOption, WithdrawOption
from nearlink.parties.console import note, progress_display, say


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
    threshold: matching.LastingThresholdOption = None,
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
    codes: reading.CodesOption = None,
    age_on: reading.AgeOnOption = None,
    dedupe: reading.DedupeOption = None,
    previous: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The --out of the latest run, whose keys and settings are kept."
        ),
    ] = None,
    decisions: DecisionsOption = None,
    withdraw: WithdrawOption = None,
    release: Annotated[
        Literal["all", "count"],
        typer.Option(help="Give every row a key, or only count the people who are shared."),
    ] = "all",
    by: ByOption = None,
) -> None:
    """Link files on this machine, with each party in a process of its own.

    Start a reading option's value with a: or b: to apply it to that file alone.
    """
    from nearlink.core.matching.scoring import scoring_from
    from nearlink.parties.intake.schemas import load_schema
    from nearlink.scenarios.reports.figures import load_matplotlib
    from nearlink.scenarios.runner.job import settle_job
    from nearlink.scenarios.runner.linking import OUTPUTS, link_files
    from nearlink.scenarios.runner.previous import keys_folder, read_previous
    from nearlink.scenarios.runner.summary import schema_summary

    if schema and preset:
        raise InputError("--schema and --preset both choose the encoding. Give one of them.")
    options = reading.per_file_options(
        len(files), column, date_format, gazetteer, encoding, sheet, codes, age_on
    )
    earlier = read_previous(previous) if previous else None
    inputs = [*files, *(option.gazetteer for option in options)]
    with keys_folder(
        out, OUTPUTS, inputs, schema=schema, previous=earlier, counting=release == "count"
    ) as draft:
        job = settle_job(
            files,
            options,
            schema=(load_schema(schema), f"schema {schema.name}") if schema else None,
            preset=preset,
            protocol=protocol,
            threshold=threshold,
            scoring=scoring_from(similarity, None, solver, exhaustive),
            dedupe=dedupe,
            release=release,
            previous=earlier,
            decisions=decisions,
            withdraw=withdraw,
            scheduler=scheduler,
        )
        for line in job.inherited + job.surprises:
            say(line)
        origin = str(schema) if schema else job.origin or "the earlier run's"
        say(schema_summary(job.schema, origin, job.protocol if len(files) > 1 else None))
        with progress_display() as progress, ThreadPoolExecutor() as meanwhile:
            meanwhile.submit(load_matplotlib)
            outcome = link_files(
                job,
                seed=seed,
                by=by,
                transcripts=draft / "transcripts",
                threads=threads,
                scheduler=scheduler,
                progress=progress,
            )
            outcome.write(draft)
    for notes in outcome.run.notes.values():
        for line in notes:
            note(f"note: {line}")
    say(outcome.describe(out))
