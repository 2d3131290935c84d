"""The output of an earlier `link`, as the next run needs it."""

import hashlib
import secrets
from pathlib import Path

import polars as pl

from nearlink.core.errors import InputError
from nearlink.parties.project.memory import LinkMemory, parse_memory
from nearlink.parties.storage.spreadsheet import read_id_columns
from nearlink.protocol.plan import RUN_ID_BYTES
from nearlink.protocol.wire.hashing import digest
from nearlink.scenarios.runner.seeds import simulated_run_id

MEMORY_FILE, PEOPLE_FILE = "keys.memory", "people.csv"
_KEY_COLUMNS = ("file", "id", "person")


def read_previous(path: Path) -> LinkMemory:
    """`path` is the folder, or its memory file alone."""
    file = path / MEMORY_FILE if path.is_dir() else path
    if not path.exists():
        raise InputError(f"--previous: {path} does not exist. Name the --out of the earlier run.")
    if not file.is_file() or (file == path and file.suffix != Path(MEMORY_FILE).suffix):
        raise InputError(
            f"--previous: {path} is not a folder with a {MEMORY_FILE}. Name the --out of an "
            "earlier `nearlink link`. A run under a schema of version 1 leaves none."
        )
    memory = parse_memory(file.read_bytes(), LinkMemory, file)
    if file != path and _digest_of_file(path / PEOPLE_FILE) != memory.people_digest:
        raise InputError(
            f"{path / PEOPLE_FILE} is missing, damaged, edited or from another run. Put back the "
            f"one that was written there, or give --previous {file} to keep the keys as they were "
            "written."
        )
    return memory


def people_digest(people: pl.DataFrame) -> bytes:
    """The same however the file was sorted or saved."""
    lines = pl.concat_str([pl.col(name).fill_null("") for name in _KEY_COLUMNS], separator="\0")
    return hashlib.sha256(people.select(lines.sort().str.join("\0")).item().encode()).digest()


def _digest_of_file(path: Path) -> bytes | None:
    try:
        columns = read_id_columns(path)
    except InputError:
        return None
    if not columns.keys() >= set(_KEY_COLUMNS):
        return None
    return people_digest(pl.DataFrame(columns, dict.fromkeys(columns, pl.String)))


def new_run_id(seed: int | None, previous: LinkMemory | None) -> bytes:
    """With one seed, each run of a series still has an id and keys of its own."""
    if seed is None:
        return secrets.token_bytes(RUN_ID_BYTES)
    first = simulated_run_id(seed)
    return digest("next run", first, previous.run_id)[:RUN_ID_BYTES] if previous else first


def require_returning(people: int) -> None:
    if not people:
        raise InputError(
            "The --previous run has none of these files' ids, so it is from other files, or the "
            "files are in another order. Check both, or leave it out to give everyone a new key."
        )
