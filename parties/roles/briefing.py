"""A plan in plain words, for the people who must approve it."""

import textwrap
from collections.abc import Sequence
from contextlib import suppress

from nearlink.core.errors import InputError
from nearlink.parties.project.settings import described, differences
from nearlink.protocol.plan import Plan
from nearlink.protocol.protocols import CLK

_EXAMPLE_SIZES = (1000, 10_000, 100_000)


def describe_plan(plan: Plan) -> str:
    threshold = plan.scoring.threshold
    released = {"all": "every row", "matched": "matched rows only", "count": "nobody, only a count"}
    return "\n".join(
        [
            f"Custodians:   {', '.join(plan.custodians)}",
            f"Linkage unit: {plan.linkage_unit.name}",
            f"Protocol:     {plan.protocol}",
            f"Fields:       {', '.join(field.name for field in plan.schema.fields)}",
            f"Threshold:    {'estimated from the scores' if threshold is None else threshold}",
            f"Link ids for: {released[plan.release]}",
            f"Earlier keys: {f'kept from run {plan.previous.run_id}' if plan.previous else 'none'}",
            f"Size limit:   {plan.max_records:,} records a custodian",
        ]
    )


def describe_changes(plan: Plan, earlier: Plan) -> str:
    now, before = (
        described(one.schema, one.protocol, one.scoring)
        | {"the release": one.release, "the list of custodians": ", ".join(one.custodians)}
        for one in (plan, earlier)
    )
    return "\n".join(differences(now, before)) or "The settings are those of the earlier run."


def describe_part(plan: Plan, custodian: str, records: int) -> str:
    """What this custodian sends, and what it gets back."""
    unit = plan.linkage_unit.name
    others = ", ".join(name for name in plan.custodians if name != custodian)
    returned = {
        "all": "a random link id for every row. It does not show which rows matched.",
        "matched": "a random link id for each matched row. Every custodian so learns which of its\n"
        "  people are in another data set.",
        "count": f"nothing. {unit} learns about how many people each two files share.",
    }
    return (
        f"{describe_plan(plan)}\n"
        f"You are {custodian}.\n"
        f"You send {unit} {plan.terms.custodian_sends(plan.schema, records, plan.chunk_bytes)}\n"
        f"{_about_people(plan)}"
        f"  The keys are agreed with {others}, and {unit} does not learn them unless a custodian\n"
        "  hands them over.\n"
        f"You get back {returned[plan.release]}{describe_exposure(plan)}"
    )


def describe_exposure(plan: Plan) -> str:
    """What a plan for CLKs gives away, on lines of its own. A sealed plan has no such lines."""
    if plan.protocol != CLK:
        unused = "\nThe schema's defences change CLKs alone, so this plan does not use them."
        return unused * bool(plan.schema.hardening)
    unit = plan.linkage_unit.name
    risk = (
        "Published attacks break most defences, and `nearlink audit` tests this plan's."
        if plan.schema.hardening
        else "Our own attacks name nearly everyone who is on such a list."
    )
    warning = (
        f"WARNING: this plan sends CLKs. With no key, and a list of people such as an electoral "
        f"roll, {unit} may put names to them, and tell where people live. {risk} Agree only if "
        f"you would trust {unit} with the names. Otherwise ask for a sealed plan."
    )
    return "\n" + textwrap.fill(warning, 96, subsequent_indent="  ", break_on_hyphens=False)


def _about_people(plan: Plan) -> str:
    words = ""
    if plan.knows_people:
        words = "  Each row has its person's random pseudonym, which shows how many a person has.\n"
    if plan.previous:
        words += (
            "  The pseudonyms last, so it sees who is new, back, changed or withdrawn.\n"
            "  A custodian whose person gets another link id learns that they matched.\n"
        )
    return words


def describe_cost(plan: Plan, records: Sequence[int]) -> str:
    """For the files' expected sizes, or else for the two largest examples that could be run."""
    if records:
        return _cost_line(plan, records)
    lines = []
    for size in _EXAMPLE_SIZES:
        with suppress(InputError):
            lines.append(_cost_line(plan, [size]))
    return "\n".join(lines[-2:]) or _cost_line(plan, [plan.max_records])


def _cost_line(plan: Plan, sizes: Sequence[int]) -> str:
    count = len(plan.custodians)
    if len(sizes) not in (1, count):
        raise InputError(f"Give --records once for all the files, or once for each of the {count}.")
    if max(sizes) > plan.max_records:
        raise InputError(f"--records is past the limit of {plan.max_records:,} a custodian.")
    cost = plan.terms.cost(plan.schema, list(sizes) * (count // len(sizes)))
    return f"Files of {' and '.join(f'{size:,}' for size in sizes)} records: {cost}"
