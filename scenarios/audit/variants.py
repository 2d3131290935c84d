"""Variations on the presets, for generated people."""

from collections.abc import Collection
from typing import Any

from nearlink.core.schema.model import Schema, schema_from, schema_table
from nearlink.core.schema.presets import preset_schema
from nearlink.scenarios.people.records import GENERATED_FIELDS


def variant(
    preset: str,
    *hardening: dict[str, Any],
    only: Collection[str] = (),
    address_share: float | None = None,
    **keys: Any,
) -> Schema:
    """A preset for all the generated fields or some, with `[[hardening]]` tables and other keys."""
    table = schema_table(preset_schema(preset, only or GENERATED_FIELDS, address_share))
    return schema_from(table | keys | {"hardening": [*table["hardening"], *hardening]})
