"""One linkage on this machine, from the custodians' files to the analyst's and a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from nearlink.core.base.progress import Progress, silent
from nearlink.core.errors import InputError
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.left_out import LeftOut, left_out
from nearlink.parties.intake.schemas import schema_text
from nearlink.parties.project.counts import count_lines
from nearlink.parties.project.linked_by_group import describe_groups, read_groups, share_linked
from nearlink.parties.project.memory import (
    MEMORY_FILE,
    PEOPLE_FILE,
    LinkMemory,
    UnitMemory,
    memory_bytes,
    parse_memory,
)
from nearlink.parties.project.review import merged, review_table
from nearlink.parties.project.withdrawal import WHAT_REMAINS, without_rows
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.spreadsheet import write_csv
from nearlink.protocol.plan import PSEUDONYM_BYTES
from nearlink.protocol.session.link_ids import link_id_texts
from nearlink.protocol.session.linkage_unit import EXPLAIN, REVIEWED
from nearlink.protocol.session.persons import REMEMBERED_BYTES
from nearlink.scenarios.runner.analyst import PersonKeys
from nearlink.scenarios.runner.counting import Count, write_count_report
from nearlink.scenarios.runner.job import Job
from nearlink.scenarios.runner.launcher import RunResult, count_shared, run_parties
from nearlink.scenarios.runner.one_file import OneFile, deduplicate, write_one_file_report
from nearlink.scenarios.runner.previous import SCHEMA_FILE
from nearlink.scenarios.runner.report import write_link_report
from nearlink.scenarios.runner.summary import run_summary

_TABLES = (PEOPLE_FILE, "repeats.csv", "changes.csv", "groups.csv", "review.csv")
OUTPUTS = ("pairs.csv", *_TABLES, MEMORY_FILE, SCHEMA_FILE, "report.html", "result.json")
_PARTNERS_LISTED = 5


@dataclass(frozen=True, repr=False)
class Outcome:
    """A finished run, with what its outputs say about it."""

    run: RunResult | OneFile | Count
    schema: Schema
    origin: str
    """Of the schema, such as "preset standard"."""
    files: Sequence[Path]
    seed: int | None
    left_out: LeftOut = field(default_factory=LeftOut)
    by: str | None = None
    groups: pl.DataFrame | None = None
    """With `by`, the share linked for each file and group."""
    review: pl.DataFrame | None = None
    after_withdrawal: list[str] = field(default_factory=list)
    """In words, what remains of those who were withdrawn in this run."""

    @property
    def keys(self) -> PersonKeys | None:
        return None if isinstance(self.run, Count) else self.run.keys

    @property
    def memory(self) -> LinkMemory | None:
        if not (memory := self.keys and self.keys.memory) or not memory.settings:
            return None
        settings = msgspec.structs.replace(memory.settings, origin=self.origin)
        return msgspec.structs.replace(memory, settings=settings)

    def write(self, out: Path) -> None:
        """Those of OUTPUTS that this run has."""
        if isinstance(self.run, RunResult):
            write_csv(out / "pairs.csv", self.run.ids)
        if keys := self.keys:
            tables = (keys.people, keys.repeats, keys.changes, self.groups, self.review)
            for name, table in zip(_TABLES, tables, strict=True):
                if table is not None:
                    write_csv(out / name, table.to_dict())
        if memory := self.memory:
            write_whole(out / MEMORY_FILE, memory_bytes(memory), private=True)
        for name, page in () if isinstance(self.run, OneFile) else self.run.evidence.items():
            write_whole(out / "evidence" / f"{name}.html", page)
        write_whole(out / SCHEMA_FILE, schema_text(self.schema))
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
                groups=None if self.groups is None else (self.by or "", self.groups),
            )
        elif isinstance(self.run, Count):
            write_count_report(out, self.run, self.seed, self.left_out, names)
        else:
            write_one_file_report(out, self.run, self.schema, self.seed, self.left_out, names[0])

    def describe(self, out: Path) -> str:
        unused = self.left_out.lines()
        if isinstance(self.run, RunResult):
            lines = [run_summary(self.run, out, unused)]
        elif isinstance(self.run, Count):
            wrote = f"Wrote report.html and result.json to {out}, and no id or pair."
            lines = [*count_lines(self.run.summary, list(self.run.reports)), *unused, wrote]
        else:
            wrote = f"Wrote people.csv, repeats.csv and report.html to {out}"
            lines = [*self.run.lines(), *unused, wrote]
        if self.review is not None and len(self.review):
            lines.append(
                f"review.csv has {len(self.review):,} pairs to decide, the most useful first. It "
                "shows personal details, so keep it as you keep the files."
            )
        if self.keys and self.keys.memory:
            lines.append(f"Back up {MEMORY_FILE}: with it, --previous keeps everyone's key.")
        if self.keys and self.keys.changes is not None:
            lines.append(self.keys.describe_changes())
        for own in [] if self.groups is None else self.groups.partition_by("file"):
            lines.append(describe_groups(f"Linked in file {own['file'][0]}, by {self.by}:", own))
        return "\n".join(lines + self.after_withdrawal)


def link_files(
    job: Job,
    *,
    seed: int | None = None,
    by: str | None = None,
    transcripts: Path | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    explain: bool = False,
) -> Outcome:
    """One file alone is de-duplicated."""
    files, schema, options = job.files, job.schema, job.options
    if by is not None and (len(files) == 1 or job.release == "count"):
        raise InputError("--by shows who is linked, so it needs two or more files, and no count.")
    unused = left_out(files, options, schema, proposed=job.origin.startswith("preset "))
    groups = None if by is None else read_groups(files, options, schema, by)
    run: RunResult | OneFile | Count
    if len(files) == 1:
        run = deduplicate(job, seed, progress)
    else:
        run = (count_shared if job.release == "count" else run_parties)(
            files,
            schema,
            scoring=job.scoring,
            options=options,
            seed=seed,
            previous=job.previous.memory if job.previous else None,
            instructions=job.instructions,
            transcripts=transcripts,
            threads=threads,
            scheduler=scheduler,
            progress=progress,
            protocol=job.protocol,
            wishes=[REVIEWED, EXPLAIN] if explain else [REVIEWED],
        )
    if isinstance(run, Count):
        return Outcome(run, schema, job.origin, files, seed, unused)
    shares = _shares(run, groups) if groups and isinstance(run, RunResult) else None
    remains = _what_remains(job, run.keys) if job.instructions.withdrawals else []
    review = None
    if run.keys.judged:
        inputs = dict(zip(run.reports, zip(files, options, strict=True), strict=True))
        review = merged([review_table(run.keys.judged, inputs, schema), *run.keys.own_reviews])
    return Outcome(run, schema, job.origin, files, seed, unused, by, shares, review, remains)


def _shares(run: RunResult, groups: list[pl.Series | None]) -> pl.DataFrame:
    each = zip(run.left_out.items(), groups, run.keys.people.partition_by("file"), strict=True)
    return pl.concat(
        share_linked(without_rows(own, gone), rows["person"], rows["score"].is_not_null()).select(
            pl.lit(name).alias("file"), pl.all()
        )
        for (name, gone), own, rows in each
        if own is not None
    )


def _what_remains(job: Job, keys: PersonKeys) -> list[str]:
    lines = [WHAT_REMAINS.format(earlier="earlier outputs and filled-in reviews")]
    if not (job.previous and keys.memory):
        return lines
    before, after = (
        parse_memory(memory.linkage_unit, UnitMemory, "--previous").link_ids
        for memory in (job.previous.memory, keys.memory)
    )
    retired = [] if keys.changes is None else keys.changes["old"].to_list()
    gone = {key for name, own in before.items() for key in _keys_in(own) - _keys_in(after[name])}
    stay = keys.people.filter(pl.col("person").is_in(list(gone - set(retired))))
    if len(stay):
        some = ", ".join(f"{f},{id_!r}" for f, id_ in stay["file", "id"][:_PARTNERS_LISTED].rows())
        lines.append(
            f"Their keys are still on {len(stay):,} rows of other files, such as {some}. To "
            "withdraw those too, list them as well."
        )
    return lines


def _keys_in(remembered: bytes) -> set[str]:
    rows = np.frombuffer(remembered, np.uint8).reshape(-1, REMEMBERED_BYTES)
    return set(link_id_texts(rows[:, PSEUDONYM_BYTES:]))
