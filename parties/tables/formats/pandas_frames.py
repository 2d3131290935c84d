"""A pandas frame as a Polars one, whose columns are then read as a Parquet file's are."""

from typing import Any

import polars as pl

from nearlink.core.errors import InputError
from nearlink.parties.tables.formats.typed_text import decimal_text


def from_pandas(frame: Any) -> pl.DataFrame:
    levels = [name for name in frame.index.names if name and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    if len(set(map(str, frame.columns))) < len(frame.columns):
        raise InputError("The data frame has two columns with one name. Rename one.")
    return pl.DataFrame([_series(column).alias(str(name)) for name, column in frame.items()])


def _series(column: Any) -> pl.Series:
    from pandas.api.types import infer_dtype

    if column.dtype.kind == "f":  # Its width says which numbers have lost digits.
        width = "float64" if column.dtype.itemsize > 4 else "float32"
        return pl.Series(column.to_numpy(width, na_value=float("nan")))
    values = column.astype(object).where(column.notna(), None)
    match infer_dtype(values):
        case "floating" | "mixed-integer-float":
            return pl.Series(values.to_numpy(float))
        case "decimal":
            digits = ["" if number is None else f"{number:f}" for number in values]
            return decimal_text(pl.Series(digits))
        case "bytes":
            return pl.Series(values.tolist(), dtype=pl.Binary)
    try:
        return pl.Series(column.astype("string").fillna("").tolist(), dtype=pl.String)
    except UnicodeError:  # Left out like any other objects, in case nobody wants it.
        return pl.Series(values.tolist(), dtype=pl.Object)
