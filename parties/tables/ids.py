"""Record ids. They are kept as written, so that links join back to the file."""

import polars as pl

from nearlink.core.base.arrays import Ints, distinct
from nearlink.core.errors import InputError
from nearlink.parties.tables.raw_table import Table, name_rows

_OTHER_COLUMN = "name another column with --column id=HEADER"


def checked_ids(ids: pl.Series, table: Table, may_repeat: bool = False) -> list[str]:
    if (absent := ids == "").any():
        rows = name_rows(table.rows[absent.to_numpy()])
        raise InputError(f"{table.name} has no id in {rows}. Fill it in, or {_OTHER_COLUMN}.")
    refuse_rounded_ids(ids, table)
    # Ids with different hashes differ, and a sort shows that quickly.
    in_doubt = not may_repeat and len(distinct(ids.hash().to_numpy())) < len(ids)
    if in_doubt and ids.n_unique() < len(ids):
        first = ids.filter(ids.is_duplicated())[0]
        rows = name_rows(table.rows[(ids == first).to_numpy()])
        raise InputError(
            f"{table.name}: the id {first[:60]!r} is repeated, in {rows}. "
            f"Give each record its own id, or {_OTHER_COLUMN}. If rows with one id are one "
            "person, give --column person=HEADER with the id's header."
        )
    return ids.to_list()


def person_labels(numbers: pl.Series, table: Table) -> Ints:
    """Rows that share a number get one label. Labels count up in the order of first rows."""
    if (absent := numbers == "").any():
        raise InputError(
            f"{table.name} has no person number in {name_rows(table.rows[absent.to_numpy()])}. "
            "Fill it in, or leave out --column person and give --dedupe."
        )
    refuse_rounded_ids(numbers, table)
    in_order = pl.Enum(numbers.unique(maintain_order=True))
    return numbers.cast(in_order).to_physical().cast(pl.Int64).to_numpy()


def refuse_rounded_ids(ids: pl.Series, table: Table) -> None:
    if (rounded := ids.str.contains(r"^\d([.,]\d+)?[eE]\+\d+$")).any():
        raise InputError(
            f"{table.name}: a spreadsheet has rounded the id in "
            f"{name_rows(table.rows[rounded.to_numpy()])} to a number like 1.2E+11. "
            "Export it again, with the id column formatted as text."
        )
