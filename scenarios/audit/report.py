"""An audit's report.html and result.json."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from nearlink.core.schema.epsilon import epsilon, epsilon_note
from nearlink.core.schema.model import schema_table
from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit.charts import add_chart, add_table
from nearlink.scenarios.audit.lab import FEWEST_RECORDS, Outcome
from nearlink.scenarios.audit.results import (
    LOWER_BOUND,
    Audit,
    beats_guessing,
    names_without_keys,
    sentence,
    share,
)
from nearlink.scenarios.audit.sealed_files import MOST_RECORDS
from nearlink.scenarios.audit.sealed_trials import CONTROL
from nearlink.scenarios.reports.page import Report

_SEALED = (
    f"The people were dealt into two files of at most {MOST_RECORDS:,} that share half of them, "
    "and linked by the sealed protocol. The linkage unit followed it, and the attacks got all that "
    "it then held. Nobody outside the project has reviewed this protocol."
)
_RULE = (
    "An attack is listed if it beats guessing by one percentage point, and by more than luck "
    "explains (three standard errors). Those that name people without a key come first."
)
_TERMS = {
    "Custodian": "An organisation that holds one of the files.",
    "Linkage unit": "The third party that finds which records belong to one person.",
    "CLK": "A person's details, scrambled into bits under a key that only the custodians hold.",
    "List": "Names and details that the attacker has from elsewhere, such as an electoral roll.",
    "Known pair": "A record whose owner the attacker knows already.",
    "Guessing": "What the attacker would get without anything from the linkage.",
}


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


def _gravity(outcome: Outcome) -> tuple[bool, bool, float]:
    needs_keys = attack_named(outcome.name).keys
    return not names_without_keys(outcome), needs_keys, outcome.chance - outcome.success


def _with_base(outcome: Outcome) -> str:
    return f"{sentence(outcome)} ({outcome.name}, scored on {outcome.scored:,})"


def write_report(out: Path, audit: Audit, advice: Sequence[str]) -> None:
    report, schema = Report(out, "What this encoding leaks"), audit.schema
    people = "generated people" if audit.usable is None else f"your {audit.usable:,} usable records"
    setup = f"Schema: {audit.origin}, {schema.output_length:,} bits. Tried on {people}, at the "
    setup += f"sizes below. {_SEALED if audit.protocol == 'sealed' else ''}"
    report.introduce("If this linkage goes ahead, who could learn what about a person?", setup)
    report.text(LOWER_BOUND)
    for term, meaning in _TERMS.items():
        report.define(term, meaning)
    for caution in audit.cautions:
        report.caution(caution)
    report.bullets([f"{step.title}: {step.words}" for step in schema.hardening])
    if noise := epsilon_note(schema):
        report.text(noise)
    if audit.attacks:
        add_chart(report, audit.attacks)
    controls = [one for one in audit.outcomes if attack_named(one.name).trial == CONTROL]
    if broken := [one for one in audit.outcomes if beats_guessing(one) and one not in controls]:
        report.heading("Who could learn what")
        report.text(_RULE)
        report.bullets(list(map(_with_base, sorted(broken, key=_gravity))))
    for control in controls:
        report.heading("Does the attack work at all?")
        report.text(f"{sentence(control)} This is a control: the protocol withholds those scores.")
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
        names: dict[str, list[str]] = {}
        for name, reason in audit.not_tried.items():
            names.setdefault(reason, []).append(name)
        report.bullets([f"{', '.join(some)}: {reason}" for reason, some in names.items()])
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
