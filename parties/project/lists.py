"""The short lists that an officer types or fills in, in any format that a table may have."""

from collections.abc import Sequence

import polars as pl

from nearlink.core.errors import InputError
from nearlink.parties.storage.spreadsheet import unguarded
from nearlink.parties.tables.headers import header_key, list_headers
from nearlink.parties.tables.ids import refuse_rounded_ids
from nearlink.parties.tables.reading import Source, read_table


def read_list(
    source: Source, flag: str, needed: Sequence[str], optional: Sequence[str], example: str
) -> list[tuple[int, dict[str, str]]]:
    """Each row's number and its cells, which are empty where an optional column is absent."""
    names = {header_key(name): name for name in (*needed, *optional)}
    table = read_table(source, lambda cell: header_key(cell) in names)
    columns: dict[str, pl.Series] = {}
    for index, header in enumerate(table.headers):
        if name := names.get(header_key(header)):
            if name in columns:
                raise InputError(f"{flag}: {table.name} has two columns {name}. Remove one.")
            columns[name] = unguarded(table.column(index))
            refuse_rounded_ids(columns[name], table)
    if missing := [name for name in needed if name not in columns]:
        raise InputError(
            f"{flag}: {table.name} has no column {missing[0]}. Give it the header {example}. "
            f"Its first row is {list_headers(table)}."
        )
    empty = dict.fromkeys(optional, "")
    rows = zip(table.rows.tolist(), pl.DataFrame(columns).to_dicts(), strict=True)
    return [(line, empty | cells) for line, cells in rows]
