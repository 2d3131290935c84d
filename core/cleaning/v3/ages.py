"""An age as a year of birth. Times are in years, with fractions."""

import polars as pl

from nearlink.core.cleaning.v1.values import is_placeholder

_OLDEST = 120
_UNIT = r"(y|j|a[nñ]|mo|m|w|d)\p{L}*\.?(?: old)?|y/o|[岁歳세]"
_AGE = rf"(?i)^([0-9]{{1,3}})(?:[.,]([0-9]+))?\s*(?:{_UNIT})?$"
_WITH_MONTHS = r"(?i)^(\d+\s*y\p{L}*),?\s*\d+\s*m\p{L}*$"
# The oldest are often lumped together, and surveys code "refused" as a negative number.
_NO_AGE = r"(?i)^(?:[>≥].*|\d+\s*(?:\+|(?:and|or) (?:over|older))|-\d+(?:[.,]0+)?)$"
_ARABIC_DIGITS = {chr(zero + n): str(n) for zero in (0x660, 0x6F0) for n in range(10)}
_UNITS_A_YEAR = {"mo": 12.0, "m": 12.0, "w": 52.18, "d": 365.25}


def read_ages(written: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The middle of each age, so 46.5 for "46", or null. And which values are unreadable."""
    text = written.str.normalize("NFKC").str.replace_many(_ARABIC_DIGITS)
    text = text.str.replace(_WITH_MONTHS, "$1").str.replace(r"^<\s*1\b", "0")
    whole, fraction, unit = (text.str.extract(_AGE, group) for group in (1, 2, 3))
    # Among whole ages, 46.0 is one of them. At worst that is half a year out.
    part = ("0." + fraction).cast(pl.Float64).replace(0.0, None).fill_null(0.5)
    per_year = unit.str.to_lowercase().replace_strict(_UNITS_A_YEAR, default=1.0)
    ages = (whole.cast(pl.Float64) + part) / per_year.cast(pl.Float64)
    odd = text.filter(ages.is_null()).unique().to_list()
    missing = text.is_in([one for one in odd if is_placeholder(one)]) | text.str.contains(_NO_AGE)
    return ages.set((ages > _OLDEST).fill_null(False), None), ages.is_null() & ~missing


def in_years(dates: pl.Series) -> pl.Series:
    """Of cleaned dates. One with no day or month is taken at its middle."""
    year, month, day = (
        dates.str.slice(*part).cast(pl.Float64, strict=False) for part in ((0, 4), (4, 2), (6, 2))
    )
    within = ((month - 1 + day.fill_null(15) / 31) / 12).fill_null(0.5)
    return year + within.clip(0, 0.999)


def birth_years(ages: pl.Series, on: pl.Series) -> pl.Series:
    """The likelier of the two years that fit."""
    return (on - ages).floor().cast(pl.Int64).cast(pl.String).fill_null("")
