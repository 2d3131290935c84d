"""Input for a clkhash schema. Cells are not cleaned, as that would change the bits."""

from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from nearlink.core.cleaning.v1.spellings import PLACEHOLDERS
from nearlink.core.cleaning.v1.values import fold_series
from nearlink.core.clkhash.advice import schema_warnings
from nearlink.core.clkhash.schema import ClkhashSchema, Hashed, clkhash_schema_from
from nearlink.core.errors import InputError
from nearlink.parties.intake.report import Findings
from nearlink.parties.intake.schemas import read_schema_file
from nearlink.parties.tables.headers import HeaderMatcher
from nearlink.parties.tables.options import ReadOptions
from nearlink.parties.tables.raw_table import Table
from nearlink.parties.tables.reading import Source, read_table


def load_clkhash_schema(path: Path) -> tuple[ClkhashSchema, list[str]]:
    """The schema, and warnings about it."""
    try:
        table: Any = msgspec.json.decode(read_schema_file(path))
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    schema = clkhash_schema_from(table, str(path))
    return schema, [f"{path}: {warning}" for warning in schema_warnings(schema, table)]


def read_features(
    source: Source, schema: ClkhashSchema, options: ReadOptions
) -> tuple[Table, list[pl.Series]]:
    """The column of each hashed feature, found by its identifier."""
    if options.date_format or options.gazetteer:
        raise InputError(
            "--date-format and --gazetteer do not apply to a clkhash schema. Leave them out."
        )
    names = [feature.identifier for feature in schema.hashed]
    if len(set(names)) < len(names):
        raise InputError("Two features of the schema have one identifier. Rename one.")
    by_lower_case = {name.lower(): name for name in names}
    chosen = {by_lower_case.get(name, name): header for name, header in options.columns.items()}
    matcher = HeaderMatcher(chosen, names)
    table = read_table(source, matcher.is_known, options, verbatim=True)
    columns = matcher.match(table, names)
    columns.require_records()
    return table, [columns[columns.find(name)] for name in names]


def note_uncleaned(feature: Hashed, column: pl.Series, findings: Findings) -> None:
    """Point out what nearlink's own schemas would have cleaned away."""
    if feature.format.type != "string":
        return
    name, missing = feature.identifier, feature.hashing.missing_value
    hashed = column.replace(missing.sentinel, "") if missing else column
    placeholders = fold_series(hashed).is_in(list(PLACEHOLDERS)) & ~hashed.is_in(["Null", "Nan"])
    findings.note_rows(placeholders.to_numpy(), f"{name} has placeholders, which match each other")
    padded = hashed != hashed.str.strip_chars()
    findings.note_rows(padded.to_numpy(), f"{name} has spaces around it, which are hashed too")
    words = hashed.filter(hashed.str.contains(r"[A-Za-z]{4}"))
    if feature.format.case == "mixed" and len(words) and (words == words.str.to_uppercase()).all():
        findings.notes.append(f"{name} is in upper case, and matches only upper case.")
