"""Scoring the library's results against the truth."""

import os
from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase

import polars as pl

from nearlink.api.arguments import Table, as_source, warn
from nearlink.api.results import Links, Matches
from nearlink.api.simulation import Simulation
from nearlink.core.errors import InputError
from nearlink.parties.storage.spreadsheet import read_id_columns
from nearlink.scenarios.evaluation.clusterings import IdColumns
from nearlink.scenarios.evaluation.scores import Evaluation, evaluate_columns
from nearlink.scenarios.people.population import Population


def evaluate(
    found: Links | Matches | Simulation | Table, truth: Population | Table, *, by: str | None = None
) -> Evaluation:
    """Precision, recall and F1. `by` is a column of the truth, or of the generated tables."""
    if isinstance(found, Matches) and isinstance(truth, Population):
        _check_sizes(found, truth)
    if isinstance(found, Links | Matches | Simulation):
        found = found.people if isinstance(found, Links) else found.pairs
    ours = _columns(found)
    if "a_row" in ours and "a_id" not in ours:
        ours = _with_ids(ours, truth)
    if isinstance(truth, Population) and truth.second_wave:
        added = set(truth.second_wave.table["id"][len(truth.tables[0]) :])
        if added.isdisjoint([*ours.get("id", ()), *ours.get("a_id", ())]):
            truth = replace(truth, second_wave=None)
    theirs = _true_people(truth, by) if isinstance(truth, Population) else _columns(truth)
    evaluation = evaluate_columns(ours, theirs, by)
    warn(evaluation.notes)
    return evaluation


def _columns(table: Table) -> IdColumns:
    source = as_source(table)
    if isinstance(source, os.PathLike):
        return read_id_columns(Path(source))
    columns = {}
    for column in source:
        # Whole numbers turn into floats in a pandas column that has a gap.
        if column.dtype.is_float() and ((column := column.fill_nan(None)) % 1 == 0).all():
            column = column.cast(pl.Int64)
        if not column.dtype.is_nested():
            columns[column.name.lower()] = column.cast(pl.String).fill_null("").to_list()
    return columns


def _true_people(truth: Population, by: str | None) -> IdColumns:
    people = truth.true_people()
    if by is not None and by not in people.columns:
        tables = [truth.second_wave.table if truth.second_wave else truth.tables[0]]
        tables += truth.tables[1:]
        if not all(by in table.columns for table in tables):
            raise InputError(f"The generated tables have no column {by!r} for `by`.")
        people = people.with_columns(pl.concat(table[by] for table in tables))
    return _columns(people)


def _check_sizes(found: Matches, truth: Population) -> None:
    sizes = [len(table) for table in truth.tables]
    if "a_id" not in found.pairs.columns and found.summary.records != sizes:
        raise InputError(
            f"The CLKs have {found.summary.records} rows and the generated tables {sizes}, so "
            "their row numbers don't correspond. Match what `encode` returns, which has the ids."
        )


def _with_ids(rows: IdColumns, truth: Population | Table) -> IdColumns:
    if not isinstance(truth, Population):
        raise InputError(
            "These matches have row numbers and no ids, as a CLK file holds none. Match what "
            "`encode` returns, or evaluate against what `generate` returns."
        )
    columns = {}
    for letter, table in zip(ascii_lowercase, truth.tables, strict=False):
        if (own := rows.get(f"{letter}_row")) is not None:
            ids = {"": ""} | {str(row): id_ for row, id_ in enumerate(table["id"])}
            if not ids.keys() >= set(own):
                raise InputError(f"{letter}_row is not a row of the generated table {letter}.")
            columns[f"{letter}_id"] = [ids[row] for row in own]
    return columns
