"""Checks on an output's path, made before the work starts."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from nearlink.core.errors import InputError
from nearlink.parties.plugins import loaded_files


def check_output(out: Path, inputs: Iterable[Path | None]) -> None:
    require_writable(out.parent)
    if out.is_dir():
        raise InputError(f"The output {out} is a folder. Name a file in it.")
    if out.exists() and not out.is_file():
        raise InputError(f"The output {out} is a device or a pipe. Name a file.")
    for path in filter(None, [*inputs, *loaded_files]):
        if is_same_file(out, path):
            raise InputError(f"The output {out} would overwrite {path}. Choose another name.")


def require_writable(folder: Path) -> None:
    """The folder need not exist, and is not made. Only trying shows a read-only disk."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    try:
        if not nearest.is_dir():
            raise InputError(f"Cannot write to {folder}: {nearest} is not a folder. Check --out.")
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Check --out.") from None


def is_same_file(one: Path, other: Path) -> bool:
    linked = one.exists() and other.exists() and one.samefile(other)
    return linked or one.resolve() == other.resolve()
