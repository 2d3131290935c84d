"""The answer of a run that only counts, in words."""

from collections.abc import Sequence

from nearlink.core.matching.summary import Comparison, LinkageSummary


def shared_text(comparison: Comparison) -> str:
    assert comparison.shared_range
    low, high = comparison.shared_range
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def count_lines(summary: LinkageSummary, names: Sequence[str]) -> list[str]:
    return [
        f"The files of {' and '.join(names[side] for side in one.sides)} share an estimated "
        f"{shared_text(one)} people."
        for one in summary.comparisons
    ]
