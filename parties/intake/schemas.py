"""Schema files: reading one, proposing one for some files, and writing it with comments."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomli_w

from nearlink.core.cleaning.v1.addresses import ADDRESS_PARTS
from nearlink.core.errors import InputError
from nearlink.core.schema.model import Schema, parse_schema, schema_table
from nearlink.core.schema.presets import KINDS, preset_schema
from nearlink.parties.geocoding.coordinates import coordinate_text, read_coordinates, swapped_error
from nearlink.parties.intake.fields import preview_columns
from nearlink.parties.intake.from_afar import offer_in
from nearlink.parties.intake.locations import look_swapped
from nearlink.parties.intake.offers import Offer, offer_of, shared_fields
from nearlink.parties.tables.headers import Columns
from nearlink.parties.tables.limits import MAX_SCHEMA_BYTES, read_file
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.parties.tables.reading import Source

_HEADING = (
    "# A nearlink schema. Every custodian uses the same one, and maps its own\n"
    "# columns to these fields with --column FIELD=HEADER.\n"
)
_COMMENTS = {
    "version": "of the cleaning, which decides the bits",
    "length": "bits in a record's filter",
    "load": "insertions for each bit; 0.69 sets half of the bits",
    "layout": '"single" mixes all fields in one filter; "fields" gives each its own',
    "similarity": '"centred", "dice" or "jaccard"',
    "hardening": "steps that make the filters harder to attack",
    "fields.kind": '"name", "text", "date", "category", "location", "identifier" or "suffix"',
    "fields.share": "of the bits, relative to the other fields",
    "fields.address": "the parts of an address count as one piece of evidence",
    "fields.ngram": "characters in a token",
    "fields.key": "fields with one key can match when their values are swapped",
    "fields.initial": "whether the first letter is a token of its own",
    "fields.tokens": '"digits", "parts", "year", or "near_year" for a year that comes from an age',
    "fields.role": "who else has a person's value, such as their family or household",
    "fields.method": '"cells", "simhash", "e2lsh-3d" or "e2lsh-2d"',
    "fields.finest_km": "the smallest cell, for cells",
    "fields.coarsest_km": "the largest cell, for cells",
    "fields.width_km": "the bucket's width, for e2lsh",
    "fields.meridian": "the prime meridian, for e2lsh-2d",
}
_COMMENT_COLUMN = 24


def read_schema_file(path: Path) -> str:
    try:
        return read_file(path, MAX_SCHEMA_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"The schema {path} is not UTF-8 text. Save it as UTF-8.") from None


def load_schema(path: Path) -> Schema:
    if path.suffix.lower() == ".json":
        raise InputError(
            f"{path} is taken for a clkhash schema, which only `nearlink encode` uses. "
            "Make a TOML schema with `nearlink schema`."
        )
    return parse_schema(read_schema_file(path), str(path))


def shared_schema(
    files: Sequence[Source],
    options_list: Sequence[ReadOptions] | None = None,
    preset: str = "standard",
) -> Schema:
    """The preset's schema for the fields that every file can supply."""
    options = options_list or [DEFAULT_OPTIONS] * len(files)
    previews = [preview_columns(*pair) for pair in zip(files, options, strict=True)]
    schema = schema_for([offer_of(*pair) for pair in zip(previews, options, strict=True)], preset)
    if any(field.kind == "location" for field in schema.fields):
        _refuse_swapped_axes(previews)
    return schema


def agreed_schema(
    files: Sequence[Path], options: Sequence[ReadOptions], preset: str
) -> tuple[Schema, list[Path]]:
    """As `shared_schema`, where a header or `check --json` may stand in. Also says which did."""
    offers, previews = zip(*map(offer_in, files, options), strict=True)
    schema = schema_for(offers, preset)
    if any(field.kind == "location" for field in schema.fields):
        _refuse_swapped_axes([columns for columns in previews if columns])
    return schema, [file for file, columns in zip(files, previews, strict=True) if not columns]


def schema_for(offers: Sequence[Offer], preset: str = "standard") -> Schema:
    shared = shared_fields(offers)
    pieces = {
        "location" if name in ADDRESS_PARTS else name
        for name in shared
        if KINDS.get(name) != "category" and name not in ("suffix", "second_surname")
    }
    if len(pieces) < 2:
        each = "; ".join(
            f"{offer.name} has {', '.join(n for n in KINDS if n in offer.fields) or 'none'}"
            for offer in offers
        )
        raise InputError(
            f"Too few columns to link on: {each}. Every file needs the same two or more of "
            "given_name, surname, date_of_birth, phone, email and an address. "
            "Name them with --column FIELD=HEADER, or give --schema."
        )
    return preset_schema(preset, shared)


def _refuse_swapped_axes(previews: list[Columns]) -> None:
    """Where both axes are within 90 degrees, only another file can show the swap."""
    placed = [
        (columns.table.name, read_coordinates(*text, columns.table.name).positions)
        for columns in previews
        if (text := coordinate_text(columns))
    ]
    for name, positions in placed[1:]:
        if look_swapped(positions, placed[0][1]):
            raise swapped_error(f"{placed[0][0]} or {name}", "they agree only the other way")


def schema_text(schema: Schema) -> str:
    """TOML, with each key explained where it first appears."""
    table, comments = schema_table(schema), dict(_COMMENTS)
    lists = {key: value for key, value in table.items() if _is_list_of_tables(value)}
    plain = {key: value for key, value in table.items() if key not in lists}
    blocks = [_HEADING, _lines(plain, "", comments)]
    for key, entries in lists.items():
        blocks += [f"[[{key}]]\n" + _lines(entry, f"{key}.", comments) for entry in entries]
    return "\n".join(blocks)


def _is_list_of_tables(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _lines(table: dict[str, Any], prefix: str, comments: dict[str, str]) -> str:
    lines = []
    for key in sorted(table, key=lambda key: key != "name"):
        if table[key] is not None:
            line = f"{key} = {inline_toml(table[key])}"
            comment = comments.pop(prefix + key, None)
            lines.append(f"{line:<{_COMMENT_COLUMN}} # {comment}\n" if comment else f"{line}\n")
    return "".join(lines)


def inline_toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{key} = {inline_toml(item)}" for key, item in value.items() if item is not None)
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline_toml, value))}]"
    return tomli_w.dumps({"key": value}).removeprefix("key = ").strip()
