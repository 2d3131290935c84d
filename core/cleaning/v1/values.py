"""Cleaning that every custodian applies alike, so that one value has one spelling."""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import cache

import polars as pl
from anyascii import anyascii

from nearlink.core.base.arrays import Ints
from nearlink.core.cleaning.v1.spellings import (
    ADDRESS_WORDS,
    PLACEHOLDERS,
    PLACEHOLDERS_OR_NAMES,
    SEXES,
    STATES,
)

MAX_VALUE_CHARACTERS = 500
_PLAIN = r"^[A-Za-z0-9]+( [A-Za-z0-9]+)*$"
_MARKUP = re.compile(r"\x1b\[[0-9;]*m|</?(?:b|i|u|p|br|em|strong|span|div)\b[^<>]*>")
_NO_VALUE = re.compile(r"\s*(#(N/A|[A-Z/0]+[!?])|\\N|<NA>|\(blank\))\s*")
_INSIDE_WORDS = "'`?\u2018\u2019\u02bb\u02bc\ufffd"
_PHONE_DIGITS = 9
_SHORT_FORMS = {f" {a} ": f" {b} " for a, b in ADDRESS_WORDS.items() if a != b}


def clean_series(values: pl.Series, kind: str, role: str, copies: Ints | None = None) -> pl.Series:
    """Clean a name, text or category column, with null for what is unreadable.

    `role` is the field's usual name, such as "postcode", if it has one. `copies` says how many
    rows have each value, if that is not one.
    """
    values = values.fill_null("")
    too_long = values.str.len_chars() > MAX_VALUE_CHARACTERS
    values = _set(values, too_long, "")
    folded = fold_series(values)
    missing = folded.is_in([*PLACEHOLDERS, ""])
    if kind == "name":
        missing &= ~values.str.strip_chars().is_in([word.title() for word in PLACEHOLDERS_OR_NAMES])
        cleaned = folded.set(~folded.str.contains(r"\p{L}"), None)
    elif role == "postcode":
        cleaned = _postcode(folded, copies)
    elif role in _BY_ROLE:
        cleaned = _BY_ROLE[role](values, folded)
    else:
        cleaned = folded
    return _set(_set(cleaned, missing, ""), too_long, None)


def _set(values: pl.Series, rows: pl.Series, value: str | None) -> pl.Series:
    """`Series.set` copies the column even for no rows."""
    return values.set(rows, value) if rows.any() else values


def fold(text: str) -> str:
    """Lower-case words with one space between them, and no accents or punctuation."""
    if text.isascii() and text.replace(" ", "").isalnum():
        return " ".join(text.lower().split())
    if _NO_VALUE.fullmatch(text):
        return ""
    bare = _MARKUP.sub("", html.unescape(text)).replace("\u00b4", "'")
    letters = map(_fold_character, unicodedata.normalize("NFKC", bare).casefold())
    return " ".join("".join(letters).split())


def fold_series(values: pl.Series) -> pl.Series:
    """`fold` for each value. Most need no more than lower case."""
    if (plain := values.str.contains(_PLAIN)).all():
        return values.str.to_lowercase()
    rest = (~plain).arg_true()
    folded = pl.Series([fold(value) for value in values.gather(rest).to_list()], dtype=pl.String)
    return values.str.to_lowercase().scatter(rest, folded)


def replace_rare(values: pl.Series, pattern: str, by: str) -> pl.Series:
    """As `str.replace`, which takes several times as long as a search to find nothing."""
    if not (found := values.str.contains(pattern)).any():
        return values
    rows = found.arg_true()
    return values.clone().scatter(rows, values.gather(rows).str.replace(pattern, by))


def is_placeholder(text: str) -> bool:
    folded = fold(text)
    return not folded or folded in PLACEHOLDERS


@cache
def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    if character in _INSIDE_WORDS or category == "Cf":
        return ""
    if category[0] not in "LMN":
        return " "
    # Many Chinese characters share a sound, so spelling them out would merge different names.
    if unicodedata.name(character, "").startswith("CJK"):
        return character
    latin = "".join(filter(str.isalnum, anyascii(character).lower()))
    return latin or (character if category == "Lo" else "")


def _address(_: pl.Series, folded: pl.Series) -> pl.Series:
    # One long text is quicker than many short ones, and folding leaves no line break in a value.
    text = " " + folded.str.join(" \n ") + " "
    # Neighbours share a space, so the first pass may replace only every other word.
    text = text.str.replace_many(_SHORT_FORMS).str.replace_many(_SHORT_FORMS)
    lines = text.str.strip_prefix(" ").str.strip_suffix(" ").str.split(" \n ")
    short: pl.Series = lines.item()
    return short.head(len(folded))


def _sex(_: pl.Series, folded: pl.Series) -> pl.Series:
    words = folded.str.replace(r"^(\d) 0$", "$1").str.replace_all(" ", "", literal=True)
    return words.replace_strict(SEXES, default=None)


def _state(_: pl.Series, folded: pl.Series) -> pl.Series:
    return folded.replace(STATES).str.replace_all(" ", "", literal=True)


def _postcode(folded: pl.Series, copies: Ints | None) -> pl.Series:
    """Drops the ".0" of a number and the last four of ZIP+4, and restores a lost first zero."""
    codes = folded.str.replace(r"^(\d+) 0+$", "$1").str.replace_all(" ", "", literal=True)
    codes = codes.str.replace(r"^(\d{5})\d{4}$", "$1").str.replace(r"^0+$", "")
    four, five = (codes.str.contains(rf"^\d{{{size}}}$").to_numpy() for size in (4, 5))
    rows = 1 if copies is None else copies
    width = 5 if (five * rows).sum() > (four * rows).sum() else 4
    return codes.str.zfill(width).zip_with(codes.str.contains(r"^\d{3,4}$"), codes)


def _phone(values: pl.Series, folded: pl.Series) -> pl.Series:
    """The last digits only, which are the same with and without a country code."""
    whole = folded.str.replace(r"^(\d{6,}) 0$", "$1")
    digits = whole.str.replace_all(r"\D", "").str.tail(_PHONE_DIGITS)
    unreadable = (digits == "") | values.str.contains(r"\d[eE]\+\d")
    return digits.str.replace(r"^(0+|9+)$", "").set(unreadable, None)


_BY_ROLE: dict[str, Callable[[pl.Series, pl.Series], pl.Series]] = {
    "street": _address,
    "suburb": _address,
    "sex": _sex,
    "state": _state,
    "phone": _phone,
}
