"""A self-contained report: a question and its answer, then sections, then how to repeat it."""

import base64
import io
import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import jinja2
from markupsafe import Markup

from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.outputs import replacing
from nearlink.scenarios.reports.alt_text import describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RESULT_VERSION = 1


@cache
def templates(package: str) -> jinja2.Environment:
    """The .html, .css and .js files of a package. Every value put into one is escaped."""
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


class Report:
    """Add blocks in reading order, then call `write`."""

    def __init__(self, out: Path, title: str) -> None:
        self._out, self._title = out, title
        self._blocks: list[dict[str, Any]] = []
        self._opening: dict[str, object] = {"question": ""}

    def introduce(self, question: str, setup: str | Sequence[str]) -> None:
        """Open the page with these. The finding given to `write` follows them as the answer."""
        self._opening = {"question": question, "setup": setup}

    def heading(self, text: str, level: Literal[2, 3] = 2) -> None:
        self._blocks.append({"kind": "heading", "text": text, "level": level})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def caution(self, text: str) -> None:
        self._blocks.append({"kind": "caution", "text": text})

    def bullets(self, items: Sequence[str]) -> None:
        self._blocks.append({"kind": "bullets", "entries": items})

    def define(self, term: str, meaning: str) -> None:
        """Terms defined one after another share a box."""
        self._extend("terms", (term, meaning))

    def paste(self, text: str, label: str = "") -> None:
        """A command or lines of a file, which one click selects."""
        self._blocks.append({"kind": "paste", "text": text, "label": label})

    def table(
        self, headers: Sequence[str], rows: Sequence[Sequence[object]], caption: str = ""
    ) -> None:
        """A column whose cells all start with a digit or a sign is aligned right."""
        numeric = [
            all(str(row[column])[:1] in "0123456789+-\u2212\u2013<" for row in rows)
            for column in range(len(headers))
        ]
        table = {"headers": headers, "rows": rows, "right": numeric, "caption": caption}
        self._blocks.append({"kind": "table"} | table)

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

    def _extend(self, kind: str, entry: object) -> None:
        if not self._blocks or self._blocks[-1]["kind"] != kind:
            self._blocks.append({"kind": kind, "entries": []})
        self._blocks[-1]["entries"].append(entry)

    def fragment(self, package: str, template: str, **values: object) -> None:
        """A block of your own, from a template in `package`."""
        html = templates(package).get_template(template).render(values)
        self._blocks.append({"kind": "html", "html": Markup(html)})

    def write(self, finding: str, result: Mapping[str, object], seed: int | None) -> None:
        """Write report.html, which opens with `finding`, and result.json."""
        release = version("nearlink")
        record = {"version": RESULT_VERSION, "nearlink": release, "seed": seed, "finding": finding}
        text = json.dumps(record | dict(result), indent=1, default=lambda array: array.tolist())
        self._save("result.json", text + "\n")
        page = templates(__name__.rpartition(".")[0]).get_template("page.html")
        values = {"title": self._title, "finding": finding, "blocks": self._blocks, "seed": seed}
        html = page.render(values | self._opening, command=_command(), version=release)
        self._save("report.html", html)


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
