"""A whole sweep, as the command and the library both run it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from nearlink.core.base.progress import Progress, silent
from nearlink.core.schema.model import Schema
from nearlink.parties.storage.output_folder import output_folder
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.reading import Source
from nearlink.scenarios.audit.encoder_function import Encoder
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.request import lab_for
from nearlink.scenarios.audit.subjects import Generated
from nearlink.scenarios.sweep.grid import grid
from nearlink.scenarios.sweep.report import FILES, write_sweep
from nearlink.scenarios.sweep.running import do_runs
from nearlink.scenarios.sweep.tables import Tables, tables_of

DEFAULT_SCHEMAS, SWEPT_RECORDS = ("standard", "hardened"), 1000


def labs_for(
    source: Source | None,
    encodings: Mapping[str, Schema | Path | str | Encoder],
    options: ReadOptions,
    protocol: str,
) -> tuple[dict[str, Lab], list[str]]:
    """With the reader's warnings, each once."""
    labs, notes = {}, []
    for name, choice in encodings.items():
        schema, function = (None, choice) if callable(choice) else (choice, None)
        labs[name], _, warnings = lab_for(source, schema, options, 0, protocol, function)
        notes += warnings
    return labs, list(dict.fromkeys(notes))


def people_of(labs: Mapping[str, Lab]) -> str:
    generated = isinstance(next(iter(labs.values())).subjects, Generated)
    return "generated people" if generated else "people from your file"


def run_sweep(
    labs: Mapping[str, Lab],
    attacks: Collection[str] | None,
    records: Sequence[int],
    seeds: list[int],
    given: Mapping[str, Iterable[Any]] | None,
    *,
    out: Path | None,
    inputs: Iterable[Path | None] = (),
    threads: int | None = None,
    progress: Progress = silent,
    quality: bool = True,
) -> Tables:
    runs = grid(labs, attacks, records, seeds, given, quality=quality)
    if out is None:
        return tables_of(runs, do_runs(runs, progress, None, threads))
    with output_folder(out, FILES, inputs) as draft:
        tables = tables_of(runs, do_runs(runs, progress, out / "finished", threads))
        write_sweep(draft, tables, people_of(labs), seeds)
    return tables
