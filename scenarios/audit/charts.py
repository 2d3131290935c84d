"""The chart and the table that reports of attacks share."""

from collections.abc import Sequence

from nearlink.scenarios.audit.lab import Outcome
from nearlink.scenarios.audit.results import share
from nearlink.scenarios.reports.figures import INK, RED, new_axes
from nearlink.scenarios.reports.page import Report

_CAPTION = (
    "A bar that ends well to the right of its diamond is a leak. Each attack has its own measure "
    "of success, so compare a bar with its diamond and not with other bars."
)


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
