"""SAS, Stata and SPSS files, with their dates and value labels."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from nearlink.core.errors import InputError
from nearlink.parties.tables import limits
from nearlink.parties.tables.memory import Budget
from nearlink.parties.tables.raw_table import IsKnown
from nearlink.parties.tables.typed_table import SAMPLE_ROWS, TypedColumn
from nearlink.parties.tables.typed_text import as_text

# By pyreadstat's name for the format. Stata before 13 starts with its version and byte order.
_SIGNATURES = {
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0",
    "sav": rb"\$FL[23]@",
}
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


def statistics_columns(
    content: bytes, path: Path, wanted: IsKnown, encoding: str | None, most_rows: int | None
) -> tuple[list[TypedColumn], int]:
    file = _File(content, path, encoding)
    names = [name for name in file.about.column_names if name]
    used = [name for name in names if wanted(name.strip())]
    limits.require_at_most(limits.MAX_COLUMNS, len(names), "columns", str(path))
    if rows := file.about.number_rows:  # The library sets aside room for as many as are claimed.
        limits.require_at_most(limits.MAX_ROWS, rows, "rows", str(path))
        Budget(str(path)).require(rows, len(used))
    whole = file.read(used or names[:1], most_rows or 0)
    height = max(map(len, whole.values()), default=0)
    return [_Column(name, file, whole.get(name), height) for name in names], height


class _File:
    def __init__(self, content: bytes, path: Path, encoding: str | None) -> None:
        self._content, self._path, self._encoding = content, path, encoding
        self._kind = kind_of_statistics(content) or ""
        self.about = self._parse(self._kind, content, metadataonly=True)[1]

    def read(self, names: Sequence[str] | None, rows: int) -> dict[str, pl.Series]:
        """With 0 `rows`, all of them."""
        options = {"usecols": names, "row_limit": rows, "disable_datetime_conversion": True}
        columns, about = self._parse(self._kind, self._content, **options)
        return {name: self._text(name, values, about) for name, values in columns.items()}

    @cached_property
    def sample(self) -> dict[str, pl.Series]:
        return self.read(None, SAMPLE_ROWS)

    @cached_property
    def _catalogue(self) -> dict[str, dict[Any, str]]:
        """SAS keeps value labels in a file of their own."""
        beside = self._path.with_suffix(".sas7bcat"), self._path.with_name("formats.sas7bcat")
        found = [path for path in beside if path.is_file() and self._kind == "sas7bdat"]
        labels = self._parse("sas7bcat", found[0].read_bytes())[1].value_labels if found else {}
        return {_format_name(name): own for name, own in labels.items()}

    def _parse(self, kind: str, content: bytes, **options: Any) -> Any:
        import pyreadstat

        read = getattr(pyreadstat, f"read_{kind}")
        try:
            return read(
                io.BytesIO(content), encoding=self._encoding, output_format="dict", **options
            )
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
            which = f"The catalogue beside {self._path}" if kind == "sas7bcat" else self._path
            raise InputError(
                f"{which} cannot be read: {str(error).rstrip('.')}. Export it again, or if its "
                "text is the trouble, give its encoding, as in --encoding windows-1252."
            ) from None

    def _text(self, name: str, values: Any, about: Any) -> pl.Series:
        stored = about.readstat_variable_types[name]
        if stored == "string":
            column = pl.Series(list(values), dtype=pl.String)
        else:  # Stata's usual number has 32 bits, too few for a long id.
            column = pl.Series(list(values), dtype=pl.Float64, strict=False).fill_nan(None)
            column = column.cast(pl.Float32) if stored == "float" else column
        shown = about.original_variable_types[name] or ""
        labels = about.variable_value_labels.get(name) or self._catalogue.get(
            _format_name(shown), {}
        )
        text = as_text(column)
        for pattern, (origin, ticks) in _DATES[self._kind].items():
            if stored != "string" and re.match(pattern, shown, re.IGNORECASE):
                days = (column.cast(pl.Float64) / ticks).floor() + (origin - date(1970, 1, 1)).days
                text = as_text(days.clip(-1e9, 1e9).cast(pl.Int32).cast(pl.Date))
                break
        known = {
            code: label
            for code, label in labels.items()
            if isinstance(code, str) == (stored == "string")
        }
        if not known:
            return text
        codes = pl.Series(list(known), dtype=column.dtype, strict=False)
        words = dict(zip(as_text(codes), known.values(), strict=True))
        return as_text(column).replace_strict(words, default=text, return_dtype=pl.String)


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
