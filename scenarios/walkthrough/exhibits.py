"""What the page's script reads: the run's people and scores, the presets, and cleaning's tables."""

import unicodedata
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from nearlink.core.cleaning.v1 import dates, spellings, values
from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.core.schema.model import schema_table
from nearlink.protocol.wire.hashing import TAG
from nearlink.scenarios.walkthrough.places import home_map
from nearlink.scenarios.walkthrough.recording import DECIMALS, THRESHOLD, Holding, Recording
from nearlink.scenarios.walkthrough.schemas import COLUMNS, lesson_schema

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


def run_data(run: Recording) -> dict[str, Any]:
    return {
        "lists": {p: _people(own, run.result.link_ids[p]) for p, own in run.holdings.items()},
        "truth": run.true_rows(),
        "scores": run.scores,
        "threshold": THRESHOLD,
        "automatic": _automatic_threshold(run),
        "decimals": DECIMALS,
        "master": run.keys.master.hex(),
        "map": home_map(pl.concat(own.table for own in run.holdings.values())),
    }


def _automatic_threshold(run: Recording) -> float:
    filters = [own.filters for own in run.holdings.values()]
    return link_filters(filters, Scoring(), run.schema).summary.comparisons[0].threshold


def _people(own: Holding, link_ids: dict[str, str]) -> list[dict[str, Any]]:
    at = own.records.positions["location"]
    return [
        {
            "id": id_,
            "name": name,
            "written": own.table.select(COLUMNS).row(row, named=True),
            "cleaned": {field: column[row] for field, column in own.records.text.items()}
            | {"location": None if np.isnan(north) else (north, at.longitude[row])},
            "clk": own.filters[row].tobytes().hex(),
            "row": own.sent_as[row],
            "linkId": link_ids[id_],
        }
        for row, (id_, name, north) in enumerate(
            zip(own.table["id"], own.names, at.latitude, strict=True)
        )
    ]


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
