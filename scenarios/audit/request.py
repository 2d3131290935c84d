"""From what a user asks to audit, to the lab that does it."""

from dataclasses import replace
from pathlib import Path

from msgspec import structs

from nearlink.core.errors import InputError
from nearlink.core.schema.model import Schema
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.intake.fields import available_fields
from nearlink.parties.intake.schemas import load_schema, shared_schema
from nearlink.parties.offline.clk_file import Clks, read_clks
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.reading import Source
from nearlink.scenarios.audit.encoder_function import Encoder, bits_from
from nearlink.scenarios.audit.lab import Lab
from nearlink.scenarios.audit.results import preset_origin
from nearlink.scenarios.audit.subjects import own_file
from nearlink.scenarios.audit.variants import variant

_STAND_IN = "ngram"
"""The preset that is most like other tools' schemas."""


def lab_for(
    source: Source | None,
    schema: Schema | Path | str | None,
    options: ReadOptions,
    seed: int,
    protocol: str = "clk",
    clks: Clks | Path | Encoder | None = None,
) -> tuple[Lab, str, list[str]]:
    """With a name for the encoding, and the reader's warnings. Text is a preset's name."""
    if clks is not None and protocol != "clk":
        raise InputError("CLKs made elsewhere are audited as they are. Leave the protocol out.")
    if callable(clks):
        if schema is not None:
            raise InputError("A schema and a function both choose the encoding. Give one of them.")
        lab, notes = _lab_of(source, _stand_in(source, options), options, seed)
        length = bits_from(clks, lab.draw(1, fewest=1).records).shape[1]
        sized = structs.replace(lab.schema, length=length)
        return replace(lab, schema=sized, encoder=clks, schema_known=False), "your function", notes
    if clks is not None:
        return _lab_of_clks(source, schema, options, seed, clks)
    chosen, origin = _chosen(schema or "standard", source, options)
    lab, notes = _lab_of(source, chosen, options, seed)
    return replace(lab, protocol=protocol), origin, notes


def _chosen(
    schema: Schema | Path | str, source: Source | None, options: ReadOptions
) -> tuple[Schema, str]:
    if isinstance(schema, Schema):
        return schema, "your schema"
    if isinstance(schema, Path):
        return load_schema(schema), schema.name
    fitted = variant(schema) if source is None else shared_schema([source], [options], schema)
    return fitted, preset_origin(schema)


def _stand_in(source: Source | None, options: ReadOptions) -> Schema:
    if source is None:
        return variant(_STAND_IN)
    return preset_schema(_STAND_IN, available_fields(source, options))


def _lab_of(
    source: Source | None, schema: Schema, options: ReadOptions, seed: int
) -> tuple[Lab, list[str]]:
    if source is None:
        return Lab(schema, seed), []
    subjects, notes = own_file(source, schema, options)
    return Lab(schema, seed, subjects), notes


def _lab_of_clks(
    source: Source | None,
    schema: Schema | Path | str | None,
    options: ReadOptions,
    seed: int,
    clks: Clks | Path,
) -> tuple[Lab, str, list[str]]:
    """The attacker has their schema only if the user gives it, or the CLKs carry it."""
    if source is None:
        raise InputError("CLKs are scored against the records behind them. Give that file too.")
    name, given = (clks.name, read_clks(clks)) if isinstance(clks, Path) else ("your CLKs", clks)
    width, known = given.filters.shape[1], schema or given.schema
    if known is None:
        chosen = structs.replace(_stand_in(source, options), length=8 * width)
        origin = f"that of {name}, which the attacker did not have"
    else:
        chosen, origin = _chosen(known, source, options)[0], f"that of {name}"
        if chosen.row_bytes != width:
            raise InputError(
                f"The schema makes CLKs of {8 * chosen.row_bytes:,} bits, and those of {name} have "
                f"{8 * width:,}. Leave the schema out, or give the one that made them."
            )
    subjects, notes = own_file(source, chosen, options, given.filters)
    return Lab(chosen, seed, subjects, schema_known=known is not None), origin, notes
