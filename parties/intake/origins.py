"""Which of a file's columns a schema is read from."""

from nearlink.core.cleaning.v1.addresses import ADDRESS_PARTS
from nearlink.core.cleaning.v1.names import NAME_PARTS
from nearlink.core.cleaning.v2.dates import DATE_PARTS
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.fields import read_columns
from nearlink.parties.tables.headers import Columns, usual_name
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.reading import Source

ALIAS = "previous_surname"
_MADE_FROM = {
    **{part: [["full_name"]] for part in NAME_PARTS},
    "date_of_birth": [list(DATE_PARTS)],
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
            own += [field.name] * ((field.name, field.kind) != ("identifier", "identifier"))
            needed.add(usual_name(field.name))
    return read_columns(source, options, own, needed.union(own), most_rows)


def alias_field(schema: Schema) -> str | None:
    """The field for which a previous surname is a second value."""
    roles = {usual_name(field.name): field.name for field in schema.fields}
    return None if schema.version == 1 or ALIAS in roles else roles.get("surname")


def origins_of(schema: Schema, columns: Columns) -> dict[str, list[str]]:
    """The headers that each field is made from."""
    street = ["street_number", "street", "street_type", "street_line_2"]
    origins = {"id": [columns.header("id")] if "id" in columns else []}
    for name in ["person", *[ALIAS] * bool(alias_field(schema))]:
        if name in columns:
            origins[name] = [columns.header(name)]
    for field in schema.fields:
        name, role = field.name, usual_name(field.name)
        if field.kind == "location":
            choices = [[f"{name}_latitude", f"{name}_longitude"], ["latitude", "longitude"]]
            choices += [["coordinates"], ["address", *ADDRESS_PARTS]]
        else:
            choices = [
                [name, *street] if role == "street" else [name],
                [role],
                *_MADE_FROM.get(role, [["address"]]),
            ]
        found = ([columns.header(n) for n in dict.fromkeys(c) if n in columns] for c in choices)
        origins[name] = next(filter(None, found), [])
    return origins


def unused_columns(schema: Schema, columns: Columns) -> list[int]:
    used = {header for headers in origins_of(schema, columns).values() for header in headers}
    return [n for n, header in enumerate(columns.table.headers) if header and header not in used]
