"""What `encode`, `match` and `link` return."""

from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints
from nearlink.core.linkage.summary import LinkageSummary
from nearlink.core.schema.model import Schema
from nearlink.parties.offline.clk_file import Clks
from nearlink.parties.storage.files import write_whole
from nearlink.scenarios.library.arguments import File
from nearlink.scenarios.reports.notebook import notebook_html
from nearlink.scenarios.runner.launcher import RunResult
from nearlink.scenarios.runner.summary import cautions, finding


@dataclass(frozen=True, eq=False, repr=False)
class EncodedTable(Clks):
    """CLKs that remember their records' ids, which are never written to a CLK file."""

    ids: list[str] | None = None

    def _describe(self) -> str:
        fields = f" from {', '.join(f.name for f in self.schema.fields)}" if self.schema else ""
        bits = self.schema.output_length if self.schema else 8 * self.filters.shape[1]
        return f"{len(self):,} CLKs of {bits:,} bits{fields}"

    def __repr__(self) -> str:
        return f"<Clks: {self._describe()}>"

    def _repr_html_(self) -> str:
        return notebook_html([f"{self._describe()}."])


@dataclass(frozen=True, eq=False, repr=False)
class _Linked:
    pairs: pl.DataFrame
    summary: LinkageSummary
    schema: Schema | None

    def __len__(self) -> int:
        return len(self.pairs)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {finding(self.summary)}>"

    def _repr_html_(self) -> str:
        warnings = cautions(self.summary, self.schema) if self.schema else []
        return notebook_html([finding(self.summary), *warnings], self.pairs)


@dataclass(frozen=True, eq=False, repr=False)
class Matches(_Linked):
    """`pairs` has a_row, b_row, ... and score, then a_id, b_id, ... if the ids are known."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Ints:
        """The row numbers, with -1 where a table has no record of the person."""
        return np.array(self.pairs.select("^._row$").fill_null(-1).to_numpy(), dtype)


@dataclass(frozen=True, repr=False)
class Page:
    """A report as one HTML page, which loads nothing."""

    html: str

    def save(self, path: File) -> None:
        write_whole(Path(path), self.html)

    def __repr__(self) -> str:
        return "<Page: a notebook shows it, and save(path) writes it>"

    def _repr_html_(self) -> str:
        # In a frame, so that the page's styles leave the notebook alone.
        style = "width: 100%; height: 44em; border: 0"
        return (
            f'<iframe sandbox title="Report" style="{style}" srcdoc="{escape(self.html)}"></iframe>'
        )


@dataclass(frozen=True, eq=False, repr=False)
class Links(_Linked):
    """`pairs` has a_id, b_id, ..., as text, with null where a table lacks the person."""

    schema: Schema
    _run: RunResult = field(kw_only=True)
    _seed: int | None = field(kw_only=True)

    @cached_property
    def report(self) -> Page:
        from nearlink.scenarios.runner.report import write_link_report

        with TemporaryDirectory(prefix="nearlink-") as folder:
            write_link_report(Path(folder), self._run, self.schema, self._seed)
            return Page(Path(folder, "report.html").read_text("utf-8"))
