"""One style of figure, and what a figure shows in words.

The colours, Okabe and Ito's, stay distinct with colour blindness.
"""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D


BLUE, ORANGE, GREEN, RED, PURPLE, SKY = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
)
INK, GREY = "#1c2430", "#76808c"
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY)
MARKERS = ("o", "s", "^", "D", "v", "P")

_MOST_BARS_READ_OUT = 20


@cache
def load_matplotlib() -> None:
    """It is slow to load, so a caller who has time to spare may do this early."""
    import matplotlib as mpl
    import matplotlib.backends.backend_agg
    import matplotlib.figure
    from cycler import cycler

    mpl.rcParams.update(
        {
            "font.size": 11,
            "text.color": INK,
            "text.parse_math": False,
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.titlesize": 12,
            "axes.titleweight": "bold",
            "axes.titlelocation": "left",
            "axes.edgecolor": GREY,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.grid": True,
            "axes.axisbelow": True,
            "grid.color": "#d5dae0",
            "legend.frameon": False,
            "legend.fontsize": 10,
            "savefig.dpi": 160,
        }
    )


def new_axes(x_label: str, y_label: str, title: str = "", height: float = 3.9) -> "Axes":
    """One chart, narrow enough to read on a phone. Give each label its unit."""
    load_matplotlib()
    from matplotlib.figure import Figure

    axes = Figure(figsize=(5.6, height), layout="constrained").add_subplot()
    axes.set(xlabel=x_label, ylabel=y_label, title=title)
    return axes


def log_scale(axes: "Axes", axis: str) -> None:
    """A logarithmic "x" or "y" axis, with plain numbers on it."""
    axes.set(**{f"{axis}scale": "log"})
    ticks = axes.xaxis if axis == "x" else axes.yaxis
    ticks.set_major_formatter(lambda value, _: f"{value:,.10g}")
    ticks.set_minor_formatter("")


def describe(axes: "Axes") -> str:
    """The title, each axis with its range or categories, and the course of each named series."""
    title = axes.get_title("left") or axes.get_title()
    parts = [f"Chart: {title}" if title else "Chart"]
    for direction, axis in (("Across", axes.xaxis), ("Up", axes.yaxis)):
        if axis.have_units():
            extent = ", ".join(label.get_text() for label in axis.get_ticklabels())
        else:
            extent = " to ".join(map(_number, axis.get_view_interval()))
        parts.append(f"{direction}: " + ", ".join(filter(None, (axis.get_label_text(), extent))))
    courses = {line.get_label(): _course(line) for line in axes.lines}
    parts += [name + courses.get(name, "") for name in axes.get_legend_handles_labels()[1]]
    for container in axes.containers:
        lengths = getattr(container, "datavalues", None)
        if lengths is not None and len(lengths) <= _MOST_BARS_READ_OUT:
            parts.append("Bars, in order: " + ", ".join(map(_number, lengths)))
    return ". ".join(parts) + "."


def _course(line: "Line2D") -> str:
    points = np.asarray(line.get_xydata())
    assert line.axes is not None
    # A rule across the chart has one coordinate in the data's units and one in the frame's.
    if not len(points) or line.get_transform() != line.axes.transData:
        return ""
    first, last = (f"({_number(x)}, {_number(y)})" for x, y in points[[0, -1]])
    return f" is at {first}" if len(points) == 1 else f" goes from {first} to {last}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
