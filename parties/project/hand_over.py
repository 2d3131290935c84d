"""An extract for the analyst: its own rows, with keys and grades, and nothing that names anyone."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Mask
from nearlink.core.errors import InputError
from nearlink.core.schema.model import SCHEMA_VERSION, Schema
from nearlink.core.schema.presets import BESIDE_KINDS, DERIVED_FIELDS, KINDS
from nearlink.parties.intake.likeness import likeness_of
from nearlink.parties.intake.load import load_records
from nearlink.parties.project.memory import CustodianMemory
from nearlink.parties.project.pseudonyms import ids_are_foreign
from nearlink.parties.project.settings import inherit_reading
from nearlink.parties.project.withdrawal import was_withdrawn
from nearlink.parties.tables.headers import Columns, HeaderMatcher, header_key, list_headers
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.raw_table import IsKnown, Table, name_rows
from nearlink.parties.tables.reading import Source, read_table

_NUMBERED = re.compile(r"([ _.-](?i:id|no|nr|num|nbr|number|ref)|[a-z](I[dD]|No|Number))\.?$")
_EMAIL = r"^[^@\s]+@[^@\s]+\.\w+$"
# A ward's or a hospital's number is shared by many rows, and a person's by few.
_MANY_VALUES = 0.1


@dataclass(frozen=True, repr=False)
class FileKeys:
    rows: pl.DataFrame
    """Each id, with its key and its grade."""
    memory: CustodianMemory | None
    """It knows how the file was read, and who was withdrawn."""
    schema: Schema | None


@dataclass(frozen=True, repr=False)
class HandOver:
    table: pl.DataFrame
    notes: list[str]


@dataclass(frozen=True, repr=False)
class _Read:
    keys: FileKeys
    options: ReadOptions
    is_known: IsKnown
    columns: Columns
    ids: pl.Series
    withdrawn: Mask
    unknown: Mask


def hand_over(
    source: Source,
    files: Mapping[str, FileKeys],
    given: ReadOptions,
    keep: Collection[str] = (),
    drop: Collection[str] = (),
) -> HandOver:
    """Of `files`, the extract is the one that has its ids."""
    read = _read_as_one_of(source, files, given)
    table = read.columns.table
    _refuse_other_people(source, read)
    dropped = _identifying(read) - _indexes(table, keep, "--keep") | _indexes(table, drop, "--drop")
    kept = [n for n in range(len(table.headers)) if n not in dropped]
    extract = _as_they_are(source, read, kept)
    keys = read.keys.rows.unique("id", keep="first")
    added = (
        read.ids.to_frame("id").join(keys, on="id", how="left", maintain_order="left").drop("id")
    )
    added.columns = [_free_name(name, extract.columns) for name in added.columns]
    notes = [
        f"Added {' and '.join(added.columns)}.",
        f"Dropped {_listed(table, sorted(dropped))}. --keep COLUMN keeps one.",
        f"Kept {_listed(table, kept)}. Check that none of these identifies anyone, or --drop it.",
    ]
    if count := int(read.withdrawn.sum()):
        notes.append(f"Left out {count:,} rows of people who were withdrawn.")
    whole = added.hstack(extract) if extract.width else added
    return HandOver(whole.filter(~read.withdrawn), table.notes + notes)


def add_grades(source: Source, grades: pl.DataFrame) -> HandOver:
    """The analyst's step: the linkage unit's grades, onto what a custodian handed over."""
    table = read_table(source, lambda cell: cell == "link_id", every_column=True, verbatim=True)
    if "link_id" not in table.headers or len(set(table.headers)) < len(table.headers):
        raise InputError(
            f"These keys are the linkage unit's grades, and {table.name} is not an extract that a "
            "custodian has handed over. A custodian gives --keys its own output."
        )
    extract = pl.DataFrame({name: table.column(n) for n, name in enumerate(table.headers)})
    own = table.headers[table.headers.index("link_id") + 1 :][:1]
    name = own[0] if own and own[0].endswith("grade") else _free_name("grade", table.headers)
    found = extract.select("link_id").join(grades, on="link_id", how="left", maintain_order="left")
    if len(grades) and found["grade"].is_null().all():
        raise InputError(
            f"{table.name} has no link id of these grades. Check that both are of one run."
        )
    doubtful = extract[name] == "possible" if name in extract else pl.lit(False)
    grade = pl.when(doubtful).then(pl.lit("possible")).otherwise(found["grade"])
    return HandOver(extract.with_columns(grade.alias(name)), [f"Filled in {name}."])


def _read_as_one_of(source: Source, files: Mapping[str, FileKeys], given: ReadOptions) -> _Read:
    readings, errors = {}, []
    for letter, keys in files.items():
        try:
            readings[letter] = _read(source, keys, given)
        except InputError as error:
            errors.append(error)
    fitting = [letter for letter, read in readings.items() if not read.unknown.any()]
    digests = {n: keys.memory and keys.memory.file_digest for n, keys in files.items()}
    fitting = [n for n in fitting if readings[n].columns.table.digest == digests[n]] or fitting
    if len(fitting) > 1:
        raise InputError(
            f"Files {' and '.join(fitting)} both have these ids. Say which with --file."
        )
    if fitting:
        return readings[fitting[0]]
    best = min(readings.values(), key=lambda read: int(read.unknown.sum()), default=None)
    if best is None or (errors and best.unknown.all()):
        raise errors[0]
    table = best.columns.table
    raise InputError(
        f"{table.name}: the run gave no key to the ids in {name_rows(table.rows[best.unknown])}. "
        "Give the keys of the run that had this extract, or name its id with --column id=HEADER."
    )


def _read(source: Source, keys: FileKeys, given: ReadOptions) -> _Read:
    options = inherit_reading(given, (keys.memory and keys.memory.reading) or {})
    own_fields = [field.name for field in keys.schema.fields] if keys.schema else []
    own_fields = [
        name for name in own_fields if name not in (*KINDS, *BESIDE_KINDS, *DERIVED_FIELDS)
    ]
    is_known = HeaderMatcher(options.columns, own_fields, version=SCHEMA_VERSION).is_known
    table = read_table(source, is_known, options, every_column=True)
    # The extract may be another table of the same records, without the columns that were linked.
    present = {"", *map(header_key, table.headers)}
    named = {
        name: header
        for name, header in options.columns.items()
        if name == "id" or name in given.columns or header_key(header) in present
    }
    matcher = HeaderMatcher(named, own_fields, version=keys.schema.version if keys.schema else 2)
    columns = matcher.match(table, ["id"])
    columns.require_records()
    ids = columns["id"] if "id" in columns else pl.Series(np.arange(len(table.rows)) + 1).cast(str)
    unkeyed = ~ids.is_in(keys.rows["id"].implode()).to_numpy()
    withdrawn = np.zeros(len(ids), bool)
    if keys.memory:
        withdrawn[unkeyed] = was_withdrawn(ids.filter(unkeyed), keys.memory.withdrawn)
    return _Read(keys, options, is_known, columns, ids, withdrawn, unkeyed & ~withdrawn)


def _refuse_other_people(source: Source, read: _Read) -> None:
    """Ids may be dealt afresh in each extract, and row numbers always are."""
    table, memory, schema = read.columns.table, read.keys.memory, read.keys.schema
    if memory and table.digest == memory.file_digest:
        return
    if "id" not in read.columns and (
        (memory and memory.file_digest and table.digest)
        or len(read.keys.rows) != np.count_nonzero(~read.withdrawn)
    ):
        raise InputError(
            f"{table.name} has no id column, and row numbers fit only the very file that was "
            "linked. Give that one, or name the id with --column id=HEADER."
        )
    foreign = False
    with suppress(InputError):  # An extract without the linked details cannot be checked.
        if memory and schema and "id" in read.columns:
            intake = load_records(source, schema, read.options, find_repeats=False)
            foreign = ids_are_foreign(intake, memory)
    if foreign:
        raise InputError(
            f"Many ids of {table.name} had other people's details in that run. Give the keys of "
            "the run that had this extract."
        )


def _identifying(read: _Read) -> set[int]:
    """Whatever could be linked on, and what looks like a name, an address or someone's number."""
    table, is_known = read.columns.table, read.is_known
    found = set(read.columns.indexes.values())
    for index, header in enumerate(table.headers):
        if index in found or is_known(header):
            found.add(index)
            continue
        column = table.column(index)
        values, looks = column.filter(column != ""), likeness_of(header, column)
        is_personal = looks and (looks.hinted or "date_of_birth" not in looks.fields)
        is_number = _NUMBERED.search(header) and values.n_unique() > _MANY_VALUES * len(values)
        if is_personal or is_number or values.str.contains(_EMAIL).any():
            found.add(index)
    return found


