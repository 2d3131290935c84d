"""One style of figure, in colours that stay distinct with colour blindness (Okabe and Ito)."""

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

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


def new_axes(x_label: str, y_label: str, title: str = "", height: float = 3.9) -> Axes:
    """One chart, narrow enough to read on a phone. Give each label its unit."""
    axes = Figure(figsize=(5.6, height), layout="constrained").add_subplot()
    axes.set(xlabel=x_label, ylabel=y_label, title=title)
    return axes


def log_scale(axes: Axes, axis: str) -> None:
    """A logarithmic "x" or "y" axis, with plain numbers on it."""
    axes.set(**{f"{axis}scale": "log"})
    ticks = axes.xaxis if axis == "x" else axes.yaxis
    ticks.set_major_formatter(lambda value, _: f"{value:,.10g}")
    ticks.set_minor_formatter("")
