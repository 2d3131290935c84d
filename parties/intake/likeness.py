"""What a column under an unknown header seems to hold. It is only ever a suggestion."""

import re
from typing import NamedTuple

import polars as pl

from nearlink.core.cleaning.v1.addresses import ADDRESS_PARTS
from nearlink.parties.tables.headers import Columns, usual_name

_ROWS_JUDGED, _MOST_JUDGED, _LONGEST = 200, 300, 100
_MOSTLY = 0.7
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NAMES = ("given_name", "surname")
_HINTED = {*_NAMES, *ADDRESS_PARTS, "date_of_birth", "street_number"}


class Likeness(NamedTuple):
    words: str
    fields: tuple[str, ...]
    """Those that it could supply."""
    hinted: bool = False
    """Whether its header points to the field as well."""


# What most values fit, and the least share of them that are distinct: a ward has only a few.
_BY_VALUES = {
    Likeness("a date", ("date_of_birth",)): (
        r"^(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2,4}|\p{L}{3,9} \d\d?,? \d{4})([T ]\d.*)?$"
        r"|^((19|20)\d\d[01]\d[0-3]\d|[0-3]\d[0-3]\d(19|20)\d\d)$",
        0,
    ),
    Likeness("an address", ("street",)): (
        r"(?i)^((unit|flat|apt)\.? )?\d[\w/-]*,? .*\p{L}{2}|^\p{L}[\p{L} .-]{5,} \d{1,3}\p{L}?$"
        r"|\p{L} (st|street|rd|road|ave|avenue|ln|lane|dr|drive)\.?$",
        0.3,
    ),
    Likeness("a name", _NAMES): (
        r"^\p{L}[\p{L}\p{M}'\x{2019}.-]+(,? [\p{L}\p{M}'\x{2019}.-]+){0,2}$",
        0.3,
    ),
}


def likeness_of(header: str, column: pl.Series) -> Likeness | None:
    hint = _field_in(header[:_LONGEST])
    if hint in ADDRESS_PARTS:
        return Likeness("part of an address", (hint,), hinted=True)
    values = column.head(_ROWS_JUDGED).str.head(_LONGEST).str.strip_chars()
    values = values.filter(values != "")
    for kind, (pattern, variety) in _BY_VALUES.items():
        fits = int(values.str.contains(pattern).sum()) > _MOSTLY * len(values)
        if fits and hint in kind.fields:
            return Likeness(kind.words, (hint,), hinted=True)
        if fits and values.n_unique() >= variety * len(values):
            return kind
    return None


def date_columns(columns: Columns) -> list[int]:
    """Those that hold dates, and no field."""
    table, used = columns.table, {*columns.indexes.values(), *columns.table.faults}
    unused = [index for index in range(len(table.headers)) if index not in used][:_MOST_JUDGED]
    kinds = {index: likeness_of("", table.column(index)) for index in unused}
    return [index for index, kind in kinds.items() if kind and "date_of_birth" in kind.fields]


def _field_in(header: str) -> str:
    """The last field that some of its words name: the suburb, for "mailing_address_city"."""
    words = _WORD.findall(header)
    runs = (words[start:end] for end in range(len(words), 0, -1) for start in range(end)[-3:])
    return next((name for run in runs if (name := usual_name("_".join(run))) in _HINTED), "")
