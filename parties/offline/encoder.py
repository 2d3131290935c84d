"""One file to CLKs, under a secret that the custodians share by hand."""

from dataclasses import dataclass
from pathlib import Path

from nearlink.core.base.progress import Progress, silent
from nearlink.core.clkhash.encoding import encode_like_clkhash
from nearlink.core.encoding.encoder import encode
from nearlink.core.schema.model import Schema
from nearlink.parties.intake.load import load_records
from nearlink.parties.intake.report import Findings
from nearlink.parties.intake.schemas import load_schema
from nearlink.parties.offline.clk_file import Clks, is_json
from nearlink.parties.offline.clkhash_input import (
    load_clkhash_schema,
    note_uncleaned,
    read_features,
)
from nearlink.parties.offline.secret import keys_from, secret_warnings
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.reading import Source


@dataclass(frozen=True, repr=False)
class Encoding:
    clks: Clks
    ids: list[str] | None
    """None under a clkhash schema, which has no ids."""
    notes: list[str]


def encode_source(
    source: Source,
    schema: Path | Schema,
    secret: bytes,
    options: ReadOptions,
    progress: Progress = silent,
) -> Encoding:
    notes, keys = secret_warnings(secret), keys_from(secret)
    key_check = keys.derive("key-check")[:16].hex()
    if isinstance(schema, Path) and is_json(schema):
        foreign, warnings = load_clkhash_schema(schema)
        table, columns = read_features(source, foreign, options)
        cells = [column.to_list() for column in columns]
        encoded = encode_like_clkhash(cells, len(table.rows), foreign, secret, progress)
        findings = Findings(table, list(table.notes))
        for feature, column, bad in zip(foreign.hashed, columns, encoded.refused, strict=True):
            filled = (column != "").to_numpy()
            expected = "in the schema's format"
            findings.note_unreadable(feature.identifier, bad & filled, filled, expected)
            note_uncleaned(feature, column, findings)
        clks = Clks(encoded.filters, None, foreign.digest().hex(), key_check)
        return Encoding(clks, None, notes + warnings + findings.named_notes())
    own = load_schema(schema) if isinstance(schema, Path) else schema
    intake = load_records(source, own, options)
    filters = encode(intake.records, own, keys.derive, progress=progress)
    first_row = intake.rows[0] if isinstance(source, Path) else 1
    if intake.rows[-1] - first_row >= len(intake.rows):
        notes.append(
            "Rows that are not records were left out, so the CLKs' row numbers skip them too. "
            "--ids-out gives each row's id."
        )
    clks = Clks(filters, own, own.digest().hex(), key_check)
    return Encoding(clks, intake.ids, notes + intake.notes)
