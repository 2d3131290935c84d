"""Generated people, already encoded."""

from functools import cache

from nearlink.core.schema.presets import preset_schema
from nearlink.scenarios.evaluation.in_process import encode_all
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.records import GENERATED_FIELDS, records_of


@cache
def encoded_people(records, preset="standard", seed=1, **options):
    people = generate(records, seed=seed, **options)
    schema = preset_schema(preset, GENERATED_FIELDS)
    filters = encode_all([records_of(table, schema) for table in people.tables], schema, seed)
    return people, schema, filters
