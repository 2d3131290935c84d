"""An audit's report.html and result.json."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from nearlink.core.schema.epsilon import epsilon, epsilon_note
from nearlink.core.schema.model import schema_table
from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit.charts import add_chart, add_table
from nearlink.scenarios.audit.lab import FEWEST_RECORDS
from nearlink.scenarios.audit.results import (
    LOWER_BOUND,
    Audit,
    beats_guessing,
    names_without_keys,
    sentence,
    share,
)
from nearlink.scenarios.reports.page import Report


def finding(audit: Audit) -> str:
    keyless = list(filter(names_without_keys, audit.outcomes))
    if not keyless:
        if audit.usable is not None and audit.usable < FEWEST_RECORDS:
            return (
                "There are too few records to try re-identifying them, so this audit shows little."
            )
        return "No attack that re-identifies people without a key was tried."
    worst = max(keyless, key=lambda outcome: outcome.success)
    result = (
        f"{share(worst.success)} of people in a file of {worst.records:,} ({worst.name}, "
        f"with {worst.setting}). Guessing gets {share(worst.chance)}."
    )
    if beats_guessing(worst):
        return f"Without any key, the linkage unit re-identified {result}"
    return f"Not broken by these keyless attacks at this size. The best re-identified {result}"


def write_report(out: Path, audit: Audit, advice: Sequence[str]) -> None:
    report, schema = Report(out, "What this encoding leaks"), audit.schema
    people = "generated people" if audit.usable is None else f"your {audit.usable:,} usable records"
    report.text(
        f"Schema: {audit.origin}, {schema.output_length:,} bits. Tried on {people}, at the sizes "
        f"below. {LOWER_BOUND}"
    )
    for caution in audit.cautions:
        report.caution(caution)
    report.bullets([f"{step.title}: {step.words}" for step in schema.hardening])
    if noise := epsilon_note(schema):
        report.text(noise)
    if audit.attacks:
        add_chart(report, audit.attacks)
    if broken := list(filter(beats_guessing, audit.outcomes)):
        report.heading("Who could learn what")
        report.bullets(list(map(sentence, broken)))
    if advice:
        report.heading("What to change")
        report.bullets(advice)
    if audit.outcomes:
        report.heading("Every attack tried")
        add_table(report, audit.outcomes)
        tried = (attack_named(one.name) for one in audit.attacks)
        report.bullets([f"{one.title} ({one.name}): {one.words}" for one in tried])
    if audit.not_tried:
        report.heading("Not tried")
        report.bullets([f"{name}: {reason}" for name, reason in audit.not_tried.items()])
    result = {
        "attacks": list(map(asdict, audit.attacks)),
        "variants": list(map(asdict, audit.variants)),
        "not_tried": audit.not_tried,
        "epsilon": epsilon(schema),
        "schema": schema_table(schema) if audit.schema_known else None,
        "cautions": audit.cautions,
        "protocol": audit.protocol,
    }
    report.write(finding(audit), result, audit.seed)
