"""A run in memory, drawn as a sequence diagram and told as a table."""

import re

from matplotlib.axes import Axes

from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.reports.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, new_axes
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.network import Event, Network

PARTIES = {"a": "Custodian a", LINKAGE_UNIT: "Linkage unit", "b": "Custodian b"}
_LANES = {"a": 0, LINKAGE_UNIT: 1, "b": 2}
_MARKS = {
    "fault": ("X", RED, "Fault"),
    "noticed": ("D", ORANGE, "Noticed"),
    "told": ("s", PURPLE, "Was told"),
    "recovery": ("o", GREEN, "Recovery"),
}
_MILESTONES = {
    "encoding": "has checked every confirmation, so the keys are agreed",
    "matching": "holds all the CLKs, and matches them",
    "collected": "holds its link ids",
}
_INCHES_A_STEP = 0.2
_CUSTODIAN = re.compile(r"((?:\b(?:from|to|for|in|that|crashes)|[,:]) )([ab])\b(?! message)")


def kind_of(network: Network, event: Event) -> str:
    """The event's type, or "told" for a party that aborts on another's word."""
    failure = network.machines[event.party].failure
    aborts = failure and event.type == "noticed" and event.text.endswith(str(failure))
    return "told" if failure and aborts and failure.by != event.party else event.type


def story(network: Network) -> list[tuple[int, str, str]]:
    """Step, party and what happened, without the routine messages."""
    return [
        (event.tick, event.party, text)
        for event in network.events
        if (text := _words(network, event))
    ]


def _words(network: Network, event: Event) -> str | None:
    if kind_of(network, event) == "told":
        return "is told that the run is aborted, and stops"
    if event.type in _MARKS:
        return in_words(event.text.replace(f": {event.party} found", ": it found"))
    return _MILESTONES.get(event.text)


def in_words(text: str) -> str:
    """A bare "a" would read as the article."""
    return _CUSTODIAN.sub(r"\1custodian \2", text).replace(LINKAGE_UNIT, "the linkage unit")


def sequence_diagram(network: Network, title: str) -> Axes:
    steps = network.events[-1].tick
    axes = new_axes("", "Step", title, height=2 + _INCHES_A_STEP * steps)
    axes.set(xlim=(-0.3, 2.3), ylim=(steps + 1, -1))
    axes.set_xticks(list(_LANES.values()), list(PARTIES.values()))
    axes.xaxis.tick_top()
    axes.grid(axis="y", visible=False)
    axes.grid(axis="x", color=GREY)
    axes.spines["bottom"].set_visible(False)
    for event in network.events:
        if event.type == "received":
            _draw_arrow(axes, event)
    for kind, (marker, colour, label) in _MARKS.items():
        if marked := [event for event in network.events if kind_of(network, event) == kind]:
            lanes, ticks = [_LANES[e.party] for e in marked], [e.tick for e in marked]
            size = 170 if kind == "fault" else 60
            axes.scatter(lanes, ticks, size, colour, marker=marker, label=label, zorder=4)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4)
    return axes


def _draw_arrow(axes: Axes, event: Event) -> None:
    assert event.message
    kind, start, end = event.message.kind, _LANES[event.peer], _LANES[event.party]
    bulk = kind in (Kind.CLKS, Kind.IDS)
    colour = RED if kind in (Kind.ABORT, Kind.REFUSAL) else BLUE if bulk else GREY
    # Level, at the step of its arrival. One message arrives in a step, so no two arrows meet.
    arrow = {"arrowstyle": "->", "color": colour, "linewidth": 1.8 if bulk else 0.9, "shrinkB": 5}
    axes.annotate("", (end, event.tick), (start, event.tick), arrowprops=arrow)
    axes.text(
        (start + end) / 2,
        event.tick,
        f"{kind.label} {event.message.index + 1}" if bulk else kind.label,
        fontsize=9,
        zorder=3.5,
        ha="center",
        va="center",
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
    )
