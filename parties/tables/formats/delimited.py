"""CSV and its relatives, as people save them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl
from charset_normalizer import from_bytes

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.errors import InputError
from nearlink.parties.tables import limits
from nearlink.parties.tables.memory import Budget
from nearlink.parties.tables.raw_table import (
    HEADER_SEARCH_ROWS,
    IsKnown,
    Table,
    find_header,
    name_rows,
)

_SEPARATORS = ",;\t|"
WINDOWS = "Windows-1252"
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "utf_32": "UTF-32", "cp1252": WINDOWS}
_SPACED_BY_NULS = re.compile(rb"(?:[^\0]\0){4}|(?:[^\0]\0\0\0){4}")
_CELLS_PER_BATCH = 500_000
_BLOCK_BYTES = 2**17  # Stays in the processor's cache.


def read_delimited(
    content: bytes,
    name: str,
    is_known: IsKnown,
    encoding: str | None = None,
    most_rows: int | None = None,
    headerless: Mapping[int, Sequence[str]] | None = None,
    verbatim: bool = False,
) -> Table:
    """`headerless` gives the headers of files that have none, by their number of columns."""
    _refuse_long_lines(content, name)
    budget = Budget(name)
    budget.require(text_bytes=len(content))
    if content.isascii() and not encoding:
        read_as = _ENCODINGS["utf_8"]
    else:
        text, read_as = _decode(content, name, encoding)
        content = text.removeprefix("\ufeff").encode(errors="replace")
        del text
    if _SPACED_BY_NULS.search(content, 0, 1024):
        raise InputError(
            f"{name} has NULs between its letters, as UTF-16 or UTF-32 has. Save it as UTF-8 CSV, "
            "or give --encoding utf-16-le, utf-16-be, utf-32-le or utf-32-be."
        )
    notes = []
    if read_as == WINDOWS and not encoding:
        notes.append("It is not UTF-8, and was read as Windows-1252. --encoding changes that.")
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = [line.decode() for line in islice(io.BytesIO(content), HEADER_SEARCH_ROWS)]
    separator, headers, skip, known = _find_layout(lines, name, is_known)
    if not known and headerless and len(first := lines[0].split("\t")) in headerless:
        separator, headers, skip = "\t", list(headerless[len(first)]), 0
    body = content[sum(len(line.encode()) for line in lines[:skip]) :]
    del content
    count = _line_ends(body) + (not body.endswith(b"\n"))
    limits.require_at_most(limits.MAX_ROWS, count, "rows", name)
    budget.require(count, known, len(headers) - known, len(body))
    cells = None if most_rows else _read_regular(body, separator, len(headers), count)
    if cells is not None:
        numbers, trimmed = np.arange(len(cells)) + skip + 1, _is_trimmed(body, separator)
        return Table(name, headers, cells, numbers, notes, read_as, trimmed=trimmed)
    rows = _checked_rows(body, separator, headers, name, skip + 1, notes, verbatim)
    with _long_cells():
        return replace(_collect(islice(rows, most_rows), name, headers, notes), encoding=read_as)


@contextmanager
def _long_cells() -> Iterator[None]:
    """A column of notes may hold anything that fits on a line. The setting is the process's."""
    before = csv.field_size_limit(limits.MAX_LINE_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _refuse_long_lines(content: bytes, name: str) -> None:
    start = 0
    while len(content) - start > limits.MAX_LINE_BYTES:
        stop = start + limits.MAX_LINE_BYTES
        end = max(content.rfind(b"\n", start, stop), content.rfind(b"\r", start, stop))
        if end < 0:
            row = content.count(b"\n", 0, start) + 1
            columns = max(content.count(mark.encode(), start, stop) for mark in _SEPARATORS)
            limits.require_at_most(limits.MAX_COLUMNS, columns, "columns", f"{name}, row {row},")
            raise limits.past_limit(
                limits.MAX_CELL_CHARACTERS, "characters a cell", f"{name}, row {row},"
            )
        start = end + 1


def _decode(content: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    if encoding:
        try:
            return content.decode(encoding), encoding
        except (LookupError, ValueError):
            raise InputError(f"{name} is not in the encoding {encoding!r}. Check it.") from None
    # Names are too few and odd to judge by, so nothing is sampled: the first that fits is taken.
    match = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=list(_ENCODINGS), preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(
            f"{name} is not text in UTF-8 or Windows-1252, nor marked as UTF-16. Save it as UTF-8 "
            "CSV, or give its encoding, as in --encoding cp1251 or --encoding utf-16-le."
        )
    return str(match), _ENCODINGS[match.encoding]


def _find_layout(lines: list[str], name: str, is_known: IsKnown) -> tuple[str, list[str], int, int]:
    """The separator, the headers, the lines up to and with them, and how many are known."""
    layouts = []
    for separator in _SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows: list[list[str]] = []
        ends = []
        with suppress(csv.Error):  # The fault is named, with its row, when the body is read.
            for row in reader:
                where = f"{name}, row {len(rows) + 1},"
                limits.require_at_most(limits.MAX_COLUMNS, len(row), "columns", where)
                rows.append(row)
                ends.append(reader.line_num)
        merit, index = find_header(rows, is_known)
        if merit[1]:
            layouts.append((merit, separator, rows[index], ends[index]))
    if not layouts:
        longest = max(map(len, lines), default=0)
        limits.require_at_most(limits.MAX_CELL_CHARACTERS, longest, "characters a cell", name)
        raise InputError(f"{name} is empty. Export it again, with a header and the records.")
    merit, separator, headers, end = max(layouts, key=lambda layout: layout[0])
    return separator, headers, end, merit[0]


def _read_regular(body: bytes, separator: str, width: int, count: int) -> pl.DataFrame | None:
    """The fast way, for a file with no quotes whose rows are all whole."""
    if width == 1 or b'"' in body:
        return None
    marks = (block.compress(_ends_of_cells(block, separator)) for block in _blocks(body))
    outline = b"".join(map(np.ndarray.tobytes, marks)).removesuffix(b"\n")
    # With as many marks as whole rows have, each line end must be in its place among them.
    if len(outline) != count * width - 1 or outline[width - 1 :: width] != b"\n" * (count - 1):
        return None
    # With a header of ours, Polars cannot take the first cell for the mark of a compressed file.
    header = separator.join(map(str, range(width))).encode() + b"\n"
    cells = pl.read_csv(header + body, separator=separator, quote_char=None, infer_schema=False)
    return cells.fill_null("")


def _blocks(body: bytes, overlap: int = 0) -> Iterator[Ints]:
    """The bytes, signed, so that all beyond ASCII are below a space."""
    text = np.frombuffer(body, np.int8)
    return (text[at : at + _BLOCK_BYTES + overlap] for at in range(0, len(text), _BLOCK_BYTES))


def _ends_of_cells(block: Ints, separator: str) -> Mask:
    ends: Mask = (block == ord(separator)) | (block == ord("\n"))
    return ends


def _line_ends(body: bytes) -> int:
    """As `bytes.count`, which takes several times as long."""
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in _blocks(body))


def _is_trimmed(body: bytes, separator: str) -> bool:
    """Whether every cell starts and ends with a visible ASCII character, if it has any."""
    for block in _blocks(body, overlap=1):
        edge = _ends_of_cells(block, separator)
        blank = (block <= ord(" ")) & ~edge
        if (edge[1:] & blank[:-1]).any() or (edge[:-1] & blank[1:]).any():
            return False
    return all(
        ord(" ") < end < 128 or chr(end) in (separator, "\n") for end in body[:1] + body[-1:]
    )


def _checked_rows(
    body: bytes,
    separator: str,
    headers: list[str],
    name: str,
    first: int,
    notes: list[str],
    verbatim: bool,
) -> Iterator[tuple[int, list[str]]]:
    """Each row and its number. One whose cells may have slipped stops the reading."""
    lines = io.TextIOWrapper(io.BytesIO(body), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=not verbatim, strict=True)
    width = len(headers)
    named = max(index for index, header in enumerate(headers, 1) if header.strip())
    footer: list[int] = []
    number, line = first - 1, 0
    usual = (0, 0)  # The first record's row and its cells, which every other must have too.
    try:
        for number, row in enumerate(reader, first):
            if not row:
                line += 1
                continue
            if reader.line_num > line + 1 and _swallows_rows(row, separator):
                raise _stray_quote(name, number)
            line = reader.line_num
            if len(row) != usual[1] or footer:
                where = f"{name}, row {number},"
                limits.require_at_most(limits.MAX_COLUMNS, len(row), "columns", where)
                if not "".join(row).strip(" \t\0\x1a"):
                    if len(row) == width:
                        yield number, row
                    continue
                if len(row) == 1 < named:
                    footer.append(number)
                    continue
                if footer:
                    raise _ragged(name, footer[0], 1, width)
                if usual[1] or len(row) < named:
                    odd = usual if len(row) == width else (number, len(row))
                    raise _ragged(name, *odd, width)
                usual = (number, len(row))
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise _ragged(name, number, len(row), width)
                row = (row + [""] * width)[:width]
            yield number, row
    except csv.Error as error:
        if "field limit" in str(error):
            where = f"{name}, row {number + 1},"
            if reader.line_num > line + 1:
                where += " has a quotation mark that is not closed, or"
            raise limits.past_limit(csv.field_size_limit(), "characters a cell", where) from None
        raise _stray_quote(name, number + 1) from None
    if footer:
        notes.append(f"Left out {name_rows(footer)}: text below the table.")


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Whether each line of a row that spans several would be a whole row by itself."""
    lines = separator.join(row).split("\n")
    return len(row) > 1 and all(line.count(separator) >= len(row) - 1 for line in lines if line)


def _stray_quote(name: str, row: int) -> InputError:
    return InputError(
        f'{name}, row {row}: a quotation mark (") is not closed where its cell ends. '
        "Remove it, or save the file again from a spreadsheet."
    )


def _ragged(name: str, row: int, cells: int, width: int) -> InputError:
    return InputError(
        f"{name}, row {row}, has {cells} cell{'s' * (cells > 1)} but the header has {width}. "
        "Look there for a lost separator, or for one inside a value that is not in quotes."
    )


def _collect(
    rows: Iterator[tuple[int, list[str]]], name: str, headers: list[str], notes: list[str]
) -> Table:
    schema = dict.fromkeys(map(str, range(len(headers))), pl.String)
    frames, numbers = [pl.DataFrame(schema=schema)], [np.empty(0, int)]
    while batch := list(islice(rows, _CELLS_PER_BATCH // len(headers))):
        frames.append(pl.DataFrame([row for _, row in batch], schema, orient="row"))
        numbers.append(np.array([number for number, _ in batch]))
    return Table(name, headers, pl.concat(frames), np.concatenate(numbers), notes)
