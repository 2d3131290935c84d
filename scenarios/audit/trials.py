"""Every attack that applies to a schema, and the report of what they learnt."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from nearlink.core.base.progress import Progress, silent
from nearlink.core.schema.epsilon import epsilon, epsilon_note
from nearlink.core.schema.model import schema_table
from nearlink.scenarios.audit import frequency, geolocation, membership, reidentification, words
from nearlink.scenarios.audit.charts import add_chart, add_table
from nearlink.scenarios.audit.lab import Lab, NotTriedError, Outcome
from nearlink.scenarios.audit.subjects import Generated
from nearlink.scenarios.reports.page import Report

_LIST_LENGTH = 10_000
_DEFAULT_RECORDS = 3000
# Counting is cheap and needs many records, so those two attacks get more.
_COUNTING_FACTOR, _MOST_COUNTED_BITS = 10, 100_000_000


@dataclass(frozen=True)
class Audit:
    attacks: list[Outcome] = field(default_factory=list)
    variants: list[Outcome] = field(default_factory=list)
    """Some of the same attacks, in other circumstances."""
    not_tried: dict[str, str] = field(default_factory=dict)


def run_audit(lab: Lab, records: int = _DEFAULT_RECORDS, progress: Progress = silent) -> Audit:
    counted = min(_COUNTING_FACTOR * records, _MOST_COUNTED_BITS // lab.schema.output_length)
    listed = max(records, min(_LIST_LENGTH, 4 * records))
    typos = isinstance(lab.subjects, Generated)
    trials: list[tuple[str, Callable[[], Outcome]]] = [
        ("frequency", lambda: frequency.try_frequency(lab, counted)),
        ("pattern-mining", lambda: frequency.try_pattern_mining(lab, counted)),
        ("graph-matching", lambda: reidentification.try_graph_matching(lab, records)),
        ("seeded-matching", lambda: reidentification.try_seeded_matching(lab, records)),
        ("known-plaintext", lambda: reidentification.try_known_plaintext(lab, records, listed)),
        ("known-key", lambda: reidentification.try_known_key(lab, records, listed)),
        ("geolocation", lambda: geolocation.try_geolocation(lab, records)),
        ("households", lambda: geolocation.try_households(lab, records)),
        ("membership", lambda: membership.try_membership(lab, records)),
        ("graph-matching", lambda: reidentification.try_graph_matching(lab, records, 0.5, typos)),
        ("membership", lambda: membership.try_membership(lab, records, "matched")),
    ]
    audit = Audit()
    for done, (name, trial) in enumerate(trials):
        progress("Attacking", done, len(trials))
        again = any(name == outcome.name for outcome in audit.attacks)
        try:
            (audit.variants if again else audit.attacks).append(trial())
        except NotTriedError as reason:
            audit.not_tried.setdefault(name, str(reason))
    progress("Attacking", len(trials), len(trials))
    return audit


def finding(audit: Audit) -> str:
    keyless = [one for one in audit.attacks + audit.variants if one.name in words.NAMING]
    if not keyless:
        return "There are too few records to try re-identifying them, so this audit shows little."
    worst = max(keyless, key=lambda outcome: outcome.success)
    result = (
        f"{words.share(worst.success)} of people in a file of {worst.records:,} ({worst.name}, "
        f"with {worst.setting}). Guessing gets {words.share(worst.chance)}."
    )
    if words.beats_guessing(worst):
        return f"Without any key, the linkage unit re-identified {result}"
    return f"Not broken by these keyless attacks at this size. The best re-identified {result}"


def write_audit(out: Path, lab: Lab, audit: Audit, origin: str) -> None:
    """`origin` says where the schema came from."""
    report, outcomes = Report(out, "What this encoding leaks"), audit.attacks + audit.variants
    generated = isinstance(lab.subjects, Generated)
    people = "generated people" if generated else f"your {lab.subjects.count:,} usable records"
    report.text(
        f"Schema: {origin}, {lab.schema.output_length:,} bits. Tried on {people}, at the sizes "
        f"below. {words.LOWER_BOUND}"
    )
    if noise := epsilon_note(lab.schema):
        report.text(noise)
    if audit.attacks:
        add_chart(report, audit.attacks)
    if broken := list(filter(words.beats_guessing, outcomes)):
        report.heading("Who could learn what")
        report.bullets(list(map(words.sentence, broken)))
    if changes := words.advice(lab.schema, outcomes):
        report.heading("What to change")
        report.bullets(changes)
    if outcomes:
        report.heading("Every attack tried")
        add_table(report, outcomes)
    if audit.not_tried:
        report.heading("Not tried")
        report.bullets([f"{name}: {reason}" for name, reason in audit.not_tried.items()])
    facts = {"epsilon": epsilon(lab.schema), "schema": schema_table(lab.schema)}
    report.write(finding(audit), asdict(audit) | facts, lab.seed)
