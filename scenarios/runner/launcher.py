"""Runs the real party programs on this machine, then joins their ids as an analyst would."""

import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase
from typing import Literal, TypedDict, Unpack

import msgspec
import polars as pl

from nearlink.core.base.progress import Progress, silent
from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.summary import LinkageSummary
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.report import IntakeReport
from nearlink.parties.intake.schemas import schema_text
from nearlink.parties.plugins import loaded_files
from nearlink.parties.project.analyst_files import changes_file, grades_file, review_file
from nearlink.parties.project.decisions import Decision
from nearlink.parties.project.memory import LinkMemory, Settings, memory_file
from nearlink.parties.project.own_people import NO_INSTRUCTIONS, Instructions
from nearlink.parties.project.review import Judgements, pairs_by_link_id
from nearlink.parties.project.settings import stored_reading
from nearlink.parties.roles.custodian_files import (
    CustodianSummary,
    check_options,
    read_summary,
    repeats_file,
)
from nearlink.parties.roles.evidence import evidence_page
from nearlink.parties.roles.stored_input import INSTRUCTIONS, READING
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.scratch import scratch_folder
from nearlink.parties.storage.spreadsheet import read_id_series, unguarded
from nearlink.parties.storage.transcript import read_transcript
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.parties.termination import tidy_termination
from nearlink.protocol.plan import (
    MAX_CUSTODIANS,
    Plan,
    Previous,
    Release,
    draft_plan,
    parse_plan,
)
from nearlink.protocol.protocols import CLK
from nearlink.protocol.session.linkage_unit import EARLIER_HISTORY, JUDGEMENTS
from nearlink.scenarios.runner.analyst import PersonKeys, file_people, join_link_ids
from nearlink.scenarios.runner.counting import Count
from nearlink.scenarios.runner.instructing import deal, link_memory, without_own_decisions
from nearlink.scenarios.runner.previous import new_run_id, require_returning
from nearlink.scenarios.runner.processes import party_processes
from nearlink.scenarios.runner.seeds import simulated_party_seed
from nearlink.scenarios.runner.wiretap import Tap, tapped

LINKAGE_UNIT = "linkage-unit"
_DEFAULT_SCORING = Scoring()
_NO_TIMEOUT = "--timeout=inf"  # The launcher sees a party die, so nobody waits in vain.


@dataclass(frozen=True, repr=False)
class RunResult:
    """The dictionaries, but for `ids`, are keyed by custodian: "a", "b", ..."""

    ids: dict[str, list[str]]
    """Columns "a_id", "b_id", ...: the records of those in two or more files, with "" for none."""
    summary: LinkageSummary
    reports: dict[str, IntakeReport]
    notes: dict[str, list[str]]
    bytes_received: dict[str, int]
    """By the linkage unit, in frames other than heartbeats."""
    plan: Plan
    keys: PersonKeys
    left_out: dict[str, list[int]]
    """The places among each file's records of those who were withdrawn."""
    evidence: dict[str, str]
    """Each party's page on what it sent, received and deleted."""

    @cached_property
    def link_ids(self) -> dict[str, dict[str, str]]:
        """Each record's link id, by its own id. It is "" where none was released."""
        people = self.keys.people.select("file", "id", pl.col("person").fill_null(""))
        return {name: dict(people.filter(file=name).drop("file").rows()) for name in self.reports}


class _Arguments(TypedDict, total=False):
    scoring: Scoring
    options: Sequence[ReadOptions] | None
    seed: int | None
    transcripts: Path | None
    threads: int | None
    scheduler: str | None
    progress: Progress
    keep: Path | None
    tap: Tap | None
    protocol: str
    previous: LinkMemory | None
    instructions: Instructions
    wishes: Collection[str]


@dataclass(frozen=True, repr=False)
class _Finished:
    plan: Plan
    folders: Mapping[str, PartyFolder]
    previous: LinkMemory | None
    decisions: list[Decision]


def run_parties(
    files: Sequence[Path],
    schema: Schema,
    *,
    release: Literal["all", "matched"] = "all",
    **arguments: Unpack[_Arguments],
) -> RunResult:
    """Link the files, each read by a custodian process of its own. See `_run`."""
    with _run(files, schema, release, **arguments) as finished:
        return _collect(finished)


def count_shared(files: Sequence[Path], schema: Schema, **arguments: Unpack[_Arguments]) -> Count:
    with _run(files, schema, "count", **arguments) as finished:
        read = _read_summaries(finished)
        reports = {name: one.report for name, one in read.items()}
        notes = {name: one.notes for name, one in read.items()}
        return Count(_unit_summary(finished), reports, notes, finished.plan, _evidence(finished))


