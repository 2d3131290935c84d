"""Variations on the presets, for generated people."""

from typing import Any

from nearlink.core.schema.model import Schema, schema_from, schema_table
from nearlink.core.schema.presets import preset_schema
from nearlink.scenarios.people.records import GENERATED_FIELDS


def variant(preset: str, *hardening: dict[str, Any], only: tuple[str, ...] = ()) -> Schema:
    """A preset with these `[[hardening]]` tables added, for all the generated fields or some."""
    table = schema_table(preset_schema(preset, only or GENERATED_FIELDS))
    return schema_from(table | {"hardening": [*table["hardening"], *hardening]})
