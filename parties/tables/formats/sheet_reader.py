"""A program that unpacks a workbook, within a budget of memory.

The library lays a sheet out in full, up to its farthest cell, and copies a shared text into every
cell that has it. If that does not fit it aborts, so it gets a process of its own.

Standard input is a line of JSON, [budget, sheet or null], and then the workbook. Standard output
is a line of JSON with the sheets' titles, and then for each wanted sheet a line with a size,
followed by an Arrow stream of that size.
"""

import json
import sys
from typing import Any

from nearlink.parties.tables.memory import limit_memory

DAMAGED = 3


def wanted_titles(titles: list[str], sheet: str | None) -> list[str]:
    return [title for title in titles if sheet is None or title.lower() == sheet.lower()]


def main() -> None:
    import fastexcel
    import pyarrow as pa
    import pyarrow.compute  # Before the limit, which is for the workbook alone.

    source, sink = sys.stdin.buffer, sys.stdout.buffer
    budget, sheet = json.loads(source.readline())
    content = source.read()
    limit_memory(budget)
    try:
        book = fastexcel.read_excel(content)
        sink.write(json.dumps(book.sheet_names).encode() + b"\n")
        for title in wanted_titles(book.sheet_names, sheet):
            sink.flush()
            cells = _cells(book, title)
            sink.write(b"%d\n" % _write(cells, pa.MockOutputStream()).size())
            _write(cells, sink)
            del cells
    except MemoryError:
        raise
    except BaseException:  # The library panics on some damage, and a panic is no Exception.
        sys.exit(DAMAGED)


def _cells(book: Any, title: str) -> Any:
    """A spreadsheet keeps 15 digits of a number, so a longer one is shown as rounded."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def load(kind: str) -> Any:
        return pa.record_batch(book.load_sheet(title, header_row=None, skip_rows=0, dtypes=kind))

    cells = load("string")
    long = [pc.match_substring_regex(column, r"^[0-9]{16,}$") for column in cells.columns]
    if indexes := [index for index, found in enumerate(long) if found.true_count]:
        # Only a number has a truth value. Text that is all digits has none.
        truths = load("boolean")
        for index in indexes:
            rounded = pc.and_(long[index], pc.is_valid(truths[index])).fill_null(False)
            shown = [f"{float(text):.14e}" for text in cells[index].filter(rounded).to_pylist()]
            column = pc.replace_with_mask(cells[index], rounded, pa.array(shown, cells[index].type))
            cells = cells.set_column(index, cells.field(index), column)
    return cells


def _write(cells: Any, sink: Any) -> Any:
    import pyarrow as pa

    with pa.ipc.new_stream(sink, cells.schema) as stream:
        stream.write(cells)
    return sink


if __name__ == "__main__":
    main()
