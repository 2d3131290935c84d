"""What a chart shows, in words, for a figure whose author gave none."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_MOST_BARS_READ_OUT = 20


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
