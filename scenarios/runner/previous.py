"""The output of an earlier `link`, as the next run needs it, and the care of its keys."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import polars as pl

from nearlink.core.errors import InputError
from nearlink.parties.console import note
from nearlink.parties.project.memory import (
    MEMORY_FILE,
    PEOPLE_FILE,
    LinkMemory,
    Settings,
    parse_memory,
)
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.output_folder import output_folder
from nearlink.parties.storage.spreadsheet import read_id_columns
from nearlink.parties.storage.written import digest_of, untouched_files
from nearlink.protocol.plan import RUN_ID_BYTES
from nearlink.protocol.protocols import CLK
from nearlink.protocol.wire.hashing import digest
from nearlink.scenarios.runner.seeds import simulated_run_id

SCHEMA_FILE = "schema-used.toml"
EARLIER_KEYS = "earlier-keys"
_KEY_COLUMNS = ("file", "id", "person")


@dataclass(frozen=True, repr=False)
class Previous:
    memory: LinkMemory
    lineage: dict[str, list[Path]] = field(default_factory=dict)
    """By the digest of its bytes, the files of this memory and of those that it grew from."""


class _Followed(msgspec.Struct):
    """Lies beside a memory that has a successor. Each is known by the digest of its bytes."""

    version: int
    memory: str
    successor: str
    folder: str


def read_previous(path: Path) -> Previous:
    """`path` is the folder, or its memory file alone."""
    file = path / MEMORY_FILE if path.is_dir() else path
    if not path.exists():
        raise InputError(f"--previous: {path} does not exist. Name the --out of the earlier run.")
    if not file.is_file() or (file == path and file.suffix != Path(MEMORY_FILE).suffix):
        raise InputError(
            f"--previous: {path} is not a folder with a {MEMORY_FILE}. Name the --out of an "
            "earlier `nearlink link`. A count, or a run under a schema of version 1, leaves none."
        )
    content = file.read_bytes()
    memory = parse_memory(content, LinkMemory, file)
    if file != path and _digest_of_file(path / PEOPLE_FILE) != memory.people_digest:
        raise InputError(
            f"{path / PEOPLE_FILE} is missing, damaged, edited or from another run. Put back the "
            f"one that was written there, or give --previous {file} to keep the keys as they were "
            "written."
        )
    if memory.settings is None and file.name == MEMORY_FILE:
        memory = msgspec.structs.replace(memory, settings=_settings_beside(file))
    return Previous(memory, {hashlib.sha256(content).hexdigest(): [file.absolute()]})


def _settings_beside(file: Path) -> Settings | None:
    """A memory of version 1 has no settings, but the other outputs of its run show them."""
    if not {SCHEMA_FILE, "result.json"} & untouched_files(file.parent).keys():
        return None
    with suppress(OSError, ValueError, LookupError, TypeError):
        linkage = json.loads(file.with_name("result.json").read_bytes()).get("linkage")
        protocol = scoring = None
        if linkage:
            protocol, first = "sealed" if linkage["openings"] else CLK, linkage["comparisons"][0]
            scoring = {"threshold": None if first["automatic"] else first["threshold"]}
        return Settings(file.with_name(SCHEMA_FILE).read_text("utf-8"), "", protocol, scoring)
    return None


def require_latest(previous: Previous | None, own: str = "") -> None:
    """`own` is the digest of the memory that is about to follow it, if that is known."""
    lineage = previous.lineage if previous else {}
    for memory, files in lineage.items():
        for marker in map(_marker, files):
            with suppress(FileNotFoundError, msgspec.DecodeError):
                found = msgspec.json.decode(marker.read_bytes(), type=_Followed)
                if found.memory == memory and found.successor not in (own, *lineage):
                    raise InputError(
                        f"--previous: the run in {marker.parent} was already followed by the one "
                        f"written to {found.folder}. People who were new in that one would get "
                        f"other keys, so name the latest run. If nobody has its keys, and you "
                        f"mean to discard it, delete {marker}."
                    )


@contextmanager
def keys_folder(
    out: Path,
    names: Iterable[str],
    inputs: Iterable[Path | None] = (),
    *,
    schema: Path | None = None,
    previous: Previous | None = None,
    own: str = "",
    counting: bool = False,
) -> Iterator[Path]:
    """An `output_folder` that loses no memory: one is followed, or kept, or the run is refused."""
    lineage, held = previous.lineage if previous else {}, out / MEMORY_FILE
    with output_folder(out, names, inputs, schema=schema) as draft:
        unrelated = held.is_file() and digest_of(held) not in (own, *lineage)
        if counting and held.is_file():
            raise InputError(
                f"{out} holds a run's keys, and a count would replace its other files. Choose "
                "another --out."
            )
        if unrelated and _has_history(held):
            raise InputError(
                f"{out} holds the keys of a project that has earlier runs, decisions or "
                f"withdrawals, and this run would lose them. Give --previous {out} to carry it "
                "on, or choose another --out."
            )
        require_latest(previous, own)
        yield draft
        new = digest_of(draft / MEMORY_FILE) if (draft / MEMORY_FILE).exists() else None
        require_latest(previous, new or "")  # Another run may have finished meanwhile.
        if unrelated and (old := digest_of(held)) != new:
            copy = out / EARLIER_KEYS / f"{old[:12]}.memory"
            write_whole(copy, held.read_bytes(), private=True)
            note(
                f"note: these keys are new. To go back to the earlier ones, give --previous {copy}"
            )
    if new:
        _mark_followed(lineage, new, out)


def _has_history(file: Path) -> bool:
    try:
        memory = parse_memory(file.read_bytes(), LinkMemory, file)
        owns = [memory.of_custodian(name) for name in memory.custodians]
    except InputError:
        return False
    followed = memory.previous or (not memory.settings and file.with_name("changes.csv").exists())
    return bool(followed or memory.decisions or any(own and own.withdrawn.digests for own in owns))


def _mark_followed(lineage: dict[str, list[Path]], successor: str, out: Path) -> None:
    for memory, files in lineage.items():
        for file in (one for one in files if one.is_file() and digest_of(one) == memory):
            found = _Followed(
                1, memory, successor, str(out.absolute()).encode(errors="replace").decode()
            )
            try:
                write_whole(_marker(file), msgspec.json.encode(found) + b"\n")
            except OSError as error:
                note(
                    f"note: {file.parent} cannot be marked as followed ({error.strerror}), so "
                    f"take care that the next run names {out}."
                )


def _marker(file: Path) -> Path:
    return file.with_suffix(".followed")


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
