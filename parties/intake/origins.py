"""Which of a file's columns a schema is read from."""

import re

from nearlink.core.cleaning.v1.addresses import ADDRESS_PARTS
from nearlink.core.cleaning.v1.names import NAME_PARTS
from nearlink.core.cleaning.v2.dates import DATE_PARTS
from nearlink.core.schema.model import Schema
from nearlink.core.schema.presets import DERIVED_FIELDS
from nearlink.parties.intake.fields import read_columns
from nearlink.parties.tables.headers import Columns, usual_name
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.reading import Source

_ALIAS = re.compile(r"previous_((\w+?)(?:_[2-4])?)|(phone|email)_[2-4]")
_STREET = ["street_number", "street", "street_type", "street_line_2"]
_WHERE = {f"previous_{name}" for name in ("street", "address", "suburb", "postcode")}
_JOINED = {"surname": "second_surname", "identifier": "medicare_place"}
_MADE_FROM = {
    **{part: [["full_name"]] for part in NAME_PARTS},
    "date_of_birth": [list(DATE_PARTS), ["age", "age_on"]],
    "second_surname": [["surname"], ["full_name"]],
    "medicare_family": [["identifier"]],
    "identifier_end": [["identifier"]],
    "suffix": [["surname"], ["full_name"]],
}


def read_for(
    source: Source, schema: Schema, options: ReadOptions, most_rows: int | None = None
) -> Columns:
    own, needed = [], {"id"}
    for field in schema.fields:
        if field.kind == "location":
            own += [f"{field.name}_latitude", f"{field.name}_longitude"]
            needed |= {"latitude", "longitude"}
        else:
            # A column headed "identifier" is the record's id, unless the file has a better one.
            usual = (field.name, field.kind) == ("identifier", "identifier")
            if not (usual or (schema.version > 2 and field.name in DERIVED_FIELDS)):
                own.append(field.name)
            needed.add(usual_name(field.name))
    return read_columns(source, options, own, needed.union(own), most_rows, schema.version)


def alias_columns(schema: Schema, columns: Columns) -> list[str]:
    """Those with a former or further value of one of the schema's fields."""
    roles = {usual_name(field.name) for field in schema.fields}
    if roles & set(ADDRESS_PARTS) and not _WHERE.isdisjoint(columns.indexes):
        roles |= {*ADDRESS_PARTS, *_STREET, "address"}
    else:
        roles -= set(ADDRESS_PARTS)
    roles |= {"full_name"} if roles & set(NAME_PARTS) else set()
    return [
        name
        for name in (columns.indexes if schema.version > 1 else ())
        if name not in roles
        and (found := _ALIAS.fullmatch(name))
        and not roles.isdisjoint(found.groups())
    ]


def is_alias(name: str) -> bool:
    return bool(_ALIAS.fullmatch(name))


def origins_of(schema: Schema, columns: Columns) -> dict[str, list[str]]:
    """The headers that each field is made from."""
    origins = {"id": [columns.header("id")] if "id" in columns else []}
    for name in ["person", *alias_columns(schema, columns)]:
        if name in columns:
            origins[name] = [columns.header(name)]
    for field in schema.fields:
        name, role = field.name, usual_name(field.name)
        if field.kind == "location":
            choices = [[f"{name}_latitude", f"{name}_longitude"], ["latitude", "longitude"]]
            choices += [["coordinates"], ["address", *ADDRESS_PARTS]]
        else:
            choices = [
                [name, *_STREET] if role == "street" else [name],
                [role],
                *_MADE_FROM.get(role, [["address"]]),
            ]
        found = ([columns.header(n) for n in dict.fromkeys(c) if n in columns] for c in choices)
        origins[name] = next(filter(None, found), [])
        if role == "date_of_birth" and getattr(field, "tokens", "") == "near_year":
            ages = [columns.header(n) for n in ("age", "age_on") if n in columns]
            origins[name] = list(dict.fromkeys(origins[name] + ages))
        part = _JOINED.get(role, "")
        if part in columns and schema.version > 2 and _joins(part, schema):
            origins[name].append(columns.header(part))
    return origins


def _joins(part: str, schema: Schema) -> bool:
    names = {field.name for field in schema.fields}
    return "medicare_family" in names if part == "medicare_place" else part not in names


def unused_columns(schema: Schema, columns: Columns) -> list[int]:
    used = {header for headers in origins_of(schema, columns).values() for header in headers}
    return [n for n, header in enumerate(columns.table.headers) if header and header not in used]
