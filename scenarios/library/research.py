"""nearlink from Python: attacking an encoding."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from nearlink.core.schema.model import Schema
from nearlink.parties.offline.clk_file import Clks
from nearlink.parties.storage.scratch import scratch_folder
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.parties.tables.reading import Source
from nearlink.scenarios.audit.advice import advise
from nearlink.scenarios.audit.encoder_function import Encoder
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.report import finding, write_report
from nearlink.scenarios.audit.request import lab_for
from nearlink.scenarios.audit.results import Audit, sentence
from nearlink.scenarios.audit.trials import DEFAULT_RECORDS, run_audit
from nearlink.scenarios.library.arguments import (
    File,
    SchemaChoice,
    Table,
    as_source,
    schema_path,
    warn,
)
from nearlink.scenarios.library.results import Page
from nearlink.scenarios.people.generator import Population
from nearlink.scenarios.reports.notebook import notebook_html


@dataclass(frozen=True, repr=False)
class AuditResult:
    """What each attack achieved. It shows itself in a notebook."""

    results: Audit
    _lab: Lab = field(compare=False)

    @property
    def finding(self) -> str:
        return finding(self.results)

    @property
    def success(self) -> dict[str, float]:
        """By the attack's name."""
        return {one.name: one.success for one in self.results.attacks}

    @property
    def not_tried(self) -> dict[str, str]:
        return self.results.not_tried

    @property
    def table(self) -> pl.DataFrame:
        columns = {"attack": str, "success": float, "chance": float, "records": int, "setting": str}
        rows = [(o.name, o.success, o.chance, o.records, o.setting) for o in self.results.outcomes]
        return pl.DataFrame(rows, columns, orient="row")

    @cached_property
    def report(self) -> Page:
        """With advice, which takes further attacks to measure."""
        with scratch_folder() as folder:
            write_report(folder, self.results, advise(self._lab, self.results))
            return Page((folder / "report.html").read_text("utf-8"))

    def _lines(self) -> list[str]:
        skipped = (f"{name} was not tried. {reason}" for name, reason in self.not_tried.items())
        return [self.finding, *self.results.cautions, *skipped]

    def __repr__(self) -> str:
        tried = (f"{one.name}: {sentence(one)}" for one in self.results.outcomes)
        return "\n".join([*self._lines(), *tried])

    def _repr_html_(self) -> str:
        return notebook_html(self._lines(), self.table, len(self.results.outcomes))


def audit(
    people: Table | None = None,
    *,
    schema: SchemaChoice | None = None,
    clks: Clks | File | Encoder | None = None,
    attacks: str | Sequence[str] | None = None,
    records: int = DEFAULT_RECORDS,
    protocol: str = "clk",
    options: ReadOptions = DEFAULT_OPTIONS,
    seed: int = 1,
) -> AuditResult:
    """Attack an encoding of `people`, or of generated ones. `attacks` defaults to all.

    `clks` is another's encoding: its CLKs of `people`, or a function from a record to bits.
    """
    given = clks if clks is None or isinstance(clks, Clks) or callable(clks) else Path(clks)
    chosen = None if schema is None else _schema(schema)
    lab, origin, notes = lab_for(_source(people), chosen, options, seed, protocol, given)
    warn(notes)
    only = [attacks] if isinstance(attacks, str) else attacks
    return AuditResult(run_audit(lab, records, only=only, origin=origin), lab)


def _source(people: Table | None) -> Source | None:
    """Of a generated population, the first file, which has no mistakes."""
    if people is None:
        return None
    return as_source(people.tables[0] if isinstance(people, Population) else people)


def _schema(choice: SchemaChoice) -> Schema | Path | str:
    return choice if isinstance(choice, Schema) else schema_path(choice) or str(choice)
