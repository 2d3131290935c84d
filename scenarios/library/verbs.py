"""nearlink from Python: link, encode and match, on files or on pandas or Polars frames."""

import os
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from nearlink.core.errors import InputError, NearlinkError, RunError
from nearlink.core.linkage.scoring import scoring_from
from nearlink.parties.intake.schemas import load_schema, shared_schema
from nearlink.parties.network.workers import open_workers
from nearlink.parties.offline.clk_file import Clks, read_clks, write_clks
from nearlink.parties.offline.encoder import encode_source
from nearlink.parties.offline.matcher import match_clks, pair_columns
from nearlink.parties.storage.outputs import check_output
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.parties.tables.reading import Source
from nearlink.scenarios.runner.launcher import run_parties

__all__ = [
    "Clks",
    "InputError",
    "NearlinkError",
    "NearlinkWarning",
    "ReadOptions",
    "RunError",
    "encode",
    "link",
    "match",
]

_File: TypeAlias = str | os.PathLike[str]
_Table: TypeAlias = Any
"""A file's path, or a pandas or Polars frame."""


class NearlinkWarning(UserWarning):
    """What a command would print as a warning."""


def link(
    *tables: _Table,
    schema: _File | None = None,
    preset: str = "standard",
    threshold: float | None = None,
    options: ReadOptions | Sequence[ReadOptions] = DEFAULT_OPTIONS,
    seed: int | None = None,
) -> pl.DataFrame:
    """Link the tables through real party processes. Returns a_id, b_id, ..., as text."""
    sources = [_as_source(table) for table in tables]
    each = [options] * len(sources) if isinstance(options, ReadOptions) else list(options)
    if len(sources) < 2 or len(each) != len(sources):
        raise InputError("Give two or more tables, and one ReadOptions for all or for each.")
    scoring = scoring_from(None, threshold, "greedy", exhaustive=False)
    with tempfile.TemporaryDirectory(prefix="nearlink-") as folder:
        files = [_as_file(s, Path(folder, f"frame-{n}.parquet")) for n, s in enumerate(sources, 1)]
        chosen = load_schema(Path(schema)) if schema else shared_schema(files, each, preset)
        result = run_parties(files, chosen, scoring=scoring, options=each, seed=seed)
    _warn(note.removeprefix(folder + os.sep) for notes in result.notes.values() for note in notes)
    pairs = pl.DataFrame(result.ids, dict.fromkeys(result.ids, pl.String))
    return pairs.with_columns(pl.all().replace("", None))


def encode(
    table: _Table,
    *,
    schema: _File,
    secret: str | bytes,
    options: ReadOptions = DEFAULT_OPTIONS,
    out: _File | None = None,
) -> Clks:
    """One CLK for each record, in order. `schema` is a TOML file, or clkhash's JSON."""
    source = _as_source(table)
    if out:
        inputs = [source if isinstance(source, Path) else None, Path(schema), options.gazetteer]
        check_output(Path(out), inputs)
    key = secret.encode() if isinstance(secret, str) else secret
    encoded = encode_source(source, Path(schema), key, options)
    _warn(encoded.notes)
    if out:
        write_clks(Path(out), encoded.clks)
    return encoded.clks


def match(
    *clks: Clks | _File,
    similarity: str | None = None,
    threshold: float | None = None,
    solver: str = "greedy",
    exhaustive: bool = False,
    threads: int | None = None,
    key_check: bool = True,
) -> pl.DataFrame:
    """Link CLKs or CLK files. Returns a_row, b_row, ... and score, with rows counted from 0."""
    scoring = scoring_from(similarity, threshold, solver, exhaustive)
    named = [
        (f"CLKs {number}", one) if isinstance(one, Clks) else (str(one), read_clks(Path(one)))
        for number, one in enumerate(clks, 1)
    ]
    with open_workers(threads, None) as workers:
        return pl.DataFrame(pair_columns(match_clks(named, scoring, workers, check_keys=key_check)))


def _as_source(table: _Table) -> Source:
    if isinstance(table, str | os.PathLike):
        return Path(table)
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().collect()
    if type(table).__module__.partition(".")[0] == "pandas" and table.ndim == 2:
        return _from_pandas(table)
    raise InputError(f"Give a path, or a pandas or Polars frame, not a {type(table).__name__}.")


def _from_pandas(frame: Any) -> pl.DataFrame:
    """By way of numbers and text, so that pyarrow is not needed."""
    if frame.index.name and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    if not frame.columns.is_unique:
        raise InputError("The data frame has two columns with one name. Rename one.")
    columns = []
    for name, column in frame.items():
        if column.dtype.kind == "f":
            columns.append(pl.Series(str(name), column.to_numpy(float, na_value=float("nan"))))
        else:
            text = column.astype("string").fillna("").tolist()
            columns.append(pl.Series(str(name), text, pl.String))
    return pl.DataFrame(columns)


def _as_file(source: Source, path: Path) -> Path:
    """A custodian is a process of its own, so a frame reaches it as a file."""
    if isinstance(source, Path):
        return source
    source.select(pl.exclude(pl.Object)).write_parquet(path)
    return path


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, NearlinkWarning, stacklevel=3)
