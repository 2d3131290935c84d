"""The schema, and the presets that make one."""

from nearlink.core.schema.model import parse_schema as parse_schema  # A released path.
