"""A custodian's file as the lab's subjects."""

from msgspec.structs import replace

from nearlink.core.base.arrays import Filters
from nearlink.core.errors import InputError
from nearlink.core.schema.fields import LocationField
from nearlink.core.schema.model import MAX_FIELDS, Schema
from nearlink.parties.intake.ages import with_dated_ages
from nearlink.parties.intake.fields import available_fields
from nearlink.parties.intake.load import load_records
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from nearlink.parties.tables.reading import Source
from nearlink.scenarios.audit.subjects import OwnFile


def with_positions(schema: Schema, source: Source, options: ReadOptions) -> Schema:
    """A schema without positions can still leak them, so they are read too."""
    fields = schema.fields
    has_room = len(fields) < MAX_FIELDS and all("location" not in (f.kind, f.name) for f in fields)
    if has_room and "location" in available_fields(source, options):
        return replace(schema, layout="single", fields=(*fields, LocationField(name="location")))
    return schema


def own_file(
    source: Source,
    schema: Schema,
    options: ReadOptions = DEFAULT_OPTIONS,
    clks: Filters | None = None,
) -> tuple[OwnFile, list[str]]:
    """With the reader's warnings."""
    (options,) = with_dated_ages([source], [options], schema)
    intake = load_records(source, with_positions(schema, source, options), options)
    if clks is not None and len(clks) != intake.records.count:
        raise InputError(
            f"There are {len(clks):,} CLKs, and the file has {intake.records.count:,} rows. Row n "
            "must be the record behind CLK n, so give the very file that was encoded."
        )
    return OwnFile(intake.records, schema, clks), intake.notes
