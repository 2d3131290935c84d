"""The lesson's schemas. They stay on version 1, whose cleaning the page's script repeats."""

from collections.abc import Collection

from nearlink.core.schema.model import Schema
from nearlink.core.schema.presets import preset_schema

VERSION = 1
ADDRESS_TEXT = ("street", "suburb", "postcode")
TEXT_FIELDS = ("given_name", "surname", "date_of_birth", "sex", *ADDRESS_TEXT)
DEGREES = ("latitude", "longitude")
COLUMNS = (*TEXT_FIELDS, *DEGREES)


def lesson_schema(
    preset: str = "standard", fields: Collection[str] = (*TEXT_FIELDS, "location")
) -> Schema:
    return preset_schema(preset, fields, version=VERSION)
