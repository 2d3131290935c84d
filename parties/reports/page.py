"""A self-contained page: a question and its answer, then blocks of text and tables."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any, Literal

import jinja2
from markupsafe import Markup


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


class Page:
    """Add blocks in reading order, then call `html`."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._blocks: list[dict[str, Any]] = []
        self._opening: dict[str, object] = {"question": ""}

    def introduce(self, question: str, setup: str | Sequence[str]) -> None:
        """Open the page with these. The finding follows them as the answer."""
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

    def _extend(self, kind: str, entry: object) -> None:
        if not self._blocks or self._blocks[-1]["kind"] != kind:
            self._blocks.append({"kind": kind, "entries": []})
        self._blocks[-1]["entries"].append(entry)

    def fragment(self, package: str, template: str, **values: object) -> None:
        """A block of your own, from a template in `package`."""
        html = templates(package).get_template(template).render(values)
        self._blocks.append({"kind": "html", "html": Markup(html)})

    def html(self, finding: str, command: str | None = None, seed: int | None = None) -> str:
        """With a `command`, the footer says how to repeat it."""
        page = templates(__name__.rpartition(".")[0]).get_template("page.html")
        values = {"title": self._title, "finding": finding, "blocks": self._blocks, "seed": seed}
        return page.render(values | self._opening, command=command, version=version("nearlink"))
