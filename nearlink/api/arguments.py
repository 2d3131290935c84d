"""What a script may pass for a table or a schema, as what the parties take."""

import inspect
import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from nearlink.api.wording import in_python_words
from nearlink.core.errors import InputError
from nearlink.core.schema.model import Schema
from nearlink.core.schema.presets import PRESETS
from nearlink.parties.console import as_text
from nearlink.parties.intake.fields import read_columns
from nearlink.parties.intake.schemas import load_schema, shared_schema
from nearlink.parties.tables.formats.pandas_frames import from_pandas
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.reading import Source
from nearlink.scenarios.people.population import Population

File: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = Any
"""A file's path, or a pandas or Polars frame."""
SchemaChoice: TypeAlias = Schema | File
"""A schema, a preset's name or a schema file's path."""
Options: TypeAlias = ReadOptions | Sequence[ReadOptions]
"""One for all tables, or one for each."""


class NearlinkWarning(UserWarning):
    """What a command would print as a warning."""


def warn(notes: Iterable[str]) -> None:
    """Each warning names the line of the user's own code."""
    level, frame = 1, inspect.currentframe()
    while frame and (
        frame.f_globals.get("__package__") == __package__
        or frame.f_globals.get("__name__") == "contextlib"
    ):
        level, frame = level + 1, frame.f_back
    for note in notes:
        warnings.warn(as_text(in_python_words(note)), NearlinkWarning, stacklevel=level)


def unpacked(arguments: Sequence[Any]) -> list[Any]:
    """`f(population)` and `f([a, b])` both mean `f(a, b)`."""
    match arguments:
        case [Population() as population]:
            return list(population.tables)
        case [list() | tuple() as several]:
            return list(several)
    return list(arguments)


def options_for_each(options: Options, count: int) -> list[ReadOptions]:
    each = [options] * count if isinstance(options, ReadOptions) else list(options)
    if not count or len(each) != count or not all(isinstance(one, ReadOptions) for one in each):
        raise InputError("Give one or more tables, and one ReadOptions for all or for each.")
    return each


def is_preset(schema: SchemaChoice | None) -> bool:
    return isinstance(schema, str) and schema in PRESETS


def schema_path(schema: SchemaChoice) -> Path | None:
    """The file that a choice names, if it names one."""
    if isinstance(schema, Schema) or is_preset(schema):
        return None
    if not isinstance(schema, str | os.PathLike) or "\n" in str(schema):
        raise InputError(
            "A schema is a path, a preset's name or a Schema. parse_schema(text) makes a Schema."
        )
    if not Path(schema).suffix and not Path(schema).exists():
        raise InputError(
            f"{str(schema)!r} is neither a file nor a preset. The presets are {', '.join(PRESETS)}."
        )
    return Path(schema)


def as_schema(
    schema: SchemaChoice, sources: Sequence[Source], options: Sequence[ReadOptions] | None = None
) -> Schema:
    """A preset is fitted to the fields that all of `sources` have."""
    if isinstance(schema, Schema):
        return schema
    path = schema_path(schema)
    return load_schema(path) if path else shared_schema(sources, options, str(schema))


def as_source(table: Table) -> Source:
    if isinstance(table, str | os.PathLike):
        return Path(table)
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().collect()
    if _is_pandas(table):
        return from_pandas(table)
    raise InputError(f"Give a path, or a pandas or Polars frame, not a {type(table).__name__}.")


def _is_pandas(table: Table) -> bool:
    return bool(type(table).__module__.partition(".")[0] == "pandas" and table.ndim == 2)


def with_ids(
    tables: Sequence[Table], each: Sequence[ReadOptions]
) -> tuple[list[Source], list[bool]]:
    """A pandas frame with no id column gets its index's labels, which is what `.loc` takes.

    Also says for each table whether its ids are then integers.
    """
    sources, integers = [], []
    for table, options in zip(tables, each, strict=True):
        source, integer = as_source(table), False
        if _is_pandas(table) and isinstance(source, pl.DataFrame) and _lacks_ids(source, options):
            if not table.index.is_unique:
                raise InputError(
                    "The data frame has no id column, and its index repeats a label. Give it "
                    "reset_index(drop=True), or name a column with --column id=HEADER."
                )
            source = source.with_columns(id=pl.Series(list(map(str, table.index))))
            integer = table.index.dtype.kind in "iu"
        sources.append(source)
        integers.append(integer)
    return sources, integers


def _lacks_ids(frame: pl.DataFrame, options: ReadOptions) -> bool:
    try:
        return "id" not in options.columns and "id" not in read_columns(frame, options, needed=())
    except InputError:  # It may be read under a schema's own fields, or is refused later.
        return "id" not in frame.columns


def as_files(sources: Sequence[Source], folder: Path) -> list[Path]:
    """A custodian is a process of its own, so a frame reaches it as a file in `folder`."""
    files = []
    for number, source in enumerate(sources, 1):
        files.append(source if isinstance(source, Path) else folder / f"frame-{number}.parquet")
        if not isinstance(source, Path):
            source.select(pl.exclude(pl.Object)).write_parquet(files[-1])
    return files
