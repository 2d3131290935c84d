"""Ready-made schemas for whichever of the usual fields the custodians share."""

from collections.abc import Collection
from typing import Any

from nearlink.core.errors import InputError
from nearlink.core.schema import SCHEMA_VERSION, Schema, schema_from

PRESETS = ("standard", "article", "ngram", "fields")
KINDS = {
    "given_name": "name",
    "middle_name": "name",
    "surname": "name",
    "date_of_birth": "date",
    "sex": "category",
    "phone": "text",
    "email": "text",
    "street": "text",
    "suburb": "text",
    "postcode": "text",
    "state": "category",
    "location": "location",
}
"""The fields that presets know, and their kinds."""


def preset_schema(preset: str, available: Collection[str] = tuple(KINDS)) -> Schema:
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    fields: list[dict[str, Any]] = [
        {"name": name, "kind": kind} for name, kind in KINDS.items() if name in available
    ]
    return schema_from({"version": SCHEMA_VERSION, "fields": fields})
