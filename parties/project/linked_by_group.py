"""The share of each group that was linked, so that an analyst can see who is missed."""

from collections.abc import Sequence

import polars as pl

from nearlink.core.errors import InputError
from nearlink.core.schema.model import Schema
from nearlink.parties.tables.headers import HeaderMatcher, header_key, list_headers
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.reading import Source, read_table

MAX_GROUPS = 200
NO_GROUP = "(none)"
_LONGEST_SHOWN = 40


def read_groups(
    files: Sequence[Source], options: Sequence[ReadOptions], schema: Schema, header: str
) -> list[pl.Series | None]:
    """Each record's group, or None for a file without the column. Some file must have it."""
    found: list[pl.Series | None] = []
    others, wanted = [], header_key(header)
    own = [field.name for field in schema.fields]
    for file, reading in zip(files, options, strict=True):
        is_field = HeaderMatcher(reading.columns, own, version=schema.version).is_known
        table = read_table(file, lambda cell: is_field(cell) or header_key(cell) == wanted, reading)  # noqa: B023
        named = [n for n, one in enumerate(table.headers) if wanted and header_key(one) == wanted]
        if len(named) > 1:
            raise InputError(f"{table.name} has two columns named {header!r}. Rename one.")
        groups = table.column(named[0]).replace("", NO_GROUP) if named else None
        if groups is not None and (count := groups.n_unique()) > MAX_GROUPS:
            raise InputError(
                f"{table.name}: {header!r} has {count:,} values. Give --by a column with "
                f"{MAX_GROUPS} or fewer, such as an age band."
            )
        found.append(groups)
        others.append(f"{table.name} has {list_headers(table)}")
    if all(groups is None for groups in found):
        raise InputError(f"There is no column {header!r} for --by: {'; '.join(others)}.")
    return found


def share_linked(groups: pl.Series, persons: pl.Series, linked: pl.Series) -> pl.DataFrame:
    """All three have an entry a row. A person whose rows are in two groups counts in both."""
    if len(groups) != len(persons):
        raise InputError("A file changed during the run, so --by cannot be read. Run it again.")
    return (
        pl.DataFrame({"group": groups, "person": persons, "linked": linked})
        .unique()
        .group_by("group")
        .agg(people=pl.len(), linked=pl.sum("linked"))
        .with_columns(share=(pl.col("linked") / pl.col("people")).round(4))
        .sort("group")
    )


def describe_groups(title: str, shares: pl.DataFrame, unit: str = "people") -> str:
    names = [repr(group[:_LONGEST_SHOWN])[1:-1] for group in shares["group"]]
    width = max(map(len, names))
    lines = (
        f"  {name:<{width}}  {share:>6.1%}  ({linked:,} of {people:,} {unit})"
        for name, (people, linked, share) in zip(
            names, shares["people", "linked", "share"].rows(), strict=True
        )
    )
    return "\n".join([title, *lines])