def _as_they_are(source: Source, read: _Read, indexes: Sequence[int]) -> pl.DataFrame:
    """With their spaces, and a frame's with their types. Rows that are no record are left out."""
    table = read.columns.table
    whole = read_table(source, read.is_known, read.options, every_column=True, verbatim=True)
    rows = np.searchsorted(whole.rows, table.rows)
    columns: dict[str, pl.Series] = {}
    for index in indexes:
        name = table.headers[index] or f"column_{index + 1}"
        column = (
            source.to_series(index) if isinstance(source, pl.DataFrame) else whole.column(index)
        )
        if table.headers[index] or (whole.column(index) != "").any():
            columns[name if name not in columns else f"{name}_{index + 1}"] = column.gather(rows)
    return pl.DataFrame(columns)


def _indexes(table: Table, headers: Collection[str], flag: str) -> set[int]:
    found = set()
    for header in headers:
        named = [n for n, one in enumerate(table.headers) if header_key(one) == header_key(header)]
        if not named:
            raise InputError(
                f"{flag}: {table.name} has no column {header!r}. It has {list_headers(table)}."
            )
        found.update(named)
    return found


def _free_name(name: str, taken: Collection[str]) -> str:
    """An extract may have a grade of its own, such as a tumour's."""
    while name.lower() in {one.lower() for one in taken}:
        name = f"link_{name}"
    return name


def _listed(table: Table, indexes: Sequence[int]) -> str:
    return (
        ", ".join(repr(table.headers[n][:40]) for n in indexes if table.headers[n]) or "no column"
    )
