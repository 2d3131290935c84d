"""A run in memory, drawn as a sequence diagram and told as a table."""

from matplotlib.axes import Axes

from nearlink.protocol.wire.frames import Kind
from nearlink.scenarios.faults.network import Event, Network
from nearlink.scenarios.reports.figures import BLUE, GREEN, GREY, ORANGE, RED, new_axes
from nearlink.scenarios.runner.launcher import LINKAGE_UNIT

_LANES = {"a": 0, LINKAGE_UNIT: 1, "b": 2}
_MARKS = {
    "fault": ("X", RED, "Fault"),
    "noticed": ("D", ORANGE, "Noticed"),
    "recovery": ("o", GREEN, "Recovery"),
}
_MILESTONES = {
    "encoding": "has checked every confirmation, so the keys are agreed",
    "matching": "holds all the CLKs, and matches them",
    "collected": "holds its link ids",
}
_INCHES_A_STEP = 0.15


def story(network: Network) -> list[tuple[int, str, str]]:
    """Step, party and what happened, without the routine messages."""
    return [
        (event.tick, event.party, text)
        for event in network.events
        if (text := event.text if event.type in _MARKS else _MILESTONES.get(event.text))
    ]


def sequence_diagram(network: Network, title: str) -> Axes:
    steps = network.events[-1].tick
    axes = new_axes("", "Step", title, height=2 + _INCHES_A_STEP * steps)
    axes.set(xlim=(-0.45, 2.45), ylim=(steps + 1, -1))
    axes.set_xticks(list(_LANES.values()), ["Custodian a", "Linkage unit", "Custodian b"])
    axes.xaxis.tick_top()
    axes.grid(axis="y", visible=False)
    axes.grid(axis="x", color=GREY)
    axes.spines["bottom"].set_visible(False)
    for event in network.events:
        if event.type == "received":
            _draw_arrow(axes, event)
    for kind, (marker, colour, label) in _MARKS.items():
        if marked := [event for event in network.events if event.type == kind]:
            lanes, ticks = [_LANES[e.party] for e in marked], [e.tick for e in marked]
            size = 170 if kind == "fault" else 60
            axes.scatter(lanes, ticks, size, colour, marker=marker, label=label, zorder=4)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3)
    return axes


def _draw_arrow(axes: Axes, event: Event) -> None:
    assert event.message
    kind, start, end = event.message.kind, _LANES[event.peer], _LANES[event.party]
    bulk = kind in (Kind.CLKS, Kind.IDS)
    colour = RED if kind in (Kind.ABORT, Kind.REFUSAL) else BLUE if bulk else GREY
    arrow = {"arrowstyle": "->", "color": colour, "linewidth": 1.6 if bulk else 0.8}
    axes.annotate("", (end, event.tick), (start, event.sent_at), arrowprops=arrow)
    label = f"{kind.label} {event.message.index + 1}" if bulk else kind.label
    rightwards = end > start
    axes.text(
        end + (0.07 if rightwards else -0.07),
        event.tick,
        label,
        fontsize=9,
        zorder=3.5,
        ha="left" if rightwards else "right",
        va="center",
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.3, "alpha": 0.85},
    )
