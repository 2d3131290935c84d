"""A folder of results, which holds one run's files and loses none of its user's."""

import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from nearlink.core.errors import InputError, RunError
from nearlink.parties.storage.files import make_folder, sync_folder
from nearlink.parties.storage.outputs import check_path, is_same_file, require_writable, set_aside
from nearlink.parties.storage.written import (
    OUTPUTS_LIST_NAME,
    digest_of,
    is_untouched,
    record_written,
    untouched_files,
)
from nearlink.parties.termination import tidy_termination, uninterrupted

_LOCK, _DRAFT = ".nearlink.lock", ".nearlink-draft"
_SCHEMA = "schema-used.toml"
_REPORT = ("result.json", "report.html")
_PEOPLE = re.compile(r"([a-z](-next)?|truth(-people)?)\.csv")
_KEYS, _PAIRS = "keys.memory", "pairs.csv"


@contextmanager
def locked_folder(out: Path) -> Iterator[None]:
    """Make the folder, and keep other runs out of it. One that cannot be written is refused."""
    require_writable(out)
    make_folder(out)
    try:
        held = FileLock(out / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another nearlink run is writing to {out}. Wait for it, or choose another --out."
        ) from None
    with held:
        yield


@contextmanager
def output_folder(
    out: Path,
    names: Iterable[str] = (),
    inputs: Iterable[Path | None] = (),
    *,
    schema: Path | None = None,
) -> Iterator[Path]:
    """Yield an empty folder to write in. Its files replace the last run's when the block ends.

    `names` are those of the files that are known beforehand, so that a clash is refused before
    the work. `inputs` are never replaced or removed. Nor is `schema`, the user's schema file,
    which stands for schema-used.toml if it is that file.
    """
    read = [path for path in (*inputs, schema) if path]
    standing = {_SCHEMA} if schema and is_same_file(schema, out / _SCHEMA) else set()
    with tidy_termination(), locked_folder(out):
        _refuse_clashes(out, [name for name in names if name not in standing], read)
        draft = out / _DRAFT
        shutil.rmtree(draft, ignore_errors=True)  # A run that was killed may have left one.
        try:
            draft.mkdir()
            try:
                yield draft
            except RunError:
                # They show what went wrong, but must not lie beside another run's results.
                transcripts = [name for name in _names_in(draft) if name.startswith("transcripts/")]
                if transcripts and not (out / _REPORT[0]).exists():
                    with suppress(OSError):
                        _publish(draft, transcripts, out, read)
                raise
            _publish(draft, [name for name in _names_in(draft) if name not in standing], out, read)
        finally:
            with uninterrupted():
                shutil.rmtree(draft, ignore_errors=True)


def _refuse_clashes(out: Path, names: list[str], inputs: list[Path]) -> None:
    for name in names:
        check_path(out / name, inputs)
    if (out / "transcripts").is_dir():
        require_writable(out / "transcripts")
    # A user's scripts read these by name, so they cannot be set aside as a result can.
    taken = [n for n in names if (n == _SCHEMA or _PEOPLE.fullmatch(n)) and (out / n).exists()]
    ours = untouched_files(out)
    for name in taken:
        if name not in ours and not _is_spare(out / name):
            raise InputError(
                f"{out / name} would be overwritten, and it is not as nearlink wrote it. "
                "Move it, or choose another --out."
            )


def _is_spare(path: Path) -> bool:
    return path.is_file() and is_untouched(path)


def _names_in(draft: Path) -> list[str]:
    """The report comes last, so that a folder which has one is whole."""
    files = (path for path in draft.rglob("*") if path.is_file() and path.name != OUTPUTS_LIST_NAME)
    names = (path.relative_to(draft).as_posix() for path in files)
    return sorted(names, key=lambda name: (name in _REPORT, name))


def _publish(draft: Path, names: list[str], out: Path, inputs: list[Path]) -> None:
    earlier, new = untouched_files(out), {name: digest_of(draft / name) for name in names}
    outdated = {
        name
        for name in _outdated(earlier, new)
        if not any(is_same_file(out / name, path) for path in inputs)
    }
    with uninterrupted():
        record_written(out, earlier, new)
        for name in outdated:
            if name in _REPORT or name not in new:
                _remove(out, Path(name))
        for name in names:
            target = out / name
            same = target.is_file() and digest_of(target) == new[name]
            if name not in outdated and not same and (name in earlier or not _is_spare(target)):
                set_aside(target)
            if not target.parent.is_dir():
                set_aside(target.parent)
                make_folder(target.parent)
            shutil.move(draft / name, target)
        for folder in {(out / name).parent for name in names}:
            sync_folder(folder)
        record_written(out, {n: d for n, d in earlier.items() if n not in outdated} | new)


def _outdated(earlier: Collection[str], new: Collection[str]) -> set[str]:
    """Generated people outlast the runs on them, and take their results with them when they go."""
    people = {name for name in earlier if _PEOPLE.fullmatch(name)}
    # Nothing can make the lasting keys again, so only another linkage replaces them.
    results = set(earlier) - people - (set() if _PAIRS in new or _KEYS in new else {_KEYS})
    are_people = [bool(_PEOPLE.fullmatch(name)) for name in new]
    if people and any(are_people):
        return people | results
    return set() if all(are_people) else results


def _remove(out: Path, name: Path) -> None:
    (out / name).unlink()
    with suppress(OSError):  # Folders go only if that left them empty.
        for folder in name.parents[:-1]:
            (out / folder).rmdir()
