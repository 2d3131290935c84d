"""A self-contained report: a question and its answer, then sections, then how to repeat it."""

import base64
import io
import json
import os
import shlex
import sys
from collections.abc import Mapping
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from nearlink.parties.reports.page import Page
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.outputs import replacing
from nearlink.scenarios.reports.figures import describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RESULT_VERSION = 1


class Report(Page):
    """Add blocks in reading order, then call `write`."""

    def __init__(self, out: Path, title: str) -> None:
        super().__init__(title)
        self._out = out

    def figure(self, name: str, axes: "Axes", caption: str, alt: str = "") -> None:
        """Also saved as NAME.png. Figures added one after another sit side by side.

        `alt` gives what the figure shows to a reader who cannot see it. The dark theme swaps
        light for dark, so neither text should speak of darker or lighter marks.
        """
        image = io.BytesIO()
        figure = axes.get_figure(root=True)
        assert figure is not None
        figure.savefig(image, format="png", metadata={"Software": None})
        self._save(f"{name}.png", image.getvalue())
        data = base64.b64encode(image.getvalue()).decode()
        self._extend("figures", {"data": data, "caption": caption, "alt": alt or describe(axes)})

    def _save(self, name: str, content: bytes | str) -> None:
        with replacing(self._out / name) as draft:
            write_whole(draft, content)

    def write(self, finding: str, result: Mapping[str, object], seed: int | None) -> None:
        """Write report.html, which opens with `finding`, and result.json."""
        release = version("nearlink")
        record = {"version": RESULT_VERSION, "nearlink": release, "seed": seed, "finding": finding}
        text = json.dumps(record | dict(result), indent=1, default=lambda array: array.tolist())
        self._save("result.json", text + "\n")
        self._save("report.html", self.html(finding, _command(), seed))


def _command() -> str:
    """A page is handed on, so it names files without their folders, and not its own folder."""
    program, *arguments = sys.argv or [""]
    ours = Path(program).stem == "nearlink" or program.endswith("cli.py")
    words = ["nearlink"] if ours else ["python", Path(program).name]
    for before, argument in pairwise(["", *arguments]):
        flag, equals, value = (
            argument.rpartition("=") if argument[:2] == "--" else ("", "", argument)
        )
        if "--out" in (before, flag):
            value = "OUT"
        elif os.path.exists(value):  # noqa: PTH110 Path.exists raises on a long text.
            value = Path(value).name or value
        words.append(flag + equals + value)
    return shlex.join(words)
