"""What a custodian writes about its own file, beside its link ids. None of it is sent."""

from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from nearlink.core.schema.model import Schema
from nearlink.parties.intake.load import Intake
from nearlink.parties.intake.report import IntakeReport
from nearlink.parties.project.pseudonyms import Pseudonyms
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.tables.options import ReadOptions
from nearlink.protocol.plan import Plan, require_people


class CustodianSummary(msgspec.Struct):
    report: IntakeReport
    notes: list[str]
    returning: int = 0
    """How many of its people the previous run had."""


def summarise(intake: Intake, people: Pseudonyms | None) -> CustodianSummary:
    if people is None:
        return CustodianSummary(intake.report, intake.notes)
    return CustodianSummary(intake.report, intake.notes + people.notes, people.returning)


def check_options(schema: Schema, options: ReadOptions) -> None:
    if options.dedupe or options.columns.get("person"):
        require_people(schema, "--dedupe" if options.dedupe else "--column person=")


def repeats_file(folder: PartyFolder, plan: Plan) -> Path:
    return folder.summary_file(plan).with_name("repeats.csv")


def repeats_table(intake: Intake) -> pl.DataFrame:
    """The rows that --dedupe joined to others, counted from 0, and how sure it was of each."""
    assert intake.repeats
    rows = np.flatnonzero(~np.isnan(intake.repeats.scores))
    return pl.DataFrame(
        {
            "row": rows,
            "id": pl.Series(intake.ids).gather(rows),
            "grade": pl.Series(
                np.where(intake.repeats.sure[rows], "sure", "possible"), dtype=pl.String
            ),
            "score": intake.repeats.scores[rows].astype(float).round(4),
        }
    )
