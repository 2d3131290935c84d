"""A program that unpacks a workbook, within a budget of memory.

The library lays a sheet out in full, up to its farthest cell, and copies a shared text into every
cell that has it. If that does not fit it aborts, so it gets a process of its own.

Standard input is a line of JSON, [budget, sheet or null], and then the workbook. Standard output
is a line of JSON with the sheets' titles, and then for each wanted sheet a line with a size,
followed by an Arrow stream of that size.
"""

import json
import sys
from contextlib import suppress
from typing import Any

from nearlink.parties.tables.memory import address_space

DAMAGED = 3


def wanted_titles(titles: list[str], sheet: str | None) -> list[str]:
    return [title for title in titles if sheet is None or title.lower() == sheet.lower()]


def main() -> None:
    import fastexcel
    import pyarrow as pa

    source, sink = sys.stdin.buffer, sys.stdout.buffer
    budget, sheet = json.loads(source.readline())
    content = source.read()
    _limit_memory(budget)
    try:
        book = fastexcel.read_excel(content)
        sink.write(json.dumps(book.sheet_names).encode() + b"\n")
        for title in wanted_titles(book.sheet_names, sheet):
            sink.flush()
            cells = pa.record_batch(
                book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            )
            sink.write(b"%d\n" % _write(cells, pa.MockOutputStream()).size())
            _write(cells, sink)
            del cells
    except MemoryError:
        raise
    except BaseException:  # The library panics on some damage, and a panic is no Exception.
        sys.exit(DAMAGED)


def _write(cells: Any, sink: Any) -> Any:
    import pyarrow as pa

    with pa.ipc.new_stream(sink, cells.schema) as stream:
        stream.write(cells)
    return sink


def _limit_memory(budget: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold the records.
        if mapped := address_space():
            with suppress(ValueError):  # The user's own limit is lower.
                resource.setrlimit(resource.RLIMIT_AS, (mapped + budget,) * 2)


if __name__ == "__main__":
    main()
