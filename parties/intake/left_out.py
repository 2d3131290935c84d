"""The columns and fields that a linkage leaves out, and the flags that would bring them in."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_lowercase

from nearlink.core.errors import InputError
from nearlink.core.schema.model import Schema
from nearlink.core.schema.presets import KINDS
from nearlink.parties.geocoding.coordinates import coordinate_text
from nearlink.parties.intake.fields import ROWS_PREVIEWED, fields_in
from nearlink.parties.intake.likeness import likeness_of
from nearlink.parties.intake.offers import named_kind
from nearlink.parties.intake.origins import read_for, unused_columns
from nearlink.parties.tables.headers import usual_name
from nearlink.parties.tables.options import ReadOptions

_LONGEST_SHOWN = 60
_MOST_SUGGESTED, _MOST_NAMED = 3, 300
_CHIEF_FIELDS = ("given_name", "surname", "date_of_birth", "street")


@dataclass(frozen=True)
class LeftOut:
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The headers that are not read, by the file's letter."""
    listed: list[str] = field(default_factory=list)
    """A sentence for each file that has any."""
    warnings: list[str] = field(default_factory=list)
    """Where the links would probably be better with one of them."""

    def lines(self) -> list[str]:
        return self.listed + [f"Warning: {warning}" for warning in self.warnings]


class _File:
    def __init__(self, path: Path, letter: str, options: ReadOptions, schema: Schema) -> None:
        self.letter, self.options = letter, options
        self.columns = columns = read_for(path, schema, options, ROWS_PREVIEWED)
        self.fields, table = fields_in(columns, options), columns.table
        self.unused = unused_columns(schema, columns)
        unknown = (
            set(self.unused[:_MOST_NAMED]) - set(columns.indexes.values()) - table.faults.keys()
        )
        looks = {n: likeness_of(self.header(n), table.column(n)) for n in sorted(unknown)}
        self.looks = {n: kind for n, kind in looks.items() if kind}

    def header(self, index: int) -> str:
        return self.columns.table.headers[index]

    def shown(self, index: int) -> str:
        return repr(self.header(index)[:_LONGEST_SHOWN])

    def candidates(self, name: str) -> list[int]:
        """The unknown columns that could hold a field: those whose header says so, if any does."""
        fitting = [n for n, kind in self.looks.items() if name in kind.fields]
        hinted = [n for n in fitting if self.looks[n].hinted]
        return (hinted or fitting)[:_MOST_SUGGESTED]


def left_out(
    files: Sequence[Path], options: Sequence[ReadOptions], schema: Schema, *, proposed: bool = True
) -> LeftOut:
    """From the headers and first rows. A file that cannot be read is its custodian's to report."""
    if not all(file.is_file() for file in files):  # A pipe can be read only once.
        return LeftOut()
    try:
        read = [_File(*one, schema) for one in zip(files, ascii_lowercase, options, strict=False)]
    except InputError:
        return LeftOut()
    also = "" if proposed else " The schema needs the field too."
    return LeftOut(
        {one.letter: list(map(one.header, one.unused)) for one in read},
        [_listing(one, len(read)) for one in read if one.unused],
        [warning + also for warning in _warnings(read, schema)],
    )


def _listing(file: _File, files: int) -> str:
    named = [
        file.shown(n) + (f" (looks like {file.looks[n].words})" if n in file.looks else "")
        for n in file.unused[:_MOST_NAMED]
    ]
    if more := len(file.unused) - len(named):
        named.append(f"and {more:,} more")
    advice = f" {_flag(file, files, 'FIELD')} uses one." if file.looks else ""
    return f"Columns left out of file {file.letter}: {', '.join(named)}.{advice}"


def _warnings(files: list[_File], schema: Schema) -> Iterator[str]:
    settled = {usual_name(one.name) for one in schema.fields}
    settled |= {"identifier"} if settled & {"medicare_family", "identifier_end"} else set()
    settled |= {usual_name(n) for f in files for n, to in f.options.columns.items() if not to}
    lacked: dict[tuple[_File, ...], list[str]] = {}
    for name in (*KINDS, "identifier"):
        if name not in {*settled, "location"}:
            lacked.setdefault(tuple(f for f in files if name not in f.fields), []).append(name)
    for lacking, names in lacked.items():
        if len(lacking) == len(files):
            for name in names:
                if name in _CHIEF_FIELDS and all(one.candidates(name) for one in files):
                    advice = [line for one in files for line in _advice(one, len(files), [name])]
                    yield " ".join([f"No column is read as {name}.", *advice])
        elif lacking:
            advice = [line for one in lacking for line in _advice(one, len(files), names)]
            yield " ".join([_only([f for f in files if f not in lacking], names), *advice])
    unplaced = [one for one in files if "location" not in one.fields]
    placed = [one for one in files if coordinate_text(one.columns) and one not in unplaced]
    if placed and unplaced and not settled & {"location", "coordinates", "latitude", "longitude"}:
        flags = (_flag(unplaced[0], len(files), axis) for axis in ("latitude", "longitude"))
        yield f"{_only(placed, ['coordinates'])} Give --gazetteer, or {' and '.join(flags)}."
    kinds = {kind for one in files if (kind := named_kind(one.columns, one.options))}
    if len(kinds) > 1 and "identifier" not in settled:
        yield (
            f"The identifiers are not used, as they seem to be {' and '.join(sorted(kinds))}. If "
            "they are one kind of number, name each with --column identifier=HEADER."
        )


def _only(having: list[_File], names: list[str]) -> str:
    letters = " and ".join(one.letter for one in having)
    whose = f"files {letters} have" if len(having) > 1 else f"file {letters} has"
    return f"Only {whose} {', '.join(names)}, so the links do without."


def _advice(file: _File, files: int, names: list[str]) -> Iterator[str]:
    found = {name: file.candidates(name) for name in names}
    for name, indexes in found.items():
        if indexes:
            flags = " or ".join(_flag(file, files, name, file.header(n)) for n in indexes)
            yield f"File {file.letter}'s {name} may be in another column: {flags}."
    if absent := [name for name in names if not found[name]]:
        which, name = (absent[0], absent[0]) if len(absent) == 1 else ("one of them", "FIELD")
        flag = _flag(file, files, name)
        yield f"If file {file.letter} has {which} under another header, give {flag}."


def _flag(file: _File, files: int, name: str, header: str = "HEADER") -> str:
    if len(header) > _LONGEST_SHOWN or not header.isprintable():
        header = "HEADER"
    whose = f"{file.letter}:" if files > 1 else ""
    return "--column " + shlex.quote(f"{whose}{name}={header}")
