"""The people in one file. It is its owner's own, so no party is started and nothing is encoded."""

import io
import secrets
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from nearlink.core.base.progress import Progress
from nearlink.core.matching.wording import one_file_line, one_file_warnings
from nearlink.core.model.assessment import Assessment
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.left_out import LeftOut
from nearlink.parties.intake.report import IntakeReport
from nearlink.parties.intake.schemas import schema_text
from nearlink.parties.project.analyst_files import changes_text
from nearlink.parties.project.decisions import taken_with, within_files
from nearlink.parties.project.memory import Settings, UnitMemory, memory_bytes, parse_memory
from nearlink.parties.project.own_people import Instructions, OwnFile
from nearlink.protocol.session.link_ids import assign_link_ids, link_id_texts
from nearlink.protocol.session.persons import REMEMBERED_BYTES, keep_link_ids
from nearlink.protocol.session.roster import History, Roster
from nearlink.protocol.wire.hashing import private_key
from nearlink.scenarios.reports.learnt import add_learnt
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.runner.analyst import PersonKeys, file_people
from nearlink.scenarios.runner.instructing import (
    link_memory,
    of_file,
    with_numbers,
    without_own_decisions,
)
from nearlink.scenarios.runner.job import Job
from nearlink.scenarios.runner.previous import new_run_id, require_returning
from nearlink.scenarios.runner.seeds import simulated_party_seed

_NAME = "a"
_SIZE_BANDS = ((1, 1), (2, 2), (3, 5), (6, 20), (21, 100), (101, None))


@dataclass(frozen=True, repr=False)
class OneFile:
    keys: PersonKeys
    reports: dict[str, IntakeReport]
    notes: dict[str, list[str]]
    assessment: Assessment

    def finding(self) -> str:
        counts = self.keys.counts[_NAME]
        return f"{counts['rows']:,} rows are {counts['people']:,} people."

    def lines(self) -> list[str]:
        cautions = (f"Warning: {one}" for one in one_file_warnings(self.assessment))
        said = [self.finding(), self.doubts(), one_file_line(self.assessment), *cautions]
        return list(filter(None, said))

    def doubts(self) -> str:
        assert self.keys.repeats is not None
        joined, sure = len(self.keys.repeats), (self.keys.repeats["grade"] == "sure").sum()
        return (
            f"{joined:,} rows were joined to others by their details: {sure:,} graded sure and "
            f"{joined - sure:,} possible."
        )


def deduplicate(job: Job, seed: int | None, progress: Progress) -> OneFile:
    """It remembers what the parties would, so that a later run with more files keeps the keys."""
    previous, given = job.previous.memory if job.previous else None, job.instructions
    if previous and given.decisions:
        previous = without_own_decisions(previous, [_NAME])
    earlier, unit = None, UnitMemory("", {_NAME: b""})
    if previous:
        earlier = previous.of_custodian(_NAME)
        unit = parse_memory(previous.linkage_unit, UnitMemory, "--previous")
    own = OwnFile(job.files[0], job.schema, job.options[0], earlier)
    new = with_numbers(given.decisions, {_NAME: own})
    decisions = taken_with(previous.decisions if previous else [], new)
    instructions = Instructions(
        of_file(within_files(decisions), _NAME) if new else [], given.withdrawals
    )

    run_id = new_run_id(seed, previous).hex()
    secret = secrets.token_bytes(32) if seed is None else simulated_party_seed(seed, _NAME)
    found = own.people(instructions, secret, run_id, None, job.scoring.threshold, progress)
    intake, named = found.intake, found.pseudonyms
    if previous:
        require_returning(named.returning)
    count = len(named.own)
    known = np.frombuffer(unit.link_ids[_NAME], np.uint8).reshape(-1, REMEMBERED_BYTES)
    roster = Roster([_NAME], [named.row_endings(np.arange(count))], [known], unit.history)
    fresh = assign_link_ids(private_key(secret, run_id), [count], np.zeros((0, 1), int), "all")
    lasting = keep_link_ids(fresh, roster.endings, roster.persons, roster.remembered)

    link_ids = pl.Series(link_id_texts(lasting.ids[0])).gather(intake.records.person)
    rows = pl.DataFrame({"id": intake.ids, "link_id": link_ids})
    people, repeats = file_people(_NAME, rows, None, found.repeats)
    log = io.StringIO(changes_text(lasting.changes.tobytes()))
    unit = UnitMemory(
        run_id, {_NAME: lasting.remembered[0].tobytes()}, History(roster.lasting_decisions())
    )
    settings = Settings(schema_text(job.schema), "", None, msgspec.to_builtins(job.scoring))
    custodians = {_NAME: memory_bytes(named.memory)}
    memory = link_memory(
        run_id, custodians, memory_bytes(unit), people, settings, decisions, previous
    )
    changes = pl.read_csv(log, infer_schema=False) if previous else None
    keys = PersonKeys(people, repeats, changes, memory, found.judged)
    assert intake.repeats
    notes = {_NAME: intake.notes + named.notes}
    return OneFile(keys, {_NAME: intake.report}, notes, intake.repeats.assessment)


def write_one_file_report(
    out: Path, result: OneFile, schema: Schema, seed: int | None, left_out: LeftOut, name: str
) -> None:
    """It is made from counts alone, so it holds no value from any record."""
    report, read = Report(out, "De-duplication report"), result.reports[_NAME]
    report.introduce(
        f"Which rows of {name} are the same person?",
        f"The rows were compared in plain text on this machine, by "
        f"{', '.join(field.name for field in schema.fields)}. Nothing was sent anywhere.",
    )
    said = result.assessment
    for caution in left_out.warnings + one_file_warnings(said):
        report.caution(caution)
    report.text(f"{result.doubts()} repeats.csv lists them, and review.csv has the doubtful pairs.")
    report.define("Sure", "The evidence leaves little doubt that the rows are one person's.")
    report.define("Possible", "More likely one person than two, and worth a look.")
    if result.keys.changes is not None:
        report.text(result.keys.describe_changes())
    report.heading("Rows a person")
    sizes = result.keys.people["person"].unique_counts()
    bands = []
    for low, high in _SIZE_BANDS:
        if len(band := sizes.filter(sizes.is_between(low, high or sizes.max()))):
            label = f"{low}" if low == high else f"{low} to {high}" if high else f"{low} or more"
            bands.append([label, f"{len(band):,}", f"{band.sum():,}"])
    report.table(
        ["Rows a person", "People", "Rows"],
        bands,
        "A person with very many rows may be several people: check them in repeats.csv.",
    )
    if said.learnt:
        add_learnt(report, said.learnt)
    report.heading("Missing and unreadable values")
    report.table(
        ["Field", "Missing", "Unreadable"],
        [[field, f"{n:,}", f"{read.unreadable[field]:,}"] for field, n in read.missing.items()],
        "A field that is often missing helps little, and its rows are the likeliest left apart.",
    )
    for sentence in left_out.listed:
        report.text(sentence)
    counts = {"people": result.keys.counts, "files": msgspec.to_builtins(result.reports)}
    counts["left_out"] = left_out.columns
    if result.keys.changes is not None:
        counts["changes"] = result.keys.change_counts()
    estimates = {
        "protocol": None,
        "precision_range": said.precision and said.precision.range,
        "recall_range": said.recall and said.recall.range,
        "doubts": said.doubts,
    }
    report.write(f"{result.finding()} {one_file_line(said)}".strip(), estimates | counts, seed)
