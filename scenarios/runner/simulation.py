"""One linkage on this machine, from the custodians' files to the analyst's and a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from nearlink.core.base.progress import Progress, silent
from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.groups import describe_groups, read_groups, share_linked
from nearlink.parties.intake.left_out import LeftOut, left_out
from nearlink.parties.intake.schemas import schema_text
from nearlink.parties.project.memory import LinkMemory, memory_bytes
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.spreadsheet import write_csv
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.protocol.protocols import terms_of
from nearlink.scenarios.runner.launcher import RunResult, run_parties
from nearlink.scenarios.runner.one_file import OneFile, deduplicate, write_one_file_report
from nearlink.scenarios.runner.previous import MEMORY_FILE, PEOPLE_FILE
from nearlink.scenarios.runner.report import write_link_report
from nearlink.scenarios.runner.summary import run_summary

_TABLES = (PEOPLE_FILE, "repeats.csv", "changes.csv", "groups.csv")
OUTPUTS = ("pairs.csv", *_TABLES, MEMORY_FILE, "schema-used.toml", "report.html", "result.json")


@dataclass(frozen=True, repr=False)
class Outcome:
    """A finished run, with what its outputs say about it."""

    run: RunResult | OneFile
    schema: Schema
    origin: str
    """Of the schema, such as "preset standard"."""
    files: Sequence[Path]
    seed: int | None
    left_out: LeftOut = field(default_factory=LeftOut)
    by: str | None = None
    groups: pl.DataFrame | None = None
    """With `by`, the share linked for each file and group."""

    def write(self, out: Path) -> None:
        """Those of OUTPUTS that this run has."""
        keys = self.run.keys
        if isinstance(self.run, RunResult):
            write_csv(out / "pairs.csv", self.run.ids)
        tables = (keys.people, keys.repeats, keys.changes, self.groups)
        for name, table in zip(_TABLES, tables, strict=True):
            if table is not None:
                write_csv(out / name, table.to_dict())
        if keys.memory:
            write_whole(out / MEMORY_FILE, memory_bytes(keys.memory), private=True)
        write_whole(out / "schema-used.toml", schema_text(self.schema))
        self.write_report(out)

    def write_report(self, out: Path) -> None:
        names = [file.name for file in self.files]
        if len(set(names)) < len(names):
            names = list(map(str, self.files))
        if isinstance(self.run, RunResult):
            write_link_report(
                out,
                self.run,
                self.schema,
                self.seed,
                self.left_out,
                files=names,
                origin=self.origin,
            )
        else:
            write_one_file_report(out, self.run, self.schema, self.seed, self.left_out, names[0])

    def describe(self, out: Path) -> str:
        if isinstance(self.run, RunResult):
            lines = [run_summary(self.run, out, self.left_out.lines())]
        else:
            wrote = f"Wrote people.csv, repeats.csv and report.html to {out}"
            lines = [self.run.finding(), self.run.doubts(), *self.left_out.lines(), wrote]
        if self.run.keys.changes is not None:
            lines.append(self.run.keys.describe_changes())
        for own in [] if self.groups is None else self.groups.partition_by("file"):
            lines.append(describe_groups(f"Linked in file {own['file'][0]}, by {self.by}:", own))
        return "\n".join(lines)


def link_files(
    files: Sequence[Path],
    schema: Schema,
    scoring: Scoring,
    origin: str,
    *,
    options: Sequence[ReadOptions] | None = None,
    seed: int | None = None,
    previous: LinkMemory | None = None,
    by: str | None = None,
    transcripts: Path | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    protocol: str,
) -> Outcome:
    """One file alone is de-duplicated."""
    options = options or [DEFAULT_OPTIONS] * len(files)
    terms_of(protocol)  # Refuses an unknown name, also where no party is started.
    unused = left_out(files, options, schema, proposed=origin.startswith("preset "))
    if len(files) == 1:
        if by is not None:
            raise InputError("--by shows who is linked to another file, so it needs two or more.")
        found = deduplicate(
            files[0], schema, options[0], scoring.threshold, seed, previous, progress
        )
        return Outcome(found, schema, origin, files, seed, unused)
    groups = None if by is None else read_groups(files, options, schema, by)
    run = run_parties(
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
    shares = None if groups is None else _shares(run.keys.people, groups)
    return Outcome(run, schema, origin, files, seed, unused, by, shares)


def _shares(people: pl.DataFrame, groups: list[pl.Series | None]) -> pl.DataFrame:
    return pl.concat(
        share_linked(own, rows["person"], rows["grade"].is_not_null()).select(
            pl.lit(rows["file"][0]).alias("file"), pl.all()
        )
        for own, rows in zip(groups, people.partition_by("file"), strict=True)
        if own is not None
    )
