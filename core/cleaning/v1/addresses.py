"""The parts of an address, from whichever columns a file has."""

import re
from collections.abc import Mapping

import polars as pl

from nearlink.core.cleaning.v1.spellings import AUSTRALIAN_STATES, STATES, STREET_TYPES
from nearlink.core.cleaning.v1.values import MAX_VALUE_CHARACTERS, fold, fold_series, is_placeholder

ADDRESS_PARTS = ("street", "suburb", "postcode", "state")
_COUNTRY = re.compile(r"(?: |^)(?:(?<!south )(?<!western )australia|usa|uk|united \w+)[ ,]*$")
_POSTCODE = re.compile(
    r"(?: |^)(?<!box )(\d{3,5}(?: \d{4})?"
    r"|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)$"
)
_POSTCODE_FIRST = re.compile(r"(?<=, )(\d{4,5}) ([^,\d]+)$")
_BREAK = re.compile(r"[,;\n]")
_LONGEST_STATE = 3
_ONLY_A_UNIT = re.compile(r"(?:(?:unit|u|flat|apt|apartment|suite|level|lot) ?)?[\d ]+[a-z]?")


def address_parts(columns: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    """Street, suburb, postcode and state, as far as the file has them."""
    parts = {name: columns[name] for name in ADDRESS_PARTS if name in columns}
    if "street" in parts and "street_type" in columns:
        parts["street"] += " " + columns["street_type"]
    only_street_names = "street" in parts and not _mostly(parts["street"].str.contains(r"\d"))
    if "street" in parts and "street_number" in columns:
        parts["street"] = columns["street_number"] + " " + parts["street"]
    elif "address" in columns and ("street" not in parts or only_street_names):
        if "suburb" in parts:
            parts["street"] = _without_ending(columns["address"], parts)
        else:
            parts = _split_lines(columns["address"]) | {
                name: part for name, part in parts.items() if name != "street"
            }
    if "street" in parts and "street_line_2" in columns:
        parts["street"] += " " + columns["street_line_2"]
    return parts


def _mostly(found: pl.Series) -> bool:
    return 2 * found.sum() > len(found)


def _without_ending(lines: pl.Series, parts: dict[str, pl.Series]) -> pl.Series:
    """Lines may repeat the suburb, state and postcode that have columns of their own."""
    street = fold_series(lines)
    for name in ("postcode", "state", "suburb"):
        if name in parts:
            street = street.str.strip_suffix(" " + fold_series(parts[name]))
    return street


def _split_lines(lines: pl.Series) -> dict[str, pl.Series]:
    written = lines.to_list()
    split = {line: split_address(line) for line in set(written)}
    schema = dict.fromkeys(ADDRESS_PARTS, pl.String)
    frame = pl.DataFrame([split[line] for line in written], schema, orient="row")
    filled = frame.filter(pl.any_horizontal(pl.all() != ""))
    return {
        name: frame[name]
        for name in ADDRESS_PARTS
        if name == "street" or _mostly(filled[name] != "")
    }


def split_address(line: str) -> tuple[str, str, str, str]:
    """Street, suburb, postcode and state of a one-line address, with or without commas."""
    if len(line) > MAX_VALUE_CHARACTERS:
        return line, "", "", ""
    if is_placeholder(line):
        return "", "", "", ""
    text = _COUNTRY.sub("", ", ".join(filter(None, map(fold, _BREAK.split(line))))).strip(" ,")
    if continental := _POSTCODE_FIRST.search(text):
        postcode, suburb = continental.groups()
        if suburb not in STATES and not suburb.endswith(tuple(f" {t}" for t in STREET_TYPES)):
            return text[: continental.start()].replace(",", "").strip(), suburb, postcode, ""
    text, postcode = _cut_postcode(text)
    text, state = _cut_state(text, bool(postcode))
    if state and not postcode:
        text, postcode = _cut_postcode(text)
    street, suburb = _cut_suburb(text, bool(state or postcode))
    return street, suburb, postcode, state


def _cut_postcode(text: str) -> tuple[str, str]:
    found = _POSTCODE.search(text)
    return (text[: found.start()].strip(" ,"), found[1]) if found else (text, "")


def _cut_state(text: str, before_postcode: bool) -> tuple[str, str]:
    words = text.split(" ")
    for size in range(min(_LONGEST_STATE, len(words) - 1), 0, -1):
        rest, state = " ".join(words[:-size]), " ".join(words[-size:])
        if state not in STATES:
            continue
        if state != STATES[state] and not (size > 1 and state in AUSTRALIAN_STATES):
            # Mount Victoria and Washington are places too, so a suburb must be left over.
            is_state = _cut_suburb(rest.strip(","), False)[1] not in ("", "mount", "mt", "port")
        elif state in AUSTRALIAN_STATES:
            is_state = True
        else:
            is_state = before_postcode or (rest.endswith(",") and state not in STREET_TYPES)
        if is_state:
            return rest.strip(" ,"), state
    return text, ""


def _cut_suburb(text: str, expected: bool) -> tuple[str, str]:
    street, comma, suburb = text.rpartition(", ")
    if comma and not _ONLY_A_UNIT.fullmatch(street) and not suburb[0].isdigit():
        return street.replace(",", ""), suburb
    words = text.replace(",", "").split()
    named_from = max((n + 1 for n, word in enumerate(words) if word[0].isdigit()), default=0)
    # The first street type after the street's name: "12 Grove Rd St Kilda" ends at "Rd".
    for index in range(named_from + 1, len(words)):
        if words[index] in STREET_TYPES:
            end = index + 1 + (words[index + 1 : index + 2] in (["road"], ["rd"], ["street"]))
            return " ".join(words[:end]), " ".join(words[end:])
    if not expected:
        return " ".join(words), ""
    end = named_from + 2 if named_from else 0
    end = min(end, max(len(words) - 1, 0))
    return " ".join(words[:end]), " ".join(words[end:])
