"""nearlink from Python: attacking an encoding."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from nearlink.api.arguments import (
    File,
    SchemaChoice,
    Table,
    as_source,
    schema_path,
    warn,
)
from nearlink.api.results import Page
from nearlink.core.errors import InputError
from nearlink.core.hardening.base import Defence
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.load import load_records
from nearlink.parties.offline.clk_file import Clks
from nearlink.parties.storage.scratch import scratch_folder
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.parties.tables.reading import Source
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.scenarios.attacks.base import attack_named
from nearlink.scenarios.attacks.view import Knowledge, View
from nearlink.scenarios.audit.advice import advise
from nearlink.scenarios.audit.encoder_function import Encoder
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.report.page import finding, write_report
from nearlink.scenarios.audit.request import lab_for
from nearlink.scenarios.audit.results import Audit, sentence
from nearlink.scenarios.audit.running import DEFAULT_RECORDS, run_audit
from nearlink.scenarios.audit.subjects import with_positions
from nearlink.scenarios.people.generator import Population
from nearlink.scenarios.reports.notebook import notebook_html
from nearlink.scenarios.reports.terms import CLK, PRESET_WORDS
from nearlink.scenarios.sweep import report as sweep_report
from nearlink.scenarios.sweep.tables import Tables
from nearlink.scenarios.sweep.whole import (
    DEFAULT_SCHEMAS,
    SWEPT_RECORDS,
    labs_for,
    people_of,
    run_sweep,
)

Encoding: TypeAlias = SchemaChoice | Encoder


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
    clks: Clks | list[Clks] | File | Encoder | None = None,
    attacks: str | Sequence[str] | None = None,
    records: int = DEFAULT_RECORDS,
    protocol: str = "clk",
    options: ReadOptions = DEFAULT_OPTIONS,
    seed: int = 1,
) -> AuditResult:
    """Attack an encoding of `people`, or of generated ones. `attacks` defaults to all.

    `clks` is another's encoding: its CLKs of `people`, or a function from a record to bits.
    """
    if isinstance(clks, View):
        raise InputError(
            "These CLKs are shuffled, and only their simulation knows whose they are. Call its "
            "`attack`, as in run.attack('graph-matching', on='a')."
        )
    if isinstance(clks, list):
        if not (clks and isinstance(people, Population)):
            raise InputError("`clks` are those of one table. Give one of the list, as clks[0].")
        clks = clks[0]  # Of the table that is attacked.
    given = clks if clks is None or isinstance(clks, Clks) or callable(clks) else Path(clks)
    chosen = None if schema is None else _schema(schema)
    lab, origin, notes = lab_for(_source(people), chosen, options, seed, protocol, given)
    warn(notes)
    only = None if attacks is None else _several(attacks)
    return AuditResult(run_audit(lab, records, only=only, origin=origin), lab)


def guess(
    attack: str,
    clks: View,
    people: Table | None = None,
    *,
    pairs: ArrayLike = (),
    counts: Mapping[str, Mapping[str, int]] | None = None,
    keys: KeySchedule | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
) -> Any:
    """What an attack returns, unscored. The arguments are those of its `Knowledge`."""
    chosen, listed = attack_named(attack), Records(0)
    if not isinstance(clks, View):
        raise InputError("`clks` is one custodian's, as in run.views['linkage-unit'].clks['a'].")
    if people is not None:
        source = as_source(people)
        listed = load_records(source, with_positions(clks.schema, source, options), options).records
    known = np.asarray(pairs, np.int64).reshape(-1, 2)
    if ((known < 0) | (known >= [len(clks.filters), listed.count])).any():
        raise InputError("Each of `pairs` is the row of a CLK, and then a row of `people`.")
    knows = Knowledge(listed, known, counts or {})
    if not chosen.keys:
        return chosen.run(clks, knows)
    if keys is None:
        raise InputError(f"The attack {attack!r} needs `keys`, as in run.view('a').keys.")
    return chosen.run(clks, knows, derive=keys.derive)


def explain(term: str | Defence) -> str:
    """A sentence for a report on "CLK", a preset, an attack or a defence."""
    if isinstance(term, Defence):
        return f"{term.title}. {term.words}"
    return {"CLK": CLK, **PRESET_WORDS}.get(term) or attack_named(term).words


@dataclass(frozen=True, repr=False)
class SweepResult(Tables):
    """`table` has each attack's mean and interval, and `quality` each schema's F1."""

    _people: str
    _seeds: list[int]

    @property
    def finding(self) -> str:
        return sweep_report.finding(self)

    @property
    def chart(self) -> Figure:
        figure = sweep_report.chart(self).get_figure(root=True)
        assert figure is not None
        return figure

    @cached_property
    def report(self) -> Page:
        with scratch_folder() as folder:
            sweep_report.write_sweep(folder, self, self._people, self._seeds)
            return Page((folder / "report.html").read_text("utf-8"))

    def __repr__(self) -> str:
        return f"<SweepResult: {self.finding}>"

    def _repr_html_(self) -> str:
        return notebook_html([self.finding], self.table, len(self.table))


def sweep(
    schemas: Encoding | Sequence[Encoding] | Mapping[str, Encoding] = DEFAULT_SCHEMAS,
    *,
    attacks: str | Sequence[str] | None = None,
    records: int | Iterable[int] = SWEPT_RECORDS,
    seeds: int | Iterable[int] = 3,
    given: Mapping[str, Any] | None = None,
    people: Table | None = None,
    protocol: str = "clk",
    options: ReadOptions = DEFAULT_OPTIONS,
    out: File | None = None,
    threads: int | None = None,
    quality: bool = True,
) -> SweepResult:
    """Every attack on every schema, size and seed. With `out`, an interrupted sweep carries on.

    `seeds` is a count, or the seeds. `given` varies what attackers have: {"overlap": [0.2, 0.6]}.
    """
    if not isinstance(schemas, Mapping):
        schemas = {_label(one, n): one for n, one in enumerate(_several(schemas), 1)}
    chosen = {str(name): one if callable(one) else _schema(one) for name, one in schemas.items()}
    source = _source(people)
    labs, notes = labs_for(source, chosen, options, protocol)
    warn(notes)
    numbers = list(range(1, seeds + 1) if isinstance(seeds, int) else sorted({*map(int, seeds)}))
    tables = run_sweep(
        labs,
        None if attacks is None else _several(attacks),
        list(map(int, _several(records))),
        numbers,
        {key: _several(values) for key, values in (given or {}).items()},
        out=None if out is None else Path(out),
        inputs=[one for one in (source, *chosen.values()) if isinstance(one, Path)],
        threads=threads,
        quality=quality,
    )
    return SweepResult(**vars(tables), _people=people_of(labs), _seeds=numbers)


def _several(choice: Any) -> list[Any]:
    return (
        list(choice) if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
    )


def _label(encoding: Encoding, number: int) -> str:
    if isinstance(encoding, Schema) or callable(encoding):
        return f"{getattr(encoding, '__name__', 'schema')} {number}"
    return str(encoding)


def _source(people: Table | None) -> Source | None:
    """Of a generated population, the first file, which has no mistakes."""
    if people is None:
        return None
    return as_source(people.tables[0] if isinstance(people, Population) else people)


def _schema(choice: SchemaChoice) -> Schema | Path | str:
    return choice if isinstance(choice, Schema) else schema_path(choice) or str(choice)
