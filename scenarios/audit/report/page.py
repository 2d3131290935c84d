"""An audit's report.html and result.json, for a privacy officer first and a specialist last."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from nearlink.core.schema.epsilon import epsilon, epsilon_note
from nearlink.core.schema.model import schema_table
from nearlink.parties.intake.schemas import schema_text
from nearlink.parties.storage.files import write_whole
from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit.advice import CROSS_CHECKED, Advice, Attempt
from nearlink.scenarios.audit.lab import FEWEST_RECORDS, Outcome
from nearlink.scenarios.audit.leaks import Leak, by_topic, leaks_of, topic_of
from nearlink.scenarios.audit.remedies import Remedy
from nearlink.scenarios.audit.report import advice_words, leak_words
from nearlink.scenarios.audit.report.summary import (
    answer,
    gaps,
    not_tried,
    standing_cautions,
    who_was_attacked,
)
from nearlink.scenarios.audit.results import (
    Audit,
    beats_guessing,
    names_without_keys,
    share,
)
from nearlink.scenarios.reports.figures import INK, RED, new_axes
from nearlink.scenarios.reports.page import Report
from nearlink.scenarios.reports.terms import CLK_IN_A_SENTENCE

_QUESTION = "If this linkage goes ahead, who could learn what about a person?"
_PARTIES = f"A custodian is an organisation with a file of people. {CLK_IN_A_SENTENCE}"
_UNIT = {
    "clk": "A third party, the linkage unit, gets the CLKs and finds which are of the same person.",
    "sealed": "A third party, the linkage unit, finds which records are of the same person. Under "
    "the sealed protocol, audited here, it gets no CLK. It sees how well anonymous pairs of "
    "records agree, and learns which rows they are only for the likeliest pairs, which it “opens”. "
    "A custodian learns the size of the other file, and its own link ids.",
}
_SIZE = {
    "clk": "Larger files leak more",
    "sealed": "Under this protocol, smaller files give away a larger share of their people",
}
_LEAK_RULE = (
    "A leak is an attack that beats guessing, which is what the attacker would get with nothing "
    "from the linkage. It must do so by one percentage point, and by more than luck explains "
    "(three standard errors). Any leak of names makes the data identifiable."
)
_ORDER_RULE = (
    "Leaks that name people come first. Those that need the key or a changed setting come last."
)
_OVERVIEW = (
    "Shares are of the number in brackets. “Not shown” means not broken by these attacks at this "
    "size."
)
_ADVICE_RULE = (
    "Each change was made by itself, and the attack run again. It is advised only if it took over "
    "a quarter off the attack's lead over guessing, and more than luck explains (two standard "
    "errors). The most effective is first, unless a published attack breaks it and another does "
    "nearly as well. A change answers only the leaks under which it is listed, so audit again "
    "with the one that you choose."
)
_BROKEN = " A published attack breaks its kind."
_METHOD = (
    "After a change, the best-informed of a leak's most successful attacks runs again at full "
    f"size. Its other attacks run on at most {CROSS_CHECKED} records, and the worst result is "
    "given. Under a change of protocol, that protocol's own attacks run instead."
)
_CAPTION = (
    "A bar that ends well to the right of its diamond is a leak. Each attack has its own measure "
    "of success, so compare a bar with its diamond and not with other bars."
)


def finding(audit: Audit) -> str:
    keyless = list(filter(names_without_keys, audit.outcomes))
    if not keyless:
        if audit.usable is not None and audit.usable < FEWEST_RECORDS:
            return (
                "There are too few records to try re-identifying them, so this audit shows little."
            )
        learnt = [leak_words.learnt(outcomes[0]) for outcomes in by_topic(audit).values()]
        return " ".join([*learnt, "No attack that re-identifies people without a key was tried."])
    worst = max(keyless, key=lambda outcome: outcome.success)
    result = (
        f"{share(worst.success)} of people in a file of {worst.records:,} ({worst.name}, "
        f"with {worst.setting}). Guessing gets {share(worst.chance)}."
    )
    if beats_guessing(worst):
        return f"Without any key, the linkage unit re-identified {result}"
    sealed = " under the sealed protocol" * (audit.protocol == "sealed")
    verdict = (
        f"Not broken{sealed} by the keyless attacks that were tried, on "
        f"{who_was_attacked(audit)}. The best re-identified {result}"
    )
    return " ".join([verdict, *gaps(audit)])


def write_report(out: Path, audit: Audit, advice: Advice, kept_in: Path | None = None) -> None:
    """With `kept_in`, where `out` will end up, each schema that is advised is written too."""
    report, leaks = Report(out, "What this linkage would leak"), leaks_of(audit)
    report.introduce(_QUESTION, _setup(audit))
    for caution in (*audit.cautions, *standing_cautions(audit)):
        report.caution(caution)
    _add_overview(report, audit, advice)
    explained: set[str] = set()
    for number, leak in enumerate(leaks, 1):
        report.heading(f"Leak {number}: {leak_words.title(leak.topic)}")
        _add_leak(report, leak)
        report.heading("What to do", 3)
        for attempt in advice.advised(leak.topic):
            _add_advice(report, leak, attempt, explained, kept_in)
        if words := advice_words.unadvised(leak, advice):
            report.text(" ".join(words))
        if lines := advice_words.in_vain(leak, advice):
            report.bullets(lines)
    _add_detail(report, audit, advice)
    for remedy in advice.remedies:
        if kept_in and remedy.edit:
            write_whole(out / remedy.file_name, schema_text(remedy.schema))
    report.write(answer(audit, advice), _result(audit, advice, kept_in), audit.seed)


def _setup(audit: Audit) -> list[str]:
    schema = f"The schema, or recipe for scrambling, is {audit.origin}."
    if audit.preset:
        schema += " A preset is a ready-made one."
    people = f"{who_was_attacked(audit)}."
    if audit.usable is not None:
        people += " Here its list is an exact copy from them, which is the worst case."
    if (most := max((one.records for one in audit.outcomes), default=0)) > audit.records:
        people += f" The attacks that count values got {most:,}."
    attack = (
        "An attacker may have a list: people's names and details from elsewhere. The audit played "
        f"the attacker on {people} {_SIZE[audit.protocol]}, and other attacks may do better."
    )
    return [f"{_PARTIES} {schema}", _UNIT[audit.protocol], attack]


def _add_overview(report: Report, audit: Audit, advice: Advice) -> None:
    leaks, tried = {leak.topic: leak.easiest for leak in leaks_of(audit)}, by_topic(audit)
    rows = [
        _row(f"{number}. {leak_words.title(topic)}", "Leaks", outcome)
        for number, (topic, outcome) in enumerate(leaks.items(), 1)
    ]
    rows += [
        _row(leak_words.title(topic), "Not shown", max(outcomes, key=lambda one: one.success))
        for topic, outcomes in tried.items()
        if topic not in leaks
    ]
    rows += [
        [leak_words.title(topic), "Not tried", "\u2013", "\u2013"]
        for topic in dict.fromkeys(map(topic_of, not_tried(audit)))
        if topic not in tried
    ]
    report.heading("At a glance")
    report.text(f"{_LEAK_RULE} {_ORDER_RULE}")
    report.table(["What could be learnt", "Verdict", "Attack", "Guessing"], rows, _OVERVIEW)
    if any(advice.attempts.values()):
        report.text(_ADVICE_RULE)
    if basis := advice_words.cost_basis(advice):
        report.text(basis)


def _row(what: str, verdict: str, outcome: Outcome) -> list[str]:
    shares = share(outcome.success), share(outcome.chance)
    return [f"{what} ({leak_words.base_of(outcome)})", verdict, *shares]


def _add_leak(report: Report, leak: Leak) -> None:
    report.define("Who learns what", leak_words.learnt(leak.easiest))
    if meaning := leak_words.MEANINGS.get(leak.topic):
        report.define("What that means for a person", meaning)
    report.define("What it needs", leak_words.needs(leak.easiest))
    if others := [one for one in leak.outcomes if one is not leak.easiest]:
        report.text("Other attackers also beat guessing:")
        report.bullets(list(map(leak_words.in_brief, others)))


def _add_advice(
    report: Report, leak: Leak, attempt: Attempt, explained: set[str], kept_in: Path | None
) -> None:
    remedy = attempt.remedy
    measured = f"{advice_words.effect(leak, attempt)} {advice_words.cost_in_links(attempt)}"
    if remedy.name in explained:
        report.define(f"{remedy.title} (see above)", measured + _BROKEN * remedy.is_broken)
        return
    explained.add(remedy.name)
    report.define(remedy.title, f"{remedy.words} {measured}")
    _add_paste(report, remedy, kept_in)
    if remedy.caveat:
        report.caution(remedy.caveat)


def _add_paste(report: Report, remedy: Remedy, kept_in: Path | None) -> None:
    if flags := remedy.paste(kept_in):
        label = f"Add this to {_commands_taking(flags)}"
        if "--schema" in flags or "--preset" in flags:
            label += ", in place of any --schema or --preset"
        report.paste(flags, f"{label}:")
    if remedy.edit:
        words = f"{'That file is ready to use. Or edit your own. ' * bool(kept_in)}{remedy.edit}"
        if remedy.lines:
            report.paste(remedy.lines, f"{words}:")
        else:
            report.text(f"{words}.")


def _commands_taking(flags: str) -> str:
    if "--release" in flags:
        return "“nearlink plan”"
    if "--preset" not in flags:
        return "“nearlink link” or “nearlink plan”"
    across = " (--protocol goes to “nearlink plan”)" * ("--protocol" in flags)
    return f"“nearlink link” or “nearlink schema”{across}"


def _add_detail(report: Report, audit: Audit, advice: Advice) -> None:
    if not_tried(audit):
        report.heading("Not tried")
        report.text("The audit says nothing either way about these attacks.")
        names: dict[str, list[str]] = {}
        for name, reason in not_tried(audit).items():
            names.setdefault(reason, []).append(f"{attack_named(name).title} ({name})")
        report.bullets([f"{', '.join(some)}: {reason}" for reason, some in names.items()])
    report.heading("For a specialist")
    report.text(
        f"A CLK here has {audit.schema.output_length:,} bits. {epsilon_note(audit.schema) or ''}"
    )
    if audit.schema.hardening:
        report.bullets([f"{step.title}: {step.words}" for step in audit.schema.hardening])
    if audit.protocol == "sealed":
        report.text(
            "The people were dealt into two files that share half of them, and linked by the "
            "sealed protocol. Each attack got the very bytes that its party received."
            + " The shared records are exact copies, so a real run may open more pairs."
            * (audit.usable is not None)
        )
    if real := audit.attacks:
        add_chart(report, real)
    if audit.attacks:
        report.text("A known pair is a record whose owner the attacker knows already.")
        add_table(report, audit.outcomes)
        tried = (attack_named(one.name) for one in audit.attacks)
        report.bullets([f"{one.title} ({one.name}): {one.words}" for one in tried])


def _result(audit: Audit, advice: Advice, kept_in: Path | None) -> dict[str, object]:
    leaks = [
        {
            "topic": leak.topic,
            "attack": leak.easiest.name,
            "success": leak.easiest.success,
            "changes": [_change(one, kept_in) for one in advice.attempts.get(leak.topic, ())],
        }
        for leak in leaks_of(audit)
    ]
    return {
        "finding": finding(audit),
        "attacks": list(map(asdict, audit.attacks)),
        "variants": list(map(asdict, audit.variants)),
        "not_tried": not_tried(audit),
        "epsilon": epsilon(audit.schema),
        "schema": schema_table(audit.schema) if audit.schema_known else None,
        "cautions": audit.cautions,
        "protocol": audit.protocol,
        "leaks": leaks,
    }


def _change(attempt: Attempt, kept_in: Path | None) -> dict[str, object]:
    return {
        "name": attempt.remedy.name,
        "verdict": attempt.verdict,
        "paste": attempt.remedy.paste(kept_in) if attempt.advised else None,
        "after": attempt.after and asdict(attempt.after),
        "cost": attempt.cost and asdict(attempt.cost),
    }


def add_chart(report: Report, outcomes: Sequence[Outcome]) -> None:
    axes = new_axes("Success (0 to 1)", "", height=1.5 + 0.32 * len(outcomes))
    names = [outcome.name for outcome in outcomes]
    axes.barh(names, [outcome.success for outcome in outcomes], 0.6, color=RED, label="Attack")
    chances = [outcome.chance for outcome in outcomes]
    axes.plot(chances, names, "D", color=INK, clip_on=False, label="Guessing")
    axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    report.figure("attacks", axes, _CAPTION)


def add_table(report: Report, outcomes: Sequence[Outcome]) -> None:
    rows = [
        [
            f"{one.name}, with {one.setting}",
            share(one.success),
            share(one.chance),
            f"{one.scored:,}",
            f"{one.records:,}",
        ]
        for one in outcomes
    ]
    report.table(["Attack", "Success", "Guessing", "Out of", "Records"], rows)
