"""`link`, `encode` and `match` as `nearlink.scenarios.api` gives them, with plain results."""

from dataclasses import fields
from pathlib import Path

import polars as pl

from nearlink.core.errors import InputError
from nearlink.parties.offline.clk_file import Clks
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.scenarios.library import linking
from nearlink.scenarios.library.arguments import (
    File,
    Options,
    SchemaChoice,
    Table,
    as_source,
    is_preset,
    options_for_each,
)


def link(
    *tables: Table,
    schema: SchemaChoice | None = None,
    preset: str = "standard",
    threshold: float | None = None,
    options: Options = DEFAULT_OPTIONS,
    seed: int | None = None,
) -> pl.DataFrame:
    """Link the tables through real party processes. Returns a_id, b_id, ..., as text."""
    sources = [as_source(table) for table in tables]
    if len(sources) < 2:
        raise InputError("Give two or more tables, and one ReadOptions for all or for each.")
    return linking.link(
        *sources,
        schema=schema and _file_first(schema),
        preset=None if schema else preset,
        threshold=threshold,
        options=options_for_each(options, len(sources)),
        seed=seed,
    ).pairs


def encode(
    table: Table,
    *,
    schema: SchemaChoice,
    secret: str | bytes,
    options: ReadOptions = DEFAULT_OPTIONS,
    out: File | None = None,
) -> Clks:
    """One CLK for each record, in order. `schema` is a TOML file, or clkhash's JSON."""
    one = linking.encode(
        as_source(table), schema=_file_first(schema), secret=secret, options=options, out=out
    )
    return Clks(**{field.name: getattr(one, field.name) for field in fields(Clks)})


def match(
    *clks: Clks | File,
    similarity: str | None = None,
    threshold: float | None = None,
    solver: str = "greedy",
    exhaustive: bool = False,
    threads: int | None = None,
    key_check: bool = True,
) -> pl.DataFrame:
    """Link CLKs or CLK files. Returns a_row, b_row, ... and score, with rows counted from 0."""
    matches = linking.match(
        *clks,
        similarity=similarity,
        threshold=threshold,
        solver=solver,
        exhaustive=exhaustive,
        threads=threads,
        key_check=key_check,
    )
    return matches.pairs.select(pl.exclude("^._id$"))


def _file_first(schema: SchemaChoice) -> SchemaChoice:
    """Here, a file that has a preset's name is the file."""
    return Path(str(schema)) if is_preset(schema) and Path(str(schema)).is_file() else schema
