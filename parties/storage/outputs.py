"""The one rule for outputs: only what nearlink wrote, and nobody has changed, is replaced.

`check_output` refuses any other file before the work, unless it looks like an earlier output of
the same kind. `replacing` keeps that one beside the new.
"""

import os
import re
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from nearlink.core.errors import InputError
from nearlink.parties.console import note
from nearlink.parties.plugins import loaded_files
from nearlink.parties.storage.files import sync_folder
from nearlink.parties.storage.written import digest_of, is_untouched, record_output, start_of

# How each kind of output starts.
SCHEMA = rb"# A nearlink schema"
CLKS = rb'nearlink-clks |\{"clks":'
ROW_IDS = rb"row,id\b"
ROW_PAIRS = rb"a_row,b_row\b"
LINK_IDS = rb"id,link_id\b"
HANDED_OVER = rb"(link_)*(person|link_id),(link_)*grade\b"
PAGE = rb"<!doctype html>"


def check_output(out: Path, inputs: Iterable[Path | None], kind: bytes | None = None) -> None:
    """With no `kind` to know an earlier output by, only an untouched one may be in the way."""
    check_path(out, inputs)
    if (start := start_of(out)) and not (re.match(kind, start) if kind else is_untouched(out)):
        cause = "an earlier output of this kind" if kind else "as nearlink wrote it"
        raise InputError(
            f"{out} would be overwritten, and it is not {cause}. Move it, or choose another name."
        )


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield a path with the same ending, to write whole. It becomes `out` when the block ends."""
    draft = out.with_name(f".{out.name[:40]}.{secrets.token_hex(4)}{out.suffix[:10]}")
    try:
        yield draft
        digest = digest_of(draft)
        if out.is_symlink() or (
            start_of(out) and not is_untouched(out) and digest_of(out) != digest
        ):
            set_aside(out)
        draft.replace(out)
        sync_folder(out.parent)
        record_output(out, digest)
    finally:
        draft.unlink(missing_ok=True)


def set_aside(path: Path) -> None:
    if os.path.lexists(path):
        choices = (path.with_stem(f"{path.stem}.yours-{number}") for number in count(1))
        kept = path.rename(next(choice for choice in choices if not os.path.lexists(choice)))
        note(f"note: {path} was not as nearlink wrote it, so it is kept as {kept.name}.")


def check_path(out: Path, inputs: Iterable[Path | None]) -> None:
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
