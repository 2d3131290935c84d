"""An audit's answer in a few lines, for the top of the report and for the terminal."""

import textwrap
from pathlib import Path

from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.audit.advice import Advice
from nearlink.scenarios.audit.lab import FEWEST_RECORDS
from nearlink.scenarios.audit.leaks import AVOIDABLE, Leak, by_topic, leaks_of
from nearlink.scenarios.audit.remedies import DIFFUSION_IS_BROKEN, SEALED_IS_UNREVIEWED, diffuses
from nearlink.scenarios.audit.report import advice_words, leak_words
from nearlink.scenarios.audit.results import Audit
from nearlink.scenarios.audit.running import chosen_attacks
from nearlink.scenarios.reports.terms import CLK_IN_A_SENTENCE

_WIDTH = 80
_BUT_BROKEN = "But a published attack breaks its kind, so the data stays identifiable."
_PARTIES = {
    "clk": f"A custodian holds a file of people. {CLK_IN_A_SENTENCE} "
    "The linkage unit is the third party that matches the records.",
    "sealed": "A custodian holds a file of people. The linkage unit is the third party that "
    "matches the records. It sees how well anonymous pairs agree, and the row numbers of the "
    "likely matches. A custodian learns the size of the other file, and its own link ids.",
}


def verdict(audit: Audit) -> str:
    topics = [leak.topic for leak in leaks_of(audit) if leak.topic not in AVOIDABLE]
    if "names" in topics or "values" in topics:
        return "Treat what the linkage unit gets as identifiable data."
    if audit.cautions:
        return "Do not rely on this audit until its caution is resolved."
    if "names" not in by_topic(audit):
        if audit.usable is not None and audit.usable < FEWEST_RECORDS:
            return "There are too few records to try naming anyone, so this audit shows little."
        return "No attack that names people without the key was tried, so this audit shows little."
    if topics:
        return "These attacks named too few people to count as a leak, but other things leak."
    return (
        f"Not broken by the attacks that were tried, on {who_was_attacked(audit)}, so long as the "
        "linkage unit never gets the key. That is no proof of privacy."
    )


def who_was_attacked(audit: Audit) -> str:
    if audit.usable is None:
        return f"{audit.records:,} generated people"
    if audit.usable <= audit.records:
        return f"the {audit.usable:,} usable people in your file"
    return f"one sample of {audit.records:,} of the {audit.usable:,} usable people in your file"


def gaps(audit: Audit) -> list[str]:
    """A sentence on the attacks that apply and were not run, if there are any."""
    names = [name for name in not_tried(audit) if audit.protocol in attack_named(name).protocols]
    return [f"Not tried: {', '.join(names)}."] * bool(names)


def standing_cautions(audit: Audit) -> list[str]:
    """What holds of this linkage whatever the attacks found."""
    cautions = [DIFFUSION_IS_BROKEN] * (audit.protocol == "clk" and diffuses(audit.schema))
    cautions += [SEALED_IS_UNREVIEWED] * (audit.protocol == "sealed")
    if (
        audit.protocol == "clk"
        and audit.schema_known
        and (beside := " and ".join(audit.schema.beside_clk))
    ):
        cautions.append(
            f"The linkage unit can see which records have equal or nearly equal values of the "
            f"{beside} field. No attack here uses that, and no change to the CLKs hides it."
        )
    return cautions


def not_tried(audit: Audit) -> dict[str, str]:
    """Each attack that was left out, with the reason."""
    reasons, ran = dict(audit.not_tried), {one.name for one in audit.outcomes}
    for attack in chosen_attacks(None, audit.protocol):
        aim = attack.only_for
        if attack.name in ran or attack.name in reasons:
            continue
        if aim and not audit.schema_known:
            reasons[attack.name] = f"It needs to know the schema, and is for {aim.words}."
        elif not aim or aim.suits(audit.schema):
            reasons[attack.name] = "It was not asked for."
    for name in reasons:
        if audit.protocol == "sealed" and "sealed" not in attack_named(name).protocols:
            reasons[name] = "It needs CLKs, and the linkage unit gets none."
    return reasons


def answer(audit: Audit, advice: Advice) -> str:
    parts = [verdict(audit)]
    worst = next((leak for leak in leaks_of(audit) if leak.topic not in AVOIDABLE), None)
    if worst:
        needs = leak_words.needs(worst.easiest)
        parts += [leak_words.learnt(worst.easiest), f"What it needs: {needs}"]
        if advised := advice.advised(worst.topic):
            title, effect = advised[0].remedy.title, advice_words.effect(worst, advised[0])
            parts += [f"What to do: {title}, as described below.", effect]
            parts += [_BUT_BROKEN] * advised[0].remedy.is_broken
        else:
            parts += advice_words.unadvised(worst, advice)[-1:]
    elif naming := by_topic(audit).get("names"):
        parts.append(leak_words.learnt(max(naming, key=lambda one: one.success)))
    if not worst or worst.topic != "names":
        parts += gaps(audit)
    if audit.protocol == "clk" and diffuses(audit.schema):
        parts.append("A published attack breaks this kind of scrambling: see the caution below.")
    return " ".join(parts)


def terminal_lines(audit: Audit, advice: Advice, folder: Path) -> list[str]:
    """Each leak with the best change for it. The report has the others."""
    lines = [_wrapped(_PARTIES[audit.protocol]), "", _wrapped(verdict(audit))]
    lines += [_wrapped(f"Caution: {caution}") for caution in standing_cautions(audit)]
    lines += map(_wrapped, gaps(audit))
    shown: set[str] = set()
    for number, leak in enumerate(leaks_of(audit), 1):
        lines += ["", f"{number}. {leak_words.title(leak.topic)}"]
        lines.append(_wrapped(leak_words.learnt(leak.easiest), "   "))
        lines.append(_wrapped(leak_words.needs(leak.easiest), "   Needs: "))
        lines += _what_to_do(leak, advice, folder, shown)
    if advice.unmeasured and leaks_of(audit):
        lines += ["", _wrapped(advice.unmeasured)]
    return lines


def _what_to_do(leak: Leak, advice: Advice, folder: Path, shown: set[str]) -> list[str]:
    if not (advised := advice.advised(leak.topic)):
        words = advice_words.unadvised(leak, advice)[bool(advice.unmeasured) :]
        return [_wrapped(" ".join(words), "   Do:    ")]
    best = advised[0]
    words = [f"{best.remedy.title}.", advice_words.effect(leak, best)]
    if best.remedy.name in shown:
        return [_wrapped(" ".join(words), "   Do:    ")]
    shown.add(best.remedy.name)
    words += filter(None, [advice_words.cost_in_links(best), best.remedy.caveat])
    return [_wrapped(" ".join(words), "   Do:    "), f"   Paste: {best.remedy.paste(folder)}"]


def _wrapped(text: str, label: str = "") -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_on_hyphens=False,
    )
