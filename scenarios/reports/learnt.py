"""What the model of pairs learnt, as a section of a report."""

from nearlink.core.model.assessment import Learnt
from nearlink.core.model.comparisons import LEVEL_NAMES
from nearlink.scenarios.reports.page import Report


def add_learnt(report: Report, learnt: Learnt, of_files: str = "", *, sealed: bool = False) -> None:
    report.heading(f"What the model learnt{of_files and f' of files {of_files}'}")
    report.table(
        ["Class of pair", "Pairs"],
        [[name.capitalize(), f"{count:,.0f}"] for name, count in learnt.classes.items()],
        "How many of the pairs that were compared it took for each class. All the rest are "
        "unrelated people. Some pairs of one person are too doubtful to link."
        + " The counts of relatives and namesakes include the custodians' decoys."
        * sealed,
    )
    levels = [name for name in LEVEL_NAMES if any(name in own for own in learnt.weights.values())]
    report.table(
        ["Field", *map(str.capitalize, levels)],
        [
            [field, *(f"{own[level]:+.1f}" if level in own else "\u2013" for level in levels)]
            for field, own in learnt.weights.items()
        ],
        "Each field's weight, taken alone, at each level of agreement. Above 0 speaks for one "
        "person, and each 2.3 is a factor of ten. Parts of an address are not simply added up.",
    )
    report.define(
        "Weight",
        "The natural logarithm of how much likelier a level is for one person than for two.",
    )
    if not learnt.converged:
        report.text("The fit had not settled when it was stopped, so these are rough.")
