"""What a custodian writes about its own file, beside its link ids. None of it is sent."""

from pathlib import Path

import msgspec

from nearlink.core.schema.model import Schema
from nearlink.parties.intake.report import IntakeReport
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.tables.options import ReadOptions
from nearlink.protocol.plan import Plan, require_people


class CustodianSummary(msgspec.Struct):
    report: IntakeReport
    notes: list[str]
    returning: int = 0
    """How many of its people the previous run had."""
    left_out: list[int] = []
    """The places among the file's records, from 0, of those who were withdrawn."""


def read_summary(folder: PartyFolder, plan: Plan) -> CustodianSummary:
    return msgspec.json.decode(folder.summary_file(plan).read_bytes(), type=CustodianSummary)


def check_options(schema: Schema, options: ReadOptions) -> None:
    if options.dedupe or options.columns.get("person"):
        require_people(schema, "--dedupe" if options.dedupe else "--column person=")


def repeats_file(folder: PartyFolder, plan: Plan) -> Path:
    return folder.summary_file(plan).with_name("repeats.csv")
