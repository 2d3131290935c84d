"""One linkage on this machine, from the custodians' files to the analyst's and a report."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from nearlink.core.base.progress import Progress, silent
from nearlink.core.errors import InputError
from nearlink.core.linkage.scoring import Scoring
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.groups import describe_groups, read_groups, share_linked
from nearlink.parties.intake.schemas import schema_text
from nearlink.parties.lasting.memory import LinkMemory, memory_bytes
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.spreadsheet import write_csv
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.protocol.protocols import DEFAULT_PROTOCOL, terms_of
from nearlink.scenarios.runner.launcher import RunResult, run_parties
from nearlink.scenarios.runner.one_file import OneFile, deduplicate, write_one_file_report
from nearlink.scenarios.runner.previous import MEMORY_FILE, PEOPLE_FILE
from nearlink.scenarios.runner.report import write_link_report

OUTPUTS = (
    *("pairs.csv", PEOPLE_FILE, "repeats.csv", "changes.csv", "groups.csv", MEMORY_FILE),
    *("schema-used.toml", "report.html", "result.json"),
)


def link_files(
    files: Sequence[Path],
    schema: Schema,
    scoring: Scoring,
    *,
    options: Sequence[ReadOptions] | None = None,
    seed: int | None = None,
    previous: LinkMemory | None = None,
    by: str | None = None,
    transcripts: Path | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    protocol: str = DEFAULT_PROTOCOL,
) -> tuple[RunResult | OneFile, pl.DataFrame | None]:
    """One file is de-duplicated. With `by`, the share linked for each file and group comes too."""
    options = options or [DEFAULT_OPTIONS] * len(files)
    terms_of(protocol)  # Refuses an unknown name, also where no party is started.
    if len(files) == 1:
        if by is not None:
            raise InputError("--by shows who is linked to another file, so it needs two or more.")
        return deduplicate(
            files[0],
            schema,
            options[0],
            threshold=scoring.threshold,
            seed=seed,
            previous=previous,
            progress=progress,
        ), None
    groups = None if by is None else read_groups(files, options, schema, by)
    result = run_parties(
        files,
        schema,
        scoring=scoring,
        options=options,
        seed=seed,
        previous=previous,
        transcripts=transcripts,
        threads=threads,
        scheduler=scheduler,
        progress=progress,
        protocol=protocol,
    )
    if groups is None:
        return result, None
    each = result.keys.people.partition_by("file")
    return result, pl.concat(
        share_linked(own, rows["person"], rows["grade"].is_not_null()).select(
            pl.lit(rows["file"][0]).alias("file"), pl.all()
        )
        for own, rows in zip(groups, each, strict=True)
        if own is not None
    )


def write_outputs(
    out: Path,
    result: RunResult | OneFile,
    shares: pl.DataFrame | None,
    schema: Schema,
    seed: int | None,
) -> None:
    """Those of OUTPUTS that this run has."""
    keys = result.keys
    if isinstance(result, RunResult):
        write_csv(out / "pairs.csv", result.ids)
    tables = {PEOPLE_FILE: keys.people, "repeats.csv": keys.repeats, "changes.csv": keys.changes}
    for name, table in (tables | {"groups.csv": shares}).items():
        if table is not None:
            write_csv(out / name, table.to_dict())
    if keys.memory:
        write_whole(out / MEMORY_FILE, memory_bytes(keys.memory), private=True)
    write_whole(out / "schema-used.toml", schema_text(schema))
    write_report(out, result, schema, seed)


def write_report(out: Path, result: RunResult | OneFile, schema: Schema, seed: int | None) -> None:
    if isinstance(result, RunResult):
        write_link_report(out, result, schema, seed)
    else:
        write_one_file_report(out, result, seed)


def describe_keys(
    result: RunResult | OneFile, shares: pl.DataFrame | None, by: str | None
) -> list[str]:
    """What --previous and --by found."""
    lines = []
    if result.keys.changes is not None:
        counts = result.keys.change_counts()
        lines.append(
            f"The earlier keys are kept, but for {counts['merges']:,} merged and "
            f"{counts['splits']:,} split, which changes.csv lists."
        )
    for own in [] if shares is None else shares.partition_by("file"):
        lines.append(describe_groups(f"Linked in file {own['file'][0]}, by {by}:", own))
    return lines
