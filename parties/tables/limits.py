"""How much input is read. Each limit is well above real use."""

from pathlib import Path

from nearlink.core.errors import InputError

MAX_FILE_BYTES = 4 * 2**30
MAX_ROWS = 50_000_000
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 131_072
MAX_LINE_BYTES = 4 * 2**20
UNUSED_CELL_CHARACTERS = 500
"""Where the cells of a column that nobody wants may be cut."""
WORKBOOK_BASE_BYTES = 512 * 2**20
WORKBOOK_GROWTH = 150
"""Unpacking a workbook may take the base, and this many bytes for each of its own."""
MAX_SCHEMA_BYTES = 2**20


def read_file(path: Path, most_bytes: int) -> bytes:
    try:
        require_at_most(most_bytes, path.stat().st_size, "bytes", str(path))
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None


def require_at_most(limit: int, count: int, what: str, where: str) -> None:
    if count > limit:
        raise past_limit(limit, what, where)


def past_limit(limit: int, what: str, where: str) -> InputError:
    return InputError(
        f"{where} is past the limit of {limit:,} {what}. "
        "Check that it is the right file, and export only what is to be linked."
    )
