"""What `encode`, `match` and `link` return."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from nearlink.api.arguments import File, Table, with_ids
from nearlink.api.explanation import Explanation, explain_pair
from nearlink.api.graphs import links_graph
from nearlink.api.wording import python_errors
from nearlink.core.base.arrays import Ints
from nearlink.core.errors import InputError
from nearlink.core.matching.summary import LinkageSummary
from nearlink.core.schema.model import Schema
from nearlink.parties.offline.clk_file import Clks
from nearlink.parties.project.hand_over import hand_over
from nearlink.parties.project.issued_keys import link_keys
from nearlink.parties.project.memory import MEMORY_FILE, memory_bytes
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.outputs import PAGE, check_output, replacing
from nearlink.parties.storage.scratch import scratch_folder
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.scenarios.reports.notebook import notebook_html
from nearlink.scenarios.runner.counting import Count
from nearlink.scenarios.runner.launcher import RunResult
from nearlink.scenarios.runner.linking import OUTPUTS, Outcome
from nearlink.scenarios.runner.one_file import OneFile
from nearlink.scenarios.runner.previous import Previous, keys_folder, read_previous
from nearlink.scenarios.runner.summary import cautions, finding

if TYPE_CHECKING:
    import networkx as nx

_PEOPLE = dict.fromkeys(["file", "id", "person", "grade"], pl.String) | {"score": pl.Float64}


@dataclass(frozen=True, eq=False, repr=False)
class EncodedTable(Clks):
    """CLKs that remember their records' ids, which are never written to a CLK file."""

    ids: list[str] | list[int] | None = None

    def _describe(self) -> str:
        fields = f" from {', '.join(f.name for f in self.schema.fields)}" if self.schema else ""
        bits = self.schema.output_length if self.schema else 8 * self.filters.shape[1]
        return f"{len(self):,} CLKs of {bits:,} bits{fields}"

    def __repr__(self) -> str:
        return f"<Clks: {self._describe()}>"

    def _repr_html_(self) -> str:
        return notebook_html([f"{self._describe()}."])


