"""Measured advice in words."""

from nearlink.scenarios.audit.advice import Advice, Attempt
from nearlink.scenarios.audit.leaks import Leak
from nearlink.scenarios.audit.results import share
from nearlink.scenarios.audit.utility import Cost

_KEEP_APART = (
    "Keep the linkage unit apart from every custodian, in staff and by contract. The audit cannot "
    "measure that."
)


def effect(leak: Leak, attempt: Attempt) -> str:
    before, after = leak.easiest, attempt.after
    if after is None:
        return (
            "Not measured: this attack needs CLKs, and the linkage unit would get none. The audit "
            "has no attack of this kind on what it would get, so some of the leak may remain."
        )
    words = f"The leak falls from {share(before.success)} to {share(after.success)}"
    if after.records != before.records:
        words += f" (in a file of {after.records:,}, not {before.records:,})"
    if attempt.verdict == "stops":
        return f"{words}, too near guessing ({share(after.chance)}) to count as a leak."
    return f"{words}, which is still a leak: guessing gets {share(after.chance)}."


def cost_in_links(attempt: Attempt) -> str:
    if attempt.remedy.name == "release":
        return "It costs no links, since the matching is the same."
    if not (cost := attempt.cost):
        return "Its cost in links is not measured: generated people lack too many of these fields."
    if cost.dropped:
        return (
            f"Its cost in links is not measured: it deletes {' and '.join(cost.dropped)}, which "
            "generated people lack. Link your files both ways, and compare."
        )
    before, after = cost.before, cost.after
    return (
        f"Cost: of {_true_links(cost):,} true links, it misses {after.missed:,} where you now miss "
        f"{before.missed:,}. It makes {after.false:,} wrong where you now make {before.false:,}."
    )


def _true_links(cost: Cost) -> int:
    return cost.before.correct + cost.before.missed


def cost_basis(advice: Advice) -> str:
    costs = (one.cost for tried in advice.attempts.values() for one in tried)
    if not (cost := next(filter(None, costs), None)):
        return ""
    words = (
        f"A link joins two records of one person. Costs in links are for two files of "
        f"{cost.records:,} generated people with typing errors and house moves, of whom "
        f"{_true_links(cost):,} are in both. Larger or untidier files may lose more."
    )
    if cost.left_out:
        words += f" Generated people have no {' or '.join(cost.left_out)}, so costs leave that out."
    return words


def unadvised(leak: Leak, advice: Advice) -> list[str]:
    """What to do where no change is advised, and what was tried in vain."""
    tried, lines = advice.attempts.get(leak.topic, []), []
    if advice.unmeasured:
        lines.append(advice.unmeasured)
    elif not advice.advised(leak.topic):
        lines.append("No change that was tried helped." if tried else "No change is left to try.")
    if leak.topic == "keys":
        lines.append(_KEEP_APART)
    elif not advice.advised(leak.topic):
        lines.append("Go ahead only if those who would learn this may be trusted with it.")
    return lines


def in_vain(leak: Leak, advice: Advice) -> list[str]:
    lines = []
    for one in advice.attempts.get(leak.topic, []):
        if one.verdict == "not-tried":
            lines.append(f"Could not be tried: “{one.remedy.title}”. {one.reason}")
        elif one.after and not one.advised:
            left = share(one.after.success)
            lines.append(f"Did not help enough: “{one.remedy.title}” left {left}.")
    return lines
