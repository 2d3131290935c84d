"""The keys that a run gave out, read back from its outputs."""

from pathlib import Path

import polars as pl

from nearlink.core.errors import InputError
from nearlink.core.schema.model import parse_schema
from nearlink.parties.project.hand_over import FileKeys
from nearlink.parties.project.memory import (
    MEMORY_FILE,
    PEOPLE_FILE,
    CustodianMemory,
    LinkMemory,
    memory_file,
    parse_memory,
)
from nearlink.parties.storage.party_folder import PartyFolder
from nearlink.parties.storage.spreadsheet import read_id_columns
from nearlink.protocol.plan import Plan


def read_keys(path: Path) -> pl.DataFrame:
    """people.csv or its folder, a custodian's output, or the linkage unit's grades.csv."""
    columns = read_id_columns(path / PEOPLE_FILE if path.is_dir() else path)
    table = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    kinds = ({"file", "id", "person", "grade"}, {"id", "link_id"}, {"link_id", "grade"})
    if not any(kind <= columns.keys() for kind in kinds):
        raise InputError(
            f"--keys: {path} is not the --out of `link` or of `custodian`, or a grades.csv."
        )
    return table.with_columns(pl.exclude("id").replace("", None))


def memory_beside(path: Path) -> LinkMemory | None:
    file = path / MEMORY_FILE if path.is_dir() else path.with_name(MEMORY_FILE)
    return parse_memory(file.read_bytes(), LinkMemory, file) if file.exists() else None


def link_keys(
    people: pl.DataFrame, memory: LinkMemory | None, file: str | None
) -> dict[str, FileKeys]:
    """For each file of a `link`, or for the one that is named."""
    settings = memory and memory.settings
    schema = parse_schema(settings.schema) if settings else None
    files = {rows["file"][0]: rows for rows in people.partition_by("file")}
    if not files or (file and file not in files):
        raise InputError(f"--file: the run gave keys to {' and '.join(files) or 'no file'}.")
    return {
        letter: FileKeys(
            rows["id", "person", "grade"], memory.of_custodian(letter) if memory else None, schema
        )
        for letter, rows in files.items()
        if file in (None, letter)
    }


def custodian_keys(links: pl.DataFrame, plan: Plan, folder: PartyFolder) -> FileKeys:
    grade = "grade" if "grade" in links else pl.lit(None, pl.String)
    file = memory_file(folder, plan.run_id)
    memory = parse_memory(file.read_bytes(), CustodianMemory, file) if plan.keeps_keys else None
    return FileKeys(links.select("id", "link_id", grade=grade), memory, plan.schema)
