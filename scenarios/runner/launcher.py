"""Runs the real party programs on this machine, then joins their ids as an analyst would."""

import secrets
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase

import msgspec

from nearlink.core.base.progress import Progress, silent
from nearlink.core.errors import InputError
from nearlink.core.linkage.scoring import Scoring
from nearlink.core.linkage.summary import LinkageSummary
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.report import IntakeReport
from nearlink.parties.plugins import loaded_files
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.spreadsheet import read_id_columns
from nearlink.parties.storage.transcript import read_transcript
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.protocol.plan import (
    MAX_CUSTODIANS,
    RUN_ID_BYTES,
    Plan,
    Release,
    draft_plan,
    parse_plan,
)
from nearlink.protocol.protocols import DEFAULT_PROTOCOL
from nearlink.scenarios.runner.processes import party_processes, tidy_termination
from nearlink.scenarios.runner.seeds import simulated_party_seed, simulated_run_id
from nearlink.scenarios.runner.wiretap import Tap, tapped

LINKAGE_UNIT = "linkage-unit"
_DEFAULT_SCORING = Scoring()
_NO_TIMEOUT = "--timeout=inf"  # The launcher sees a party die, so nobody waits in vain.


@dataclass(frozen=True, repr=False)
class RunResult:
    """All but `ids` are keyed by custodian: "a", "b", ..."""

    ids: dict[str, list[str]]
    """Columns "a_id", "b_id", ...: a row for each group of two or more, with "" for none."""
    link_ids: dict[str, dict[str, str]]
    """Each record's link id, by its own id. It is "" where none was released."""
    summary: LinkageSummary
    reports: dict[str, IntakeReport]
    notes: dict[str, list[str]]
    bytes_received: dict[str, int]
    """By the linkage unit, in frames other than heartbeats."""
    plan: Plan


class _CustodianSummary(msgspec.Struct):
    report: IntakeReport
    notes: list[str]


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
    protocol: str = DEFAULT_PROTOCOL,
) -> RunResult:
    """Link the files, each read by a custodian process of its own.

    `transcripts` gets NAME.jsonl for each party, even if the run fails. `keep` is a new folder
    to hold the plan and the parties' folders, which are otherwise removed. `tap` sees every frame.
    """
    if not 2 <= len(files) <= MAX_CUSTODIANS:
        raise InputError(f"Linking takes 2 to {MAX_CUSTODIANS} files, not {len(files)}.")
    names = list(ascii_lowercase[: len(files)])
    with tidy_termination(), ExitStack() as stack:
        root = keep or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="nearlink-")))
        folders = {name: PartyFolder(root / name) for name in (*names, LINKAGE_UNIT)}
        plan_file = root / "plan.json"
        plan = _prepare(plan_file, folders, schema, scoring, release, seed, protocol)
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
        readings = options or [DEFAULT_OPTIONS] * len(files)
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


def join_link_ids(link_ids: Mapping[str, Mapping[str, str]]) -> dict[str, list[str]]:
    """The groups of records that share a link id, in order of their own ids."""
    holders = [{link: id_ for id_, link in links.items() if link} for links in link_ids.values()]
    counts = Counter(link for holder in holders for link in holder)
    shared = (link for link, count in counts.items() if count > 1)
    groups = sorted(tuple(holder.get(link, "") for holder in holders) for link in shared)
    return {f"{name}_id": [group[side] for group in groups] for side, name in enumerate(link_ids)}


def _prepare(
    plan_file: Path,
    folders: Mapping[str, PartyFolder],
    schema: Schema,
    scoring: Scoring,
    release: Release,
    seed: int | None,
    protocol: str,
) -> Plan:
    *custodians, unit = (folder.create_identity(name).party for name, folder in folders.items())
    run_id = secrets.token_bytes(RUN_ID_BYTES) if seed is None else simulated_run_id(seed)
    text = draft_plan(run_id, custodians, unit, schema, scoring, release, protocol=protocol)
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
    link_ids, reports, notes = {}, {}, {}
    for name in plan.custodians:
        columns = read_id_columns(_links_file(folders[name]))
        link_ids[name] = dict(zip(columns["id"], columns["link_id"], strict=True))
        text = folders[name].summary_file(plan).read_bytes()
        intake = msgspec.json.decode(text, type=_CustodianSummary)
        reports[name], notes[name] = intake.report, intake.notes
    unit = folders[LINKAGE_UNIT]
    received = dict.fromkeys(plan.custodians, 0)
    for entry in read_transcript(unit.transcript_file(plan)):
        if entry.direction == "received" and entry.peer:
            received[entry.peer] += entry.size
    summary = msgspec.json.decode(unit.summary_file(plan).read_bytes(), type=LinkageSummary)
    return RunResult(join_link_ids(link_ids), link_ids, summary, reports, notes, received, plan)
