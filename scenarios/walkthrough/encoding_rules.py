"""What the page's script needs to compute real CLKs: the presets, and the tables for cleaning."""

import unicodedata
from functools import cache
from typing import Any

from nearlink.core.cleaning.v1 import dates, spellings, values
from nearlink.core.schema.model import schema_table
from nearlink.protocol.wire.hashing import TAG
from nearlink.scenarios.walkthrough.schemas import lesson_schema

# `fields` is left out: its score needs weights that are learnt from two whole files.
PRESETS = {
    "standard": "This one, which the run used, compares an address by spelling and by map cells.",
    "ngram": "This one is the classic CLK. It compares an address by its spelling alone.",
    "article": "This one is from Wilko Henecka's article “Distance aware address encoding for "
    "Privacy-Preserving Record Linkage” (2019). It compares an address by its position alone.",
    "hardened": "This one is standard, mixed again: each bit sent is 1 if an odd number of five "
    "secretly chosen bits are 1. Small likenesses fade, and a token has no bits of its own.",
}
# The alphabets and punctuation; kana; Korean; ligatures; wide letters. Chinese needs no table.
_FOLDED = ((0x20, 0x2070), (0x3000, 0x3100), (0xAC00, 0xD7A4), (0xFB00, 0xFB07), (0xFF01, 0xFF9F))


def encoding_rules() -> dict[str, Any]:
    return {
        "tag": TAG,
        "presets": {name: _preset(name) for name in PRESETS},
        "folds": _folds(),
        "addressWords": spellings.ADDRESS_WORDS,
        "sexes": spellings.SEXES,
        "placeholders": sorted(spellings.PLACEHOLDERS),
        "placeholdersOrNames": sorted(spellings.PLACEHOLDERS_OR_NAMES),
        "noDates": sorted(dates._NO_DATE),
    }


def _preset(name: str) -> dict[str, Any]:
    schema = lesson_schema(name)
    table: dict[str, Any] = schema_table(schema) | {"name": name, "words": PRESETS[name]}
    for entry, field in zip(table["fields"], schema.fields, strict=True):
        entry["insertions"] = schema.insertions(field)
    return table


@cache
def _folds() -> list[tuple[int, str]]:
    """For each run of characters, the first, and what each becomes with "|" between."""
    return [(start, "|".join(map(_fold, range(start, stop)))) for start, stop in _FOLDED]


def _fold(code: int) -> str:
    """What cleaning makes of a character inside a word, or "?" if the page must refuse it."""
    character = chr(code)
    if character in "<&\\" or unicodedata.category(character) == "Cn":
        return "?"  # Markup is cleaned by context, and a browser may know a newer Unicode.
    return values.fold(f"0{character}0")[1:-1]
