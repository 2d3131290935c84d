"""A column of numbers, dates or bytes as the text that a clean CSV file would hold."""

from datetime import date

import polars as pl

_OUT_OF_RANGE = "out of range"
_FIRST_DAY, _LAST_DAY = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))
_TICKS_A_DAY = {"ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}
_LAST_NANOSECOND_DAY = 2**63 // _TICKS_A_DAY["ns"] - 2
_SHORTEST_KEY_BYTES = 8
_UUID_GROUPS = r"^(.{8})(.{4})(.{4})(.{4})(.{12})$"


class NotTextError(Exception):
    """The column holds something else, which the message names."""


def as_text(column: pl.Series) -> pl.Series:
    """With "" for a null."""
    return _as_text(column).fill_null("")


def _as_text(column: pl.Series) -> pl.Series:
    kind = column.dtype
    if isinstance(kind, pl.BaseExtension):
        if kind.ext_name() != "arrow.uuid":
            raise NotTextError(f"values of the type {kind.ext_name()}")
        return uuid_text(column.ext.storage())
    if kind.is_nested():
        raise NotTextError("lists or records")
    if kind in (pl.Object, pl.Duration):
        raise NotTextError("Python objects" if kind == pl.Object else "lengths of time")
    if kind == pl.Binary:
        return _bytes_text(column)
    if kind.is_decimal():
        return decimal_text(column.cast(pl.String))
    if kind.is_float():
        return _float_text(column)
    if kind in (pl.Date, pl.Datetime):
        return _date_text(column)
    return column.cast(pl.String)


def uuid_text(column: pl.Series) -> pl.Series:
    return column.bin.encode("hex").str.replace(_UUID_GROUPS, "$1-$2-$3-$4-$5")


def decimal_text(digits: pl.Series) -> pl.Series:
    """Databases export whole numbers as decimals, with a scale of their own choosing."""
    return digits.str.replace(r"\.0*$", "")


def _float_text(column: pl.Series) -> pl.Series:
    """A column of whole numbers turns into floats when it has a gap.

    One too long for its float has lost digits. It is written as a spreadsheet writes a number
    that it has rounded, which nothing takes for an id, a phone number or a date.
    """
    column = column if column.dtype == pl.Float64 else column.cast(pl.Float32)
    column = column.fill_nan(None)
    exact = 2.0**53 if column.dtype == pl.Float64 else 2.0**24
    rounded = (column.is_finite() & (column.abs() >= exact)).arg_true()
    integer = column.cast(pl.Int64, strict=False).cast(pl.String)
    whole = pl.when(column == column.round()).then(integer)
    text = pl.select(pl.coalesce(whole, column.cast(pl.String))).to_series()
    return text.scatter(rounded, pl.Series([f"{n:e}" for n in column[rounded]], dtype=pl.String))


def _date_text(column: pl.Series) -> pl.Series:
    """Databases store "infinity" as the largest number, which is on no calendar."""
    unit = getattr(column.dtype, "time_unit", None)
    days = column.to_physical() // _TICKS_A_DAY.get(str(unit), 1)
    if unit == "ns":  # These reach only from 1677 to 2262, and the ends stand for something else.
        real = days.abs() < _LAST_NANOSECOND_DAY
    else:
        real = days.is_between(_FIRST_DAY, _LAST_DAY)
    text = pl.when(real).then(column).cast(pl.String)
    return pl.select(pl.when(~real).then(pl.lit(_OUT_OF_RANGE)).otherwise(text)).to_series()


def _bytes_text(column: pl.Series) -> pl.Series:
    """Older writers do not mark text as text. Other bytes of one length are keys or hashes."""
    try:
        text = column.cast(pl.String)
    except pl.exceptions.PolarsError:
        text = None
    if text is not None and not text.str.contains(r"[\x00-\x08]").any():
        return text
    sizes = column.bin.size().drop_nulls().unique()
    if len(sizes) == 1 and sizes[0] >= _SHORTEST_KEY_BYTES:
        return column.bin.encode("hex")
    raise NotTextError("bytes that are not UTF-8 text")