@dataclass(frozen=True, eq=False, repr=False)
class Matches:
    pairs: pl.DataFrame
    """a_row, b_row, ... and score, then a_id, b_id, ... if the ids are known."""
    summary: LinkageSummary
    schema: Schema | None

    @property
    def graph(self) -> "nx.Graph[tuple[str, str]]":
        return links_graph(self.pairs)

    def __len__(self) -> int:
        return len(self.pairs)

    def __repr__(self) -> str:
        return f"<Matches: {_first_sentence(finding(self.summary))}>"

    def _repr_html_(self) -> str:
        warnings = cautions(self.summary, self.schema) if self.schema else []
        return notebook_html([finding(self.summary), *warnings], self.pairs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Ints:
        """The row numbers, with -1 where a table has no record of the person."""
        return np.array(self.pairs.select("^._row$").fill_null(-1).to_numpy(), dtype)


@dataclass(frozen=True, repr=False)
class Page:
    """A report as one HTML page, which loads nothing."""

    html: str

    def save(self, path: File) -> None:
        check_output(Path(path), [], PAGE)
        with replacing(Path(path)) as draft:
            write_whole(draft, self.html)

    def __repr__(self) -> str:
        return "<Page: a notebook shows it, and save(path) writes it>"

    def _repr_html_(self) -> str:
        # In a frame, so that the page's styles leave the notebook alone.
        style = "width: 100%; height: 44em; border: 0"
        return (
            f'<iframe sandbox title="Report" style="{style}" srcdoc="{escape(self.html)}"></iframe>'
        )


class Links:
    """What `nearlink link` writes, as tables. One that the run does not have is None."""

    def __init__(
        self, outcome: Outcome, previous: Previous | None = None, integers: Sequence[bool] = ()
    ) -> None:
        """`integers` says which tables' ids are the integers of a pandas index."""
        self._outcome, self._previous, run, keys = outcome, previous, outcome.run, outcome.keys
        self._saved: list[Path] = []
        ids = run.ids if isinstance(run, RunResult) else {"a_id": []}
        pairs = pl.DataFrame(ids, dict.fromkeys(ids, pl.String))
        self.pairs = pairs.with_columns(pl.all().replace("", None)).cast(
            {name: pl.Int64 for name, integer in zip(ids, integers, strict=False) if integer}
        )
        """a_id, b_id, ..., with null where a table lacks the person."""
        self.people = keys.people if keys else pl.DataFrame(schema=_PEOPLE)
        """A count has no rows here, or in `pairs`."""
        if integers and all(integers):
            self.people = self.people.cast({"id": pl.Int64})
        self.repeats = keys.repeats if keys else None
        self.changes = keys.changes if keys else None
        self.review = outcome.review
        self.groups = outcome.groups
        self.summary = None if isinstance(run, OneFile) else run.summary
        self.schema = outcome.schema

    @property
    def graph(self) -> "nx.Graph[tuple[str, str]]":
        return links_graph(self.pairs)

    @cached_property
    def report(self) -> Page:
        with scratch_folder() as folder:
            self._outcome.write_report(folder)
            return Page((folder / "report.html").read_text("utf-8"))

    def save(self, folder: File) -> None:
        """Write the files of `nearlink link`, but for the transcripts."""
        out, counting = Path(folder), self._outcome.keys is None
        with keys_folder(
            out, OUTPUTS, previous=self._previous, own=self._digest, counting=counting
        ) as draft:
            self._outcome.write(draft)
        self._saved.append(out.absolute() / MEMORY_FILE)

    def explain(self, a_id: str | int, b_id: str | int, files: str = "ab") -> Explanation:
        """The evidence of a link or a near miss. `files` has the letters of the two ids' tables."""
        keys = self._outcome.keys
        letters = "aa" if isinstance(self._outcome.run, OneFile) else files
        if len(letters) != 2:
            raise InputError('`files` is two letters, such as "ac".')
        ends = zip(letters, (str(a_id), str(b_id)), strict=True)
        return explain_pair(keys.judged if keys else None, *ends)

    @python_errors()
    def hand_over(
        self,
        table: Table,
        *,
        file: str | None = None,
        keep: Sequence[str] = (),
        drop: Sequence[str] = (),
        options: ReadOptions = DEFAULT_OPTIONS,
    ) -> pl.DataFrame:
        """The table's rows with their keys and grades, as `nearlink hand-over` writes them."""
        files = link_keys(self.people.cast({"id": pl.String}), self._outcome.memory, file)
        (source,), _ = with_ids([table], [options])
        named = ([one] if isinstance(one, str) else one for one in (keep, drop))
        return hand_over(source, files, options, *named).table

    @cached_property
    def _digest(self) -> str:
        memory = self._outcome.memory
        return hashlib.sha256(memory_bytes(memory)).hexdigest() if memory else ""

    def __len__(self) -> int:
        return len(self.pairs)

    def __repr__(self) -> str:
        return f"<Links: {_first_sentence(self._lines()[0])}>"

    def _repr_html_(self) -> str:
        return notebook_html(self._lines(), self.pairs if self.summary else self.people)

    def _lines(self) -> list[str]:
        run, unused = self._outcome.run, self._outcome.left_out.lines()
        if isinstance(run, Count):
            return [run.finding(), *unused]
        changes = [] if self.changes is None else [run.keys.describe_changes()]
        if isinstance(run, OneFile):
            return [*run.lines(), *unused, *changes]
        return [
            finding(run.summary, run.keys.counts),
            *unused,
            *cautions(run.summary, self.schema),
            *changes,
        ]


def _first_sentence(text: str) -> str:
    return text.partition(". ")[0].removesuffix(".")


def as_previous(previous: Links | File) -> Previous:
    if not isinstance(previous, Links):
        return read_previous(Path(previous))
    if memory := previous._outcome.memory:
        ancestors = previous._previous.lineage if previous._previous else {}
        return Previous(memory, ancestors | {previous._digest: previous._saved})
    raise InputError("`previous` is a count, or has a schema of version 1, so it keeps no keys.")
