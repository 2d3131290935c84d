"""A self-contained report: a finding, then sections, then how to repeat it."""

import base64
import io
import json
import shlex
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from nearlink.parties.storage.files import write_whole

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

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def bullets(self, items: Sequence[str]) -> None:
        self._blocks.append({"kind": "bullets", "entries": items})

    def table(self, headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """A column whose cells all start with a digit or a sign is aligned right."""
        numeric = [
            all(str(row[column])[:1] in "0123456789+-\u2212\u2013<" for row in rows)
            for column in range(len(headers))
        ]
        self._blocks.append({"kind": "table", "headers": headers, "rows": rows, "right": numeric})

    def figure(self, name: str, axes: "Axes", caption: str) -> None:
        """Also saved as NAME.png. Figures added one after another sit side by side."""
        image = io.BytesIO()
        figure = axes.get_figure(root=True)
        assert figure is not None
        figure.savefig(image, format="png", metadata={"Software": None})
        write_whole(self._out / f"{name}.png", image.getvalue())
        if not self._blocks or self._blocks[-1]["kind"] != "figures":
            self._blocks.append({"kind": "figures", "entries": []})
        data = base64.b64encode(image.getvalue()).decode()
        self._blocks[-1]["entries"].append({"data": data, "caption": caption})

    def fragment(self, package: str, template: str, **values: object) -> None:
        """A block of your own, from a template in `package`."""
        html = templates(package).get_template(template).render(values)
        self._blocks.append({"kind": "html", "html": Markup(html)})

    def write(self, finding: str, result: Mapping[str, object], seed: int | None) -> None:
        """Write report.html, which opens with `finding`, and result.json."""
        release = version("nearlink")
        record = {"version": RESULT_VERSION, "nearlink": release, "seed": seed, "finding": finding}
        text = json.dumps(record | dict(result), indent=1, default=lambda array: array.tolist())
        write_whole(self._out / "result.json", text + "\n")
        page = templates(__name__.rpartition(".")[0]).get_template("page.html")
        values = {"title": self._title, "finding": finding, "blocks": self._blocks, "seed": seed}
        write_whole(
            self._out / "report.html", page.render(values, command=_command(), version=release)
        )


def _command() -> str:
    program, *arguments = sys.argv or [""]
    if Path(program).stem == "nearlink" or program.endswith("cli.py"):
        return shlex.join(["nearlink", *arguments])
    return shlex.join(["python", Path(program).name, *arguments])
