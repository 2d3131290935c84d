"""Which gazetteer a file is geocoded with."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import polars as pl

from nearlink.core.cleaning.v1.values import clean_series
from nearlink.parties.geocoding.gazetteer import Gazetteer, bundled_places, read_gazetteer

_SHARE_THAT_MUST_BE_KNOWN = 0.8
_ROWS_SAMPLED = 2000

_bundled = cache(bundled_places)


def choose_gazetteer(given: Path | None, parts: Mapping[str, pl.Series]) -> Gazetteer | None:
    """The user's, or else the bundled places if the file's addresses really are in them."""
    if given:
        return read_gazetteer(given)
    if "suburb" not in parts:
        return None
    sample = pl.DataFrame(
        {name: clean_series(part.head(_ROWS_SAMPLED), "text", name) for name, part in parts.items()}
    )
    if not _mostly_known(sample, ["suburb", "state"] if "state" in parts else ["suburb"]):
        return None
    if "postcode" in parts and _mostly_known(sample, ["suburb", "postcode"]):
        return Gazetteer(_bundled())
    # The bundled postcodes are invented, so they must not place an address with a real one.
    return Gazetteer(_bundled().with_columns(postcode=pl.lit("")))


def _mostly_known(sample: pl.DataFrame, names: list[str]) -> bool:
    filled = sample.filter(pl.all_horizontal(pl.col(names) != ""))
    known = filled.join(_bundled(), on=names, how="semi")
    return len(known) >= max(1, _SHARE_THAT_MUST_BE_KNOWN * len(filled))