@contextmanager
def _run(
    files: Sequence[Path],
    schema: Schema,
    release: Release,
    *,
    scoring: Scoring = _DEFAULT_SCORING,
    options: Sequence[ReadOptions] | None = None,
    seed: int | None = None,
    transcripts: Path | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    keep: Path | None = None,
    tap: Tap | None = None,
    protocol: str = CLK,
    previous: LinkMemory | None = None,
    instructions: Instructions = NO_INSTRUCTIONS,
    wishes: Collection[str] = (),
) -> Iterator[_Finished]:
    """`transcripts` gets NAME.jsonl for each party, even if the run fails.

    `keep` is a new folder to hold the plan and the parties' folders, which are otherwise removed.
    `tap` sees every frame. `options` are used as they are, and inherit nothing from `previous`.
    `wishes` are records for the linkage unit's store: `REVIEWED` and `EXPLAIN`.
    """
    if not 2 <= len(files) <= MAX_CUSTODIANS:
        raise InputError(f"Linking takes 2 to {MAX_CUSTODIANS} files, not {len(files)}.")
    names = list(ascii_lowercase[: len(files)])
    readings = options or [DEFAULT_OPTIONS] * len(files)
    for reading in readings:
        check_options(schema, reading)
    if previous and instructions.decisions:
        previous = without_own_decisions(previous, names)
    with tidy_termination(), ExitStack() as stack:
        root = keep or stack.enter_context(scratch_folder())
        folders = {name: PartyFolder(root / name) for name in (*names, LINKAGE_UNIT)}
        plan_file = root / "plan.json"
        plan = _prepare(plan_file, folders, schema, scoring, release, seed, protocol, previous)
        inputs = dict(zip(names, zip(files, readings, strict=True), strict=True))
        decisions = _fill_stores(plan, folders, inputs, seed, previous, instructions, wishes)
        if transcripts:
            stack.callback(_copy_transcripts, plan, folders, transcripts)

        def arguments(name: str) -> list[str]:
            plugins = [f"--plugin={file}" for file in loaded_files]
            return [f"--plan={plan_file}", f"--dir={folders[name].path}", _NO_TIMEOUT, *plugins]

        processes = stack.enter_context(party_processes(progress))
        workers = {"threads": threads, "scheduler": scheduler}
        flags = [f"--{flag}={value}" for flag, value in workers.items() if value is not None]
        processes.start(
            "Linkage unit",
            ["linkage-unit", *arguments(LINKAGE_UNIT), "--listen=127.0.0.1:0", *flags],
        )
        address = processes.wait_for_listener()
        if tap:
            key_files = {name: folder.key_file(name) for name, folder in folders.items()}
            address = stack.enter_context(tapped(plan, key_files, address, tap))
        for name, file in zip(names, files, strict=True):
            flags = [
                f"--fingerprint={plan.fingerprint}",
                f"--connect={address}",
                f"--out={_links_file(folders[name])}",
            ]
            processes.start(
                f"Custodian {name}", ["custodian", *arguments(name), *flags, "--", str(file)]
            )
        processes.wait()
        yield _Finished(plan, folders, previous, decisions)


def _prepare(
    plan_file: Path,
    folders: Mapping[str, PartyFolder],
    schema: Schema,
    scoring: Scoring,
    release: Release,
    seed: int | None,
    protocol: str,
    previous: LinkMemory | None,
) -> Plan:
    *custodians, unit = (folder.create_identity(name).party for name, folder in folders.items())
    earlier = None
    if previous:
        returning = {name: own for name, own in previous.custodians.items() if name in folders}
        earlier = Previous(previous.run_id, tuple(returning))
        for name, memory in (returning | {LINKAGE_UNIT: previous.linkage_unit}).items():
            write_whole(memory_file(folders[name], previous.run_id), memory, private=True)
    run_id = new_run_id(seed, previous)
    text = draft_plan(
        run_id, custodians, unit, schema, scoring, release, protocol=protocol, previous=earlier
    )
    plan = parse_plan(text)
    write_whole(plan_file, text)
    return plan


