"""A plan in plain words, for the people who must approve it."""

from nearlink.protocol.plan import Plan


def describe_plan(plan: Plan) -> str:
    threshold = plan.scoring.threshold
    released = "every row" if plan.release == "all" else "matched rows only"
    return "\n".join(
        [
            f"Custodians:   {', '.join(plan.custodians)}",
            f"Linkage unit: {plan.linkage_unit.name}",
            f"Fields:       {', '.join(field.name for field in plan.schema.fields)}",
            f"Threshold:    {'estimated from the scores' if threshold is None else threshold}",
            f"Link ids for: {released}",
            f"Size limit:   {plan.max_records:,} records a custodian",
        ]
    )


def describe_part(plan: Plan, custodian: str, records: int) -> str:
    """What this custodian sends, and what it gets back."""
    unit = plan.linkage_unit.name
    others = ", ".join(name for name in plan.custodians if name != custodian)
    returned = {
        "all": "a random link id for every row. It does not show which rows matched.",
        "matched": "a random link id for each matched row. Every custodian so learns which of its\n"
        "  people are in another data set.",
    }
    return (
        f"{describe_plan(plan)}\n"
        f"You are {custodian}.\n"
        f"You send {unit} {records:,} CLKs of {plan.schema.output_length:,} bits, in shuffled "
        "order, with no ids and no plain values.\n"
        f"  It sees how alike they are. The keys are agreed with {others}, and {unit} does not\n"
        "  learn them unless a custodian hands them over. CLKs are still personal data.\n"
        f"You get back {returned[plan.release]}"
    )
