"""A run in memory, drawn as a sequence diagram and told as a table."""

import re

from matplotlib.axes import Axes

from nearlink.protocol.wire.frames import BULK, Kind
from nearlink.scenarios.reports.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, new_axes
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT
from nearlink.scenarios.simulator.messages import opened
from nearlink.scenarios.simulator.network import Event, Network

_MARKS = {
    "fault": ("X", RED, "Fault"),
    "noticed": ("D", ORANGE, "Noticed"),
    "told": ("s", PURPLE, "Was told"),
    "recovery": ("o", GREEN, "Recovery"),
}
_MILESTONES = {
    "encoding": "has checked every confirmation, so the keys are agreed",
    "matching": "has every upload, and starts to match",
    "collected": "holds its link ids",
}
_INCHES_A_STEP, _MOST_INCHES = 0.17, 60
_CUSTODIAN = re.compile(r"((?:\b(?:from|to|for|in|that|crashes)|[,:]) )([a-z])\b(?! message)")


def kind_of(network: Network, event: Event) -> str:
    """The event's type, or "told" for a party that aborts on another's word."""
    failure = network.machines[event.party].failure
    aborts = failure and event.type == "noticed" and event.text.endswith(str(failure))
    return "told" if failure and aborts and failure.by != event.party else event.type


def story(network: Network) -> list[tuple[int, str, str, str]]:
    """Step, party, the type of event and what happened, without the routine messages."""
    return [
        (event.tick, event.party, kind_of(network, event), text)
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


def sequence_diagram(network: Network) -> Axes:
    """A long message's later parts, and the questions for them, are counted and not drawn."""
    first, *others = network.cast.plan.custodians
    lanes = {name: lane for lane, name in enumerate([first, LINKAGE_UNIT, *others])}
    arrows = _arrows(network)
    marked = [event for event in network.events if kind_of(network, event) in _MARKS]
    steps = sorted({event.tick for event in [*marked, *(event for event, _ in arrows)]})
    axes = new_axes("", "Step", height=min(_MOST_INCHES, 2 + _INCHES_A_STEP * len(steps)))
    axes.set(xlim=(-0.3, len(lanes) - 0.7), ylim=(len(steps), -1))
    titles = ["Linkage unit" if name == LINKAGE_UNIT else f"Custodian {name}" for name in lanes]
    axes.set_xticks(list(lanes.values()), titles)
    axes.set_yticks(range(0, len(steps), 5), list(map(str, steps[::5])))
    axes.xaxis.tick_top()
    axes.grid(axis="y", visible=False)
    axes.grid(axis="x", color=GREY)
    axes.spines["bottom"].set_visible(False)
    for event, label in arrows:
        _draw_arrow(axes, label, lanes[event.peer], lanes[event.party], steps.index(event.tick))
    for kind, (marker, colour, label) in _MARKS.items():
        if own := [event for event in marked if kind_of(network, event) == kind]:
            x, y = [lanes[e.party] for e in own], [steps.index(e.tick) for e in own]
            size = 170 if kind == "fault" else 60
            axes.scatter(x, y, size, colour, marker=marker, label=label, zorder=4)
    if marked:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4)
    return axes


def _arrows(network: Network) -> list[tuple[Event, str]]:
    arrivals: dict[object, list[tuple[Event, str]]] = {}
    for at, event in enumerate(network.events):
        if event.type == "received" and (message := event.message):
            label = opened(message, network.cast.plan).label
            if message.kind in (Kind.CLKS, Kind.IDS):
                label += f" {message.index + 1}"
            key = (event.peer, event.party, label) if message.kind in BULK else at
            arrivals.setdefault(key, []).append((event, label))
    return [
        (own[0][0], own[0][1] + f" \u00d7{len(own)}" * (len(own) > 1)) for own in arrivals.values()
    ]


def _draw_arrow(axes: Axes, label: str, start: int, end: int, row: int) -> None:
    bulk = label.startswith(("clks", "ids", "envelopes"))
    colour = RED if label in ("abort", "refusal") else BLUE if bulk else GREY
    # Level, at the step of its arrival. One message arrives in a step, so no two arrows meet.
    arrow = {"arrowstyle": "->", "color": colour, "linewidth": 1.8 if bulk else 0.9, "shrinkB": 5}
    axes.annotate("", (end, row), (start, row), arrowprops=arrow)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    middle = max(start, end) - 0.5
    axes.text(middle, row, label, size=9, zorder=3.5, ha="center", va="center", bbox=backing)
