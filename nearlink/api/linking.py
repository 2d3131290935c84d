"""nearlink from Python. Whatever one of these functions returns, the next accepts."""

import os
import secrets
from collections.abc import Sequence
from importlib.metadata import entry_points
from pathlib import Path
from string import ascii_lowercase
from typing import Literal, overload

import msgspec
import polars as pl

from nearlink.api.arguments import (
    File,
    Options,
    SchemaChoice,
    Table,
    as_files,
    as_schema,
    as_source,
    is_preset,
    options_for_each,
    schema_path,
    unpacked,
    warn,
    with_ids,
)
from nearlink.api.results import EncodedTable, Links, Matches, as_previous
from nearlink.api.wording import python_errors
from nearlink.core.errors import InputError
from nearlink.core.hardening.base import Defence
from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring, scoring_from
from nearlink.core.schema.model import Schema, schema_from, schema_table
from nearlink.parties import plugins
from nearlink.parties.intake.ages import with_dated_ages
from nearlink.parties.intake.schemas import shared_schema
from nearlink.parties.network.workers import open_workers
from nearlink.parties.offline.clk_file import Clks, is_json, read_clks, write_clks
from nearlink.parties.offline.encoder import encode_source
from nearlink.parties.offline.matcher import common_schema, pair_columns
from nearlink.parties.storage.outputs import CLKS, check_output, replacing
from nearlink.parties.storage.scratch import scratch_folder
from nearlink.parties.tables.options import DEFAULT_OPTIONS
from nearlink.parties.tables.reading import Source
from nearlink.scenarios.people.population import Population
from nearlink.scenarios.runner.job import settle_job
from nearlink.scenarios.runner.linking import link_files
from nearlink.scenarios.runner.previous import require_latest


@python_errors()
def link(
    *tables: Table | Population,
    schema: SchemaChoice | None = None,
    preset: str | None = None,
    protocol: str | None = None,
    threshold: float | Literal["auto"] | None = None,
    options: Options = DEFAULT_OPTIONS,
    seed: int | None = None,
    dedupe: bool | None = None,
    previous: Links | File | None = None,
    decisions: Table | None = None,
    withdraw: Table | None = None,
    release: Literal["all", "count"] = "all",
    by: str | None = None,
) -> Links:
    """Link tables through real party processes, or de-duplicate one, as `nearlink link` does."""
    each = options_for_each(options, len(unpacked(tables)))
    sources, integers = with_ids(unpacked(tables), each)
    if schema and preset:
        raise InputError("`schema` and `preset` both choose the encoding. Give one of them.")
    if is_preset(schema):
        schema, preset = None, str(schema)
    earlier = None if previous is None else as_previous(previous)
    require_latest(earlier)
    with scratch_folder() as folder:
        job = settle_job(
            as_files(sources, folder),
            each,
            schema=(as_schema(schema, ()), _origin(schema)) if schema else None,
            preset=preset,
            protocol=protocol,
            threshold=threshold,
            scoring=Scoring(),
            dedupe=dedupe,
            release=release,
            previous=earlier,
            decisions=None if decisions is None else as_source(decisions),
            withdraw=None if withdraw is None else as_source(withdraw),
        )
        if len(sources) > 1:
            _check_parties_can_load(job.schema)
        warn(job.surprises)
        outcome = link_files(job, seed=seed, by=by, explain=True)
    notes = (note for own in outcome.run.notes.values() for note in own)
    warn(notes)
    warn(outcome.left_out.warnings + outcome.after_withdrawal)
    labelled = (
        is_int and "id" not in own.columns
        for is_int, own in zip(integers, job.options, strict=True)
    )
    return Links(outcome, earlier, list(labelled))


def _origin(schema: SchemaChoice) -> str:
    return "" if isinstance(schema, Schema) else f"schema {Path(schema).name}"


def _check_parties_can_load(schema: Schema) -> None:
    installed = {one.module.partition(".")[0] for one in entry_points(group=plugins.ENTRY_POINTS)}
    for part in (*schema.fields, *schema.hardening):
        package = type(part).__module__.partition(".")[0]
        # A plug-in file may have imported the module, and will again in each party.
        perhaps_loaded = package != "__main__" and plugins.loaded_files
        if package not in {"nearlink", *installed} and not perhaps_loaded:
            raise InputError(
                f"{type(part).__name__} is defined in this script, so the parties' processes "
                "cannot load it. Move it to a file and call nearlink.load_plugin(FILE), or use "
                "`encode` and `match`, which run in this process."
            )