def _fill_stores(
    plan: Plan,
    folders: Mapping[str, PartyFolder],
    inputs: Mapping[str, tuple[Path, ReadOptions]],
    seed: int | None,
    previous: LinkMemory | None,
    instructions: Instructions,
    wishes: Collection[str],
) -> list[Decision]:
    """Each party finds its seed, flags and instructions already there, as it would after a crash.

    Returns all of the project's decisions.
    """
    seeds = {
        name: secrets.token_bytes(32) if seed is None else simulated_party_seed(seed, name)
        for name in folders
    }
    dealt = deal(plan, inputs, seeds, previous, instructions)
    records = {
        name: {
            READING: msgspec.json.encode(stored_reading(options)),
            INSTRUCTIONS: msgspec.msgpack.encode(dealt.custodians[name]),
        }
        for name, (_, options) in inputs.items()
    }
    records[LINKAGE_UNIT] = dict.fromkeys(wishes, b"")
    if dealt.history:
        records[LINKAGE_UNIT][EARLIER_HISTORY] = msgspec.msgpack.encode(dealt.history)
    for name, folder in folders.items():
        with folder.open_run(plan, name, seeds[name]) as store:
            store.commit({k: value for k, value in records[name].items() if k not in store})
    return dealt.decisions


def _links_file(folder: PartyFolder) -> Path:
    return folder.path / "links.csv"


def _copy_transcripts(plan: Plan, folders: Mapping[str, PartyFolder], target: Path) -> None:
    for name, folder in folders.items():
        if folder.transcript_file(plan).exists():
            write_whole(target / f"{name}.jsonl", folder.transcript_file(plan).read_bytes())


def _read_summaries(run: _Finished) -> dict[str, CustodianSummary]:
    read = {name: read_summary(run.folders[name], run.plan) for name in run.plan.custodians}
    if run.plan.previous:
        require_returning(sum(one.returning for one in read.values()))
    return read


def _unit_summary(run: _Finished) -> LinkageSummary:
    file = run.folders[LINKAGE_UNIT].summary_file(run.plan)
    return msgspec.json.decode(file.read_bytes(), type=LinkageSummary)


def _evidence(run: _Finished) -> dict[str, str]:
    plan, summary = run.plan, _unit_summary(run)
    sent = dict(zip(plan.custodians, summary.records, strict=True))
    return {
        name: evidence_page(
            plan, name, read_transcript(folder.transcript_file(plan)), sent.get(name, summary)
        )
        for name, folder in run.folders.items()
    }


def _collect(run: _Finished) -> RunResult:
    plan, folders, read = run.plan, run.folders, _read_summaries(run)
    links = {n: pl.DataFrame(read_id_series(_links_file(folders[n]))) for n in plan.custodians}
    unit = folders[LINKAGE_UNIT]
    received = dict.fromkeys(plan.custodians, 0)
    for entry in read_transcript(unit.transcript_file(plan)):
        if entry.direction == "received" and entry.peer:
            received[entry.peer] += entry.size
    return RunResult(
        ids=join_link_ids(links),
        summary=_unit_summary(run),
        reports={name: one.report for name, one in read.items()},
        notes={name: one.notes for name, one in read.items()},
        bytes_received=received,
        plan=plan,
        keys=_person_keys(run, links),
        left_out={name: one.left_out for name, one in read.items()},
        evidence=_evidence(run),
    )


def _person_keys(run: _Finished, links: Mapping[str, pl.DataFrame]) -> PersonKeys:
    plan, folders = run.plan, run.folders
    unit = folders[LINKAGE_UNIT]
    grades = _read_table(grades_file(unit, plan))
    each = [
        file_people(name, rows, grades, _read_table(repeats_file(folders[name], plan)))
        for name, rows in links.items()
    ]
    people = pl.concat(rows for rows, _ in each)
    repeats = [joined for _, joined in each if joined is not None]
    memory = judged = None
    if plan.knows_people:
        files = {n: memory_file(folder, plan.run_id).read_bytes() for n, folder in folders.items()}
        units = files.pop(LINKAGE_UNIT)
        settings = Settings(
            schema_text(plan.schema), "", plan.protocol, msgspec.to_builtins(plan.scoring)
        )
        memory = link_memory(
            plan.run_id, files, units, people, settings, run.decisions, run.previous
        )
        with unit.open_run(plan, LINKAGE_UNIT) as store:
            pairs = pairs_by_link_id(store[JUDGEMENTS], list(plan.custodians))
        judged = Judgements(pairs, people.select("file", "id", key="person"))
    changes = _read_table(changes_file(unit, plan))
    reviews = (_read_table(review_file(folders[name], plan)) for name in links)
    own = [review for review in reviews if review is not None]
    return PersonKeys(people, pl.concat(repeats) if repeats else None, changes, memory, judged, own)


def _read_table(path: Path) -> pl.DataFrame | None:
    """A file that a party may have written."""
    if not path.exists():
        return None
    table = pl.read_csv(path.read_bytes(), infer_schema=False)
    numbers = {"row": pl.Int64} | dict.fromkeys(("score", "probability", "doubt"), pl.Float64)
    table = table.with_columns(pl.all().map_batches(unguarded))
    return table.with_columns(pl.col(n).cast(kind) for n, kind in numbers.items() if n in table)
