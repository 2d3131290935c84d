"""SAS, Stata and SPSS files, with their dates and value labels."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

import msgspec
import polars as pl

from nearlink.core.errors import InputError
from nearlink.parties.tables import limits
from nearlink.parties.tables.formats import statistics_reader
from nearlink.parties.tables.formats.statistics_reader import Parsed, receive, send
from nearlink.parties.tables.formats.typed_table import SAMPLE_ROWS, TypedColumn
from nearlink.parties.tables.formats.typed_text import as_text
from nearlink.parties.tables.memory import Budget
from nearlink.parties.tables.raw_table import IsKnown

# By pyreadstat's name for the format. Stata before 13 starts with its version and byte order.
_SIGNATURES = {
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0",
    "sav": rb"\$FL[23]@",
}
_TRANSPORT_RECORD = 80
_1960, _1582 = date(1960, 1, 1), date(1582, 10, 14)
_SAS_DATES = {
    r"DATETIME|DATEAMPM|MDYAMPM|NLDATM|EURDFDT|DT[A-Z]+|(?:[BE]|IS)8601D[NTXZ]": (_1960, 86_400),
    r"DATE|DDMMYY|MMDDYY|YYMM|MMYY|MONYY|YYMON|WEEKDAT|WORDDAT|NLDATE|EURDF|JULIAN|YEAR\d*\.?$"
    r"|(?:[BE]|IS)8601DA": (_1960, 1),
}
# A date is a number with one of these display formats: its origin, and its ticks in a day.
# pyreadstat's own conversion knows only a few of them.
_DATES = {
    "sas7bdat": _SAS_DATES,
    "xport": _SAS_DATES,
    "dta": {r"%-?t?d": (_1960, 1), r"%-?tc": (_1960, 86_400_000)},
    "sav": {r"[AEJS]?DATE|YMDHMS|MOYR": (_1582, 86_400)},
}


def kind_of_statistics(content: bytes) -> str | None:
    return next((kind for kind, start in _SIGNATURES.items() if re.match(start, content)), None)


@contextmanager
def statistics_columns(
    content: bytes, path: Path, wanted: IsKnown, encoding: str | None, most_rows: int | None
) -> Iterator[tuple[list[TypedColumn], int]]:
    """The columns and their height. They can be read until the block ends."""
    budget, pipe = Budget(str(path)), subprocess.PIPE
    command = [sys.executable, "-P", "-m", statistics_reader.__name__, str(int(budget.free))]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env
    ) as reader:
        try:
            file = _File(reader, content, path, encoding)
            names, claimed = list(file.about.types), file.about.rows or 0
            used = [name for name in names if wanted(name.strip())]
            limits.require_at_most(limits.MAX_COLUMNS, len(names), "columns", str(path))
            # The library sets aside room for as many rows as are claimed.
            limits.require_at_most(limits.MAX_ROWS, claimed, "rows", str(path))
            budget.require(claimed, len(used))
            whole = file.read(used or names[:1], most_rows or 0)
            height = max(map(len, whole.values()), default=0)
            if height < min(claimed, most_rows or claimed):
                raise _unreadable(path, "It has fewer rows than it says")
            yield [_Column(name, file, whole.get(name), height) for name in names], height
        finally:
            reader.kill()
            with suppress(BrokenPipeError):
                reader.communicate()


def _unreadable(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} cannot be read: {cause.rstrip('.')}. Export it again, or if its text is the "
        "trouble, give its encoding, as in --encoding windows-1252."
    )


class _File:
    def __init__(
        self, reader: subprocess.Popen[bytes], content: bytes, path: Path, encoding: str | None
    ) -> None:
        self._reader, self._path, self._encoding = reader, path, encoding
        self._kind = kind_of_statistics(content) or ""
        if self._kind == "xport" and len(content) % _TRANSPORT_RECORD:
            raise _unreadable(path, "It was cut short")
        self.about = self._parse(path, self._kind, content, metadataonly=True)
        # SAS keeps value labels in a file of their own.
        beside = path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")
        self._catalogue = {}
        for found in [one for one in beside if self._kind == "sas7bdat" and one.is_file()][:1]:
            labels = self._parse(found, "sas7bcat", found.read_bytes()).labels
            self._catalogue = {_format_name(name): own for name, own in labels.items()}

    def read(self, names: Sequence[str], rows: int) -> dict[str, pl.Series]:
        """With 0 `rows`, all of them."""
        options = {"usecols": names, "row_limit": rows, "disable_datetime_conversion": True}
        parsed = self._parse(self._path, self._kind, None, **options)
        if parsed.columns.keys() != parsed.types.keys() or set(names) - parsed.types.keys():
            raise _unreadable(self._path, "Two of its columns have one name")
        return {name: self._text(name, parsed) for name in parsed.columns}

    @cached_property
    def sample(self) -> dict[str, pl.Series]:
        return self.read(list(self.about.types), SAMPLE_ROWS)

    def _parse(self, path: Path, kind: str, content: bytes | None, **options: object) -> Parsed:
        assert self._reader.stdin and self._reader.stdout
        try:
            send(self._reader.stdin, [kind, content, options | {"encoding": self._encoding}])
            parsed = msgspec.msgpack.decode(receive(self._reader.stdout), type=Parsed)
        except (BrokenPipeError, msgspec.DecodeError):
            raise _unreadable(path, "It is damaged, or too large for the memory here") from None
        if parsed.error is not None:
            raise _unreadable(path, parsed.error)
        return parsed

    def _text(self, name: str, parsed: Parsed) -> pl.Series:
        stored, shown = parsed.types[name], parsed.formats.get(name) or ""
        is_text = stored == "string"
        # Stata's usual number has 32 bits, too few for a long id.
        dtype = pl.String if is_text else pl.Float32 if stored == "float" else pl.Float64
        column = pl.Series(parsed.columns[name], dtype=dtype, strict=False)
        text = codes = as_text(column)
        for pattern, (origin, ticks) in _DATES[self._kind].items():
            if not is_text and re.match(pattern, shown, re.IGNORECASE):
                days = (column.cast(pl.Float64).fill_nan(None) / ticks).floor()
                days += (origin - date(1970, 1, 1)).days
                text = as_text(days.clip(-1e9, 1e9).cast(pl.Int32).cast(pl.Date))
                break
        labels = parsed.labels.get(name) or self._catalogue.get(_format_name(shown), [])
        if known := {code: word for code, word in labels if isinstance(code, str) == is_text}:
            labelled = as_text(pl.Series(list(known), dtype=dtype, strict=False))
            words = dict(zip(labelled, known.values(), strict=True))
            return codes.replace_strict(words, default=text, return_dtype=pl.String)
        return text


def _format_name(shown: str) -> str:
    """Less its width and its point."""
    return re.sub(r"[\d.]+$", "", shown).upper()


@dataclass(frozen=True)
class _Column:
    header: str
    file: _File
    whole: pl.Series | None
    height: int

    def text(self, rows: int) -> pl.Series:
        if self.whole is None:
            return self.file.read([self.header], self.height)[self.header].head(rows)
        return self.whole.head(rows)

    def beginnings(self, rows_at_once: int) -> Iterator[pl.Series]:
        start = self.file.sample[self.header].head(min(rows_at_once, self.height))
        yield start.str.head(limits.UNUSED_CELL_CHARACTERS)
        if len(start) < self.height:
            rest = self.text(self.height).str.head(limits.UNUSED_CELL_CHARACTERS)
            for at in range(len(start), self.height, rows_at_once):
                yield rest.slice(at, rows_at_once)
