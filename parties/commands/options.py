"""The flags for reading a file, shared by every command that reads one.

Each is a list, so that `link` can take one a file. A command declares them as
`column: ColumnOption = None`, and hands them to `read_options` or `per_file_options`.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from string import ascii_lowercase
from typing import Annotated, TypeAlias

import typer

from nearlink.core.errors import InputError
from nearlink.parties.tables.options import ReadOptions

_Values: TypeAlias = Sequence[str] | None
_FOR_ONE_FILE = re.compile(r"([a-z]):(?!\\)(.*)", re.DOTALL)

ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=HEADER",
        help="The column of a field, the id or the person. FIELD= leaves it out. Repeatable.",
    ),
]
DateFormatOption = Annotated[
    list[str] | None,
    typer.Option(
        "--date-format", metavar="FORMAT", help="Such as DD/MM/YYYY, MM/DD/YYYY or days-since-1960."
    ),
]
GazetteerOption = Annotated[
    list[str] | None,
    typer.Option(
        "--gazetteer", metavar="FILE", help="Addresses or places with coordinates, for geocoding."
    ),
]
EncodingOption = Annotated[
    list[str] | None,
    typer.Option("--encoding", metavar="NAME", help="A text file's encoding, such as cp1250."),
]
SheetOption = Annotated[
    list[str] | None, typer.Option("--sheet", metavar="NAME", help="A workbook's sheet.")
]
CodesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--codes",
        metavar="FIELD:CODE=VALUE,...",
        help="What a field's codes mean, such as sex:0=F,1=M. Repeatable.",
    ),
]
AgeOnOption = Annotated[
    list[str] | None,
    typer.Option("--age-on", metavar="DATE", help="The date of a file's ages, as 2026-06-30."),
]
DedupeOption = Annotated[
    bool | None,
    typer.Option(
        "--dedupe/--no-dedupe",
        help="Also find the people who repeat within a file. Else as in the previous run.",
        show_default=False,
    ),
]


def read_options(
    column: _Values = None,
    date_format: _Values = None,
    gazetteer: _Values = None,
    encoding: _Values = None,
    sheet: _Values = None,
    codes: _Values = None,
    age_on: _Values = None,
    *,
    dedupe: bool = False,
) -> ReadOptions:
    """Options for one file. Where a flag is repeated, the last one counts."""
    columns = {}
    for pair in column or ():
        name, equals, header = pair.partition("=")
        if not equals or not name.strip():
            raise InputError(
                f"--column {pair!r} is not FIELD=HEADER. Write it like --column surname=FAMILY."
            )
        columns[name.strip().lower()] = header.strip()
    return ReadOptions(
        columns=columns,
        date_format=date_format[-1] if date_format else None,
        gazetteer=Path(gazetteer[-1]).expanduser() if gazetteer else None,
        encoding=encoding[-1] if encoding else None,
        sheet=sheet[-1] if sheet else None,
        dedupe=dedupe,
        codes=_read_codes(codes or ()),
        age_on=age_on[-1] if age_on else None,
    )


def _read_codes(flags: Sequence[str]) -> dict[str, dict[str, str]]:
    codes: dict[str, dict[str, str]] = {}
    for flag in flags:
        name, _, listed = flag.partition(":")
        for pair in re.split(r",(?=[^,=]*=)", listed):
            code, equals, meaning = pair.partition("=")
            if not (equals and name.strip()):
                raise InputError(
                    f"--codes {flag!r} is not FIELD:CODE=VALUE. Write it like --codes sex:0=F,1=M."
                )
            codes.setdefault(name.strip().lower(), {})[code.strip()] = meaning.strip()
    return codes


def per_file_options(
    count: int,
    column: _Values = None,
    date_format: _Values = None,
    gazetteer: _Values = None,
    encoding: _Values = None,
    sheet: _Values = None,
    codes: _Values = None,
    age_on: _Values = None,
    *,
    dedupe: bool = False,
) -> list[ReadOptions]:
    """Options for each of several files. A value that starts `b:` is for the second alone."""
    flags = (column, date_format, gazetteer, encoding, sheet, codes, age_on)
    letters = ascii_lowercase[:count]
    return [
        read_options(
            *(_values_for(letter, letters, values or ()) for values in flags), dedupe=dedupe
        )
        for letter in letters
    ]


def _values_for(letter: str, letters: str, values: Sequence[str]) -> list[str]:
    """A file's own values come last, so that they win over those for all files."""
    common, own = [], []
    for value in values:
        prefixed = _FOR_ONE_FILE.fullmatch(value)
        if not prefixed:
            common.append(value)
        elif prefixed[1] not in letters:
            raise InputError(
                f"{value!r} is for file {prefixed[1]}, but the files are {', '.join(letters)}. "
                "Correct the letter."
            )
        elif prefixed[1] == letter:
            own.append(prefixed[2])
    return common + own
