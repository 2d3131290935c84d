"""Advice by measurement: make each change, attack again, and link again."""

from dataclasses import dataclass, field, replace
from functools import cache

from nearlink.core.base.progress import Progress, silent
from nearlink.core.errors import InputError
from nearlink.core.matching.scoring import Scoring
from nearlink.protocol.sealed.terms import check as check_sealed
from nearlink.scenarios.attacks.base import Attack
from nearlink.scenarios.audit.lab import Lab, Outcome
from nearlink.scenarios.audit.leaks import Leak, by_topic, leaks_of, topic_of
from nearlink.scenarios.audit.remedies import Remedy, default_release, remedies_for
from nearlink.scenarios.audit.results import Audit, beats_guessing
from nearlink.scenarios.audit.running import chosen_attacks, run_audit, suits
from nearlink.scenarios.audit.utility import Cost, LinkCosts

CROSS_CHECKED = 400
"""The most records for a leak's other attacks, some of which take minutes to fail."""
_LEAST_PART, _STANDARD_ERRORS = 0.25, 2
_ALL_BUT_ENDED = 0.1


@dataclass(frozen=True)
class Attempt:
    """One remedy against one leak."""

    remedy: Remedy
    verdict: str
    """One of stops, reduces, no-attack (none applies any more), no-help and not-tried."""
    after: Outcome | None = None
    cost: Cost | None = None
    reason: str = ""
    """Why it was not tried."""

    @property
    def advised(self) -> bool:
        return self.verdict in ("stops", "reduces", "no-attack")


@dataclass(frozen=True)
class Advice:
    attempts: dict[str, list[Attempt]] = field(default_factory=dict)
    """By the leak's topic, the best first."""
    unmeasured: str = ""
    """Why there are none."""

    def advised(self, topic: str) -> list[Attempt]:
        return [attempt for attempt in self.attempts.get(topic, ()) if attempt.advised]

    @property
    def remedies(self) -> list[Remedy]:
        """Those advised against any leak."""
        advised = (one.remedy for topic in self.attempts for one in self.advised(topic))
        return list({remedy.name: remedy for remedy in advised}.values())


NOT_ASKED = Advice(unmeasured="No change was tried. Audit again without --no-advice.")
_MADE_ELSEWHERE = Advice(
    unmeasured="No change can be measured, because these CLKs were made elsewhere and the audit "
    "cannot make them again. Change the other tool's settings and audit its new CLKs, or leave "
    "out --clks to get measured advice on nearlink's own."
)


def advise(lab: Lab, audit: Audit, progress: Progress = silent) -> Advice:
    if not lab.makes_clks:
        return _MADE_ELSEWHERE
    leaks, cost_of = leaks_of(audit), cache(LinkCosts(lab, audit.records).of)
    attempts: dict[str, list[Attempt]] = {leak.topic: [] for leak in leaks}
    work = [
        (leak, remedy)
        for leak in leaks
        for remedy in ([default_release(audit)] if _of_release(leak) else remedies_for(audit))
        if leak.topic in remedy.topics or not remedy.topics
    ]
    for done, (leak, remedy) in enumerate(work):
        progress("Trying changes", done, len(work))
        attempt = _attempt(lab, audit, leak, remedy)
        if attempt.advised and not _of_release(leak):
            attempt = replace(attempt, cost=cost_of(remedy.schema, remedy.protocol))
        attempts[leak.topic].append(attempt)
    progress("Trying changes", len(work), len(work))
    return Advice({leak.topic: ranked(leak, attempts[leak.topic]) for leak in leaks})


def _of_release(leak: Leak) -> bool:
    return leak.topic == "membership"


def helps(before: Outcome, after: Outcome) -> bool:
    """It takes a quarter off the lead over guessing, and more than luck explains."""
    variance = sum(one.success * (1 - one.success) / max(1, one.scored) for one in (before, after))
    least = max(_LEAST_PART * (before.success - before.chance), _STANDARD_ERRORS * variance**0.5)
    return bool(before.success - after.success > least)


def ranked(leak: Leak, attempts: list[Attempt]) -> list[Attempt]:
    """By what is left of the leak. Of those that all but end it, one with a break comes last."""
    lead = leak.easiest.success - leak.easiest.chance

    def rank(attempt: Attempt) -> tuple[object, ...]:
        after, cost = attempt.after, attempt.cost
        left = after.success - after.chance if after and attempt.verdict != "stops" else 0
        return (
            not attempt.advised,
            max(left, _ALL_BUT_ENDED * lead),
            attempt.remedy.is_broken,
            (left, after is None, cost.after.errors if cost else 0),
        )

    return sorted(attempts, key=rank)


def _attempt(lab: Lab, audit: Audit, leak: Leak, remedy: Remedy) -> Attempt:
    if _of_release(leak):
        outcomes = [one for one in by_topic(audit)[leak.topic] if one in audit.attacks]
    else:
        changed = replace(lab, schema=remedy.schema, protocol=remedy.protocol)
        try:
            outcomes = _attacked_again(lab, changed, audit, leak)
        except InputError as reason:
            return Attempt(remedy, "not-tried", reason=str(reason))
    if not outcomes:
        return Attempt(remedy, "no-attack")
    after = max(outcomes, key=lambda one: (beats_guessing(one), one.success))
    if not helps(leak.easiest, after):
        return Attempt(remedy, "no-help", after)
    return Attempt(remedy, "reduces" if beats_guessing(after) else "stops", after)


def _applies(attack: Attack, lab: Lab) -> bool:
    return lab.protocol in attack.protocols and suits(attack, lab)


def _attacked_again(lab: Lab, changed: Lab, audit: Audit, leak: Leak) -> list[Outcome]:
    """The attack that found the leak, or its counterparts under another protocol.

    If that is hindered, the leak's other attacks follow, with any that the change lets in.
    """
    found_by, tried = leak.best_informed, {one.name for one in audit.outcomes}
    if changed.protocol == "sealed":
        check_sealed(changed.schema, Scoring(), 0)
    names = [
        attack.name
        for attack in chosen_attacks(None, changed.protocol)
        if topic_of(attack.name) == leak.topic and _applies(attack, changed)
        if attack.name in tried or not _applies(attack, lab) or changed.protocol != lab.protocol
    ]
    if not names:
        return []
    first = [found_by.name] if found_by.name in names else names
    variants = found_by in audit.variants or found_by.name not in names
    again = run_audit(changed, audit.records, only=first, variants=variants)
    if not again.outcomes:
        raise InputError(" ".join(dict.fromkeys(again.not_tried.values())))
    others = [name for name in names if name not in first]
    if not others or not all(helps(leak.easiest, one) for one in again.outcomes):
        return again.outcomes
    check = run_audit(changed, min(audit.records, CROSS_CHECKED), only=others, variants=False)
    return again.outcomes + list(filter(beats_guessing, check.outcomes))
