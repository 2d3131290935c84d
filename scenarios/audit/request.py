"""From what a user asks to audit, to the lab that does it."""

from nearlink.core.schema.model import Schema
from nearlink.parties.intake.schemas import shared_schema
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.reading import Source
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.own_file import own_file
from nearlink.scenarios.audit.schemas import variant


def lab_for(
    source: Source | None, schema: Schema | str, options: ReadOptions, seed: int, protocol: str
) -> tuple[Lab, list[str]]:
    """With the reader's warnings. A preset's name stands for its schema for these people."""
    if source is None:
        return Lab(
            variant(schema) if isinstance(schema, str) else schema, seed, protocol=protocol
        ), []
    if isinstance(schema, str):
        schema = shared_schema([source], [options], schema)
    subjects, warnings = own_file(source, schema, options)
    return Lab(schema, seed, subjects, protocol), warnings