@python_errors()
def propose_schema(
    *tables: Table | Population,
    preset: str = "standard",
    defences: Sequence[Defence] = (),
    options: Options = DEFAULT_OPTIONS,
) -> Schema:
    """The preset's schema for the fields that every table has, with `defences` after its own."""
    sources = [as_source(table) for table in unpacked(tables)]
    table = schema_table(shared_schema(sources, options_for_each(options, len(sources)), preset))
    if not all(isinstance(defence, Defence) for defence in defences):
        raise InputError("Each of `defences` is an instance of a Defence, such as MyDefence().")
    return schema_from(
        table | {"hardening": table["hardening"] + msgspec.to_builtins(list(defences))}
    )


@overload
def encode(
    table: File | pl.DataFrame | pl.LazyFrame,
    *,
    schema: SchemaChoice = ...,
    secret: str | bytes,
    options: Options = ...,
    out: File | None = ...,
) -> EncodedTable: ...
@overload
def encode(
    table: Population | list[Table] | tuple[Table, ...],
    *,
    schema: SchemaChoice = ...,
    secret: str | bytes | None = ...,
    options: Options = ...,
) -> list[EncodedTable]: ...
@python_errors()
def encode(
    table: Table,
    *,
    schema: SchemaChoice = "standard",
    secret: str | bytes | None = None,
    options: Options = DEFAULT_OPTIONS,
    out: File | None = None,
) -> EncodedTable | list[EncodedTable]:
    """One CLK for each record, in order. Several tables give a list, all encoded alike."""
    several = isinstance(table, Population | list | tuple)
    each = options_for_each(options, len(unpacked([table])))
    sources, integers = with_ids(unpacked([table]), each)
    if several and out:
        raise InputError("`out` is one file. Encode one table at a time to write their CLKs.")
    if secret is None and not several:
        raise InputError(
            "Give the `secret` that the other tables get, or a list of all the tables."
        )
    key = secrets.token_hex() if secret is None else secret
    path = schema_path(schema)
    if out:
        check_output(Path(out), [_path_of(sources[0]), path, each[0].gazetteer], CLKS)
    chosen = path or as_schema(schema, sources, each)
    if several and not (path and is_json(path)):
        each = with_dated_ages(sources, each, as_schema(chosen, sources))
    encoded = []
    for source, reading, integer in zip(sources, each, integers, strict=True):
        one = encode_source(source, chosen, key.encode() if isinstance(key, str) else key, reading)
        warn(one.notes)
        ids = list(map(int, one.ids)) if integer and one.ids else one.ids
        encoded.append(EncodedTable(**vars(one.clks), ids=ids))
    if out:
        with replacing(Path(out)) as draft:
            write_clks(draft, encoded[0])
    return encoded if several else encoded[0]


def _path_of(source: Source) -> Path | None:
    return source if isinstance(source, Path) else None


def match(
    *clks: Clks | File | Sequence[Clks | File],
    similarity: str | None = None,
    threshold: float | None = None,
    solver: str = "greedy",
    exhaustive: bool = False,
    threads: int | None = None,
    key_check: bool = True,
) -> Matches:
    """Link CLKs or CLK files in this process, as `nearlink match` does."""
    scoring = scoring_from(similarity, threshold, solver, exhaustive)
    named = [_named_clks(number, one) for number, one in enumerate(unpacked(clks), 1)]
    _check_same_fields(named)
    schema = common_schema(named, key_check)
    with open_workers(threads, None) as workers:
        linkage = link_filters([one.filters for _, one in named], scoring, schema, workers)
    columns = {
        name: pl.Series(values, dtype=pl.Float64 if name == "score" else pl.Int64)
        for name, values in pair_columns(linkage.groups, linkage.scores).items()
    }
    ids = [one.ids if isinstance(one, EncodedTable) else None for _, one in named]
    if all(ids):
        for letter, own in zip(ascii_lowercase, ids, strict=False):
            columns[f"{letter}_id"] = pl.Series(own).gather(columns[f"{letter}_row"])
    return Matches(pl.DataFrame(columns), linkage.summary, schema)


def _named_clks(number: int, clks: object) -> tuple[str, Clks]:
    if isinstance(clks, Clks):
        return f"CLKs {number}", clks
    if isinstance(clks, str | os.PathLike):
        return str(clks), read_clks(Path(clks))
    raise InputError(
        f"`match` takes what `encode` returns, or a path, not a {type(clks).__name__}."
    )


def _check_same_fields(named: Sequence[tuple[str, Clks]]) -> None:
    """A preset fits itself to one table's columns, so its name alone can give two schemas."""
    fields = {name: {f.name for f in one.schema.fields} for name, one in named if one.schema}
    for name, own in fields.items():
        if extra := own - set.intersection(*fields.values()):
            raise InputError(
                f"{' and '.join(fields)} were encoded with different schemas: {name} has "
                f"{', '.join(sorted(extra))}, which another lacks. Encode the tables together, "
                "as encode([a, b], ...), or give each the schema from propose_schema(a, b)."
            )
