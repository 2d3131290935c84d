"""Runs the real party programs on this machine, then joins their ids as an analyst would."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase

import msgspec
import polars as pl

from nearlink.core.base.progress import Progress, silent
from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.summary import LinkageSummary
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.report import IntakeReport
from nearlink.parties.plugins import loaded_files
from nearlink.parties.project.analyst_files import changes_file, grades_file
from nearlink.parties.project.memory import LinkMemory, memory_file
from nearlink.parties.roles.custodian_files import CustodianSummary, check_options, repeats_file
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.scratch import scratch_folder
from nearlink.parties.storage.spreadsheet import read_id_columns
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
from nearlink.scenarios.runner.analyst import PersonKeys, file_people, join_link_ids
from nearlink.scenarios.runner.previous import new_run_id, people_digest, require_returning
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
    link_ids: dict[str, dict[str, str]]
    """Each record's link id, by its own id. It is "" where none was released."""
    summary: LinkageSummary
    reports: dict[str, IntakeReport]
    notes: dict[str, list[str]]
    bytes_received: dict[str, int]
    """By the linkage unit, in frames other than heartbeats."""
    plan: Plan
    keys: PersonKeys


def run_parties(
    files: Sequence[Path],
    schema: Schema,
    *,
    scoring: Scoring = _DEFAULT_SCORING,
    release: Release = "all",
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
) -> RunResult:
    """Link the files, each read by a custodian process of its own.

    `transcripts` gets NAME.jsonl for each party, even if the run fails. `keep` is a new folder
    to hold the plan and the parties' folders, which are otherwise removed. `tap` sees every frame.
    """
    if not 2 <= len(files) <= MAX_CUSTODIANS:
        raise InputError(f"Linking takes 2 to {MAX_CUSTODIANS} files, not {len(files)}.")
    names = list(ascii_lowercase[: len(files)])
    readings = options or [DEFAULT_OPTIONS] * len(files)
    for reading in readings:
        check_options(schema, reading)
    with tidy_termination(), ExitStack() as stack:
        root = keep or stack.enter_context(scratch_folder())
        folders = {name: PartyFolder(root / name) for name in (*names, LINKAGE_UNIT)}
        plan_file = root / "plan.json"
        plan = _prepare(plan_file, folders, schema, scoring, release, seed, protocol, previous)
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
        for name, file, reading in zip(names, files, readings, strict=True):
            flags = [
                f"--fingerprint={plan.fingerprint}",
                f"--connect={address}",
                f"--out={_links_file(folders[name])}",
                *reading.to_arguments(),
            ]
            processes.start(
                f"Custodian {name}", ["custodian", *arguments(name), *flags, "--", str(file)]
            )
        processes.wait()
        return _collect(plan, folders)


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
    if seed is not None:
        for name, folder in folders.items():
            with folder.open_run(plan, name, simulated_party_seed(seed, name)):
                pass  # The party finds its seed already drawn, as it would after a crash.
    return plan


def _links_file(folder: PartyFolder) -> Path:
    return folder.path / "links.csv"


def _copy_transcripts(plan: Plan, folders: Mapping[str, PartyFolder], target: Path) -> None:
    for name, folder in folders.items():
        if folder.transcript_file(plan).exists():
            write_whole(target / f"{name}.jsonl", folder.transcript_file(plan).read_bytes())


def _collect(plan: Plan, folders: Mapping[str, PartyFolder]) -> RunResult:
    read = {
        name: msgspec.json.decode(
            folders[name].summary_file(plan).read_bytes(), type=CustodianSummary
        )
        for name in plan.custodians
    }
    if plan.previous:
        require_returning(sum(one.returning for one in read.values()))
    links = {name: read_id_columns(_links_file(folders[name])) for name in plan.custodians}
    link_ids = {n: dict(zip(own["id"], own["link_id"], strict=True)) for n, own in links.items()}
    unit = folders[LINKAGE_UNIT]
    received = dict.fromkeys(plan.custodians, 0)
    for entry in read_transcript(unit.transcript_file(plan)):
        if entry.direction == "received" and entry.peer:
            received[entry.peer] += entry.size
    return RunResult(
        ids=join_link_ids(link_ids),
        link_ids=link_ids,
        summary=msgspec.json.decode(unit.summary_file(plan).read_bytes(), type=LinkageSummary),
        reports={name: one.report for name, one in read.items()},
        notes={name: one.notes for name, one in read.items()},
        bytes_received=received,
        plan=plan,
        keys=_person_keys(plan, folders, links),
    )


def _person_keys(
    plan: Plan, folders: Mapping[str, PartyFolder], links: Mapping[str, dict[str, list[str]]]
) -> PersonKeys:
    unit = folders[LINKAGE_UNIT]
    grades = _read_table(grades_file(unit, plan))
    each = [
        file_people(
            name, pl.DataFrame(rows), grades, _read_table(repeats_file(folders[name], plan))
        )
        for name, rows in links.items()
    ]
    people = pl.concat(rows for rows, _ in each)
    repeats = [joined for _, joined in each if joined is not None]
    memory = None
    if plan.knows_people:
        files = {n: memory_file(folder, plan.run_id).read_bytes() for n, folder in folders.items()}
        units = files.pop(LINKAGE_UNIT)
        memory = LinkMemory(plan.run_id, files, units, people_digest(people))
    changes = _read_table(changes_file(unit, plan))
    return PersonKeys(people, pl.concat(repeats) if repeats else None, changes, memory)


def _read_table(path: Path) -> pl.DataFrame | None:
    """A file that a party may have written."""
    if not path.exists():
        return None
    table = pl.read_csv(path.read_bytes(), infer_schema=False)
    numbers = {"row": pl.Int64, "score": pl.Float64}
    return table.with_columns(pl.col(n).cast(kind) for n, kind in numbers.items() if n in table)
