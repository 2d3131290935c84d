"""A run that only counts: how many people the files share, with no id and no pair."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from nearlink.core.matching.summary import LinkageSummary
from nearlink.core.matching.wording import files_of
from nearlink.parties.intake.left_out import LeftOut
from nearlink.parties.intake.report import IntakeReport
from nearlink.parties.project.counts import count_lines, shared_text
from nearlink.protocol.plan import Plan
from nearlink.scenarios.reports.page import Report


@dataclass(frozen=True, repr=False)
class Count:
    summary: LinkageSummary
    reports: dict[str, IntakeReport]
    notes: dict[str, list[str]]
    plan: Plan
    evidence: dict[str, str]

    def finding(self) -> str:
        return " ".join(count_lines(self.summary, list(self.reports)))


def write_count_report(
    out: Path, count: Count, seed: int | None, left_out: LeftOut, files: list[str]
) -> None:
    report, plan, each = (
        Report(out, "Count of shared people"),
        count.plan,
        count.summary.comparisons,
    )
    report.introduce(
        "How many people do the files share?",
        [
            " ".join(f"File {n} is {file}." for n, file in zip(count.reports, files, strict=True)),
            f"They were compared on {', '.join(field.name for field in plan.schema.fields)}, under "
            f"the {plan.protocol} protocol. Nobody was given an id or a pair.",
        ],
    )
    for caution in left_out.warnings:
        report.caution(caution)
    people = [read.people or read.rows for read in count.reports.values()]
    report.table(
        ["Files", "People in each", "People in both"],
        [
            [files_of(one), " and ".join(f"{people[s]:,}" for s in one.sides), shared_text(one)]
            for one in each
        ],
        "No party knows the right answer, so the range comes from the comparisons alone. It cannot "
        "see people whose two records have next to nothing in common.",
    )
    for sentence in left_out.listed:
        report.text(sentence)
    recorded = {"protocol": plan.protocol, "linkage": count.summary, "files": count.reports}
    report.write(
        count.finding(), msgspec.to_builtins(recorded | {"left_out": left_out.columns}), seed
    )
