"""Which files in an output folder nearlink wrote, and nobody has changed since."""

import base64
import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

import msgspec

from nearlink.core.errors import InputError
from nearlink.parties.storage.files import write_whole

LIST_NAME = ".nearlink-files.json"
OUTPUTS_LIST_NAME = ".nearlink-outputs.json"
"""For files that are written one at a time, which no later run into their folder removes."""
_VERSION = 1
_GENERATED_HEADER = (
    b"id,given_name,surname,date_of_birth,sex,street,suburb,postcode,state,latitude,longitude\n"
)
_TRUTH_HEADER = re.compile(rb"([a-z]_id,)+moved_km\n")


class _List(msgspec.Struct):
    version: int
    sha256: dict[str, list[str]] = {}
    """By path within the folder. A file has two while it is being replaced."""


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def record_written(folder: Path, *digests: Mapping[str, str]) -> None:
    names = sorted({name for each in digests for name in each})
    listed = {name: sorted({each[name] for each in digests if name in each}) for name in names}
    write_whole(folder / LIST_NAME, msgspec.json.encode(_List(_VERSION, listed)) + b"\n")


def record_output(path: Path, digest: str) -> None:
    """Two writers at once may lose an entry, which costs no more than a spare copy."""
    earlier = _listed(path.parent / OUTPUTS_LIST_NAME)
    listed = {name: each for name, each in earlier.items() if (path.parent / name).exists()}
    text = msgspec.json.encode(_List(_VERSION, listed | {path.name: [digest]}))
    write_whole(path.parent / OUTPUTS_LIST_NAME, text + b"\n")


def is_untouched(path: Path) -> bool:
    folder = path.parent
    lists = [_listed(folder / name) for name in (OUTPUTS_LIST_NAME, LIST_NAME)]
    if digests := [digest for listed in lists for digest in listed.get(path.name, [])]:
        return digest_of(path) in digests
    return not (folder / LIST_NAME).exists() and path in _unlisted_people(folder)


def _listed(path: Path) -> dict[str, list[str]]:
    try:
        listed = msgspec.json.decode(path.read_bytes(), type=_List)
    except (FileNotFoundError, PermissionError, msgspec.DecodeError):
        return {}
    if listed.version != _VERSION:
        raise InputError(f"{path.parent} was written by a later nearlink. Choose another --out.")
    return listed.sha256


def untouched_files(folder: Path) -> dict[str, str]:
    """Each one's digest, by its path within the folder."""
    if not (folder / LIST_NAME).exists():
        unlisted = [*_unlisted_results(folder), *_unlisted_people(folder)]
        return {path.relative_to(folder).as_posix(): digest_of(path) for path in unlisted}
    root = folder.resolve()
    return {
        name: digest
        for name, digests in _listed(folder / LIST_NAME).items()
        if (path := root / name).is_file()
        and path.resolve() == path
        and path.is_relative_to(root)
        and (digest := digest_of(path)) in digests
    }


# The first release kept no list. Its files are known by their content, and count as untouched if
# they are no newer than the file that it wrote last.


def _unlisted_results(folder: Path) -> list[Path]:
    result, report = folder / "result.json", folder / "report.html"
    if not (_is_plain(report) and re.match(rb'\{\s*"version": 1,\s*"nearlink"', start_of(result))):
        return []
    page = report.read_bytes()
    figures = [
        path
        for path in folder.glob("*.png")
        if _is_plain(path) and base64.b64encode(path.read_bytes()) in page
    ]
    others = [result, report]
    if b'"linkage":' in result.read_bytes():
        others += [folder / "pairs.csv", folder / "schema-used.toml"]
        others += folder.glob("transcripts/[a-z].jsonl")
        others += folder.glob("transcripts/linkage-unit.jsonl")
    return figures + _no_newer(others, report)


def _unlisted_people(folder: Path) -> list[Path]:
    truth = folder / "truth.csv"
    header = _TRUTH_HEADER.match(start_of(truth))
    if not header:
        return []
    files = [folder / f"{chr(name[0])}.csv" for name in header[0].split(b",")[:-1]]
    generated = [path for path in files if start_of(path).startswith(_GENERATED_HEADER)]
    return _no_newer([*generated, truth], truth)


def _no_newer(paths: list[Path], last: Path) -> list[Path]:
    written = last.stat().st_mtime_ns
    return [path for path in paths if _is_plain(path) and path.stat().st_mtime_ns <= written]


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def start_of(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(256)
