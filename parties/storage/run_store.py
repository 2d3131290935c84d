"""A party's durable records for one run, in SQLite."""

import hashlib
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from nearlink.core.base.randomness import framed
from nearlink.core.errors import InputError, RunError
from nearlink.parties.storage.files import write_whole

STORE_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"nlnk")
_TABLES = f"""
    PRAGMA page_size = 16384;
    PRAGMA auto_vacuum = FULL;
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {STORE_VERSION};
    CREATE TABLE records (name TEXT PRIMARY KEY, checksum BLOB NOT NULL, value BLOB NOT NULL);
    CREATE TABLE seal (checksum BLOB NOT NULL);
    INSERT INTO seal VALUES (zeroblob(32));
"""
_CANNOT_WRITE = {
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_BUSY,
}


class RunStore(Mapping[str, bytes]):
    """Write-once records. Each has a checksum, and a seal over all of them shows a missing one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._checksums: dict[str, bytes] = {}
        if not path.exists():
            # Made whole, so that an empty file is always damage and never a fresh start.
            with closing(sqlite3.connect(":memory:")) as blank:
                blank.executescript(_TABLES)
                write_whole(path, blank.serialize(), private=True)
        with self._explained():
            self._database = sqlite3.connect(path)
            try:
                self._load()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._database.close()

    def commit(self, saves: Mapping[str, bytes], forgets: Collection[str] = ()) -> None:
        """All of it reaches the disk, or none. What is forgotten is overwritten."""
        if not saves and not forgets:
            return
        added = {name: _checksum(name, value) for name, value in saves.items()}
        kept = {
            name: sum_ for name, sum_ in (self._checksums | added).items() if name not in forgets
        }
        with self._explained(), self._database as database:
            rows = ((name, added[name], value) for name, value in saves.items())
            database.executemany("INSERT INTO records VALUES (?, ?, ?)", rows)
            database.executemany("DELETE FROM records WHERE name = ?", ((n,) for n in forgets))
            database.execute("UPDATE seal SET checksum = ?", (_seal(kept),))
        self._checksums = kept

    def __getitem__(self, name: str) -> bytes:
        expected = self._checksums[name]
        with self._explained():
            query = "SELECT value FROM records WHERE name = ?"
            (value,) = self._database.execute(query, (name,)).fetchone() or (None,)
        if not isinstance(value, bytes) or _checksum(name, value) != expected:
            raise self._damaged()
        return value

    def __contains__(self, name: object) -> bool:
        return name in self._checksums

    def __iter__(self) -> Iterator[str]:
        return iter(self._checksums)

    def __len__(self) -> int:
        return len(self._checksums)

    def _load(self) -> None:
        execute = self._database.execute
        # Deleting the journal is the commit, and only EXTRA then syncs the folder.
        execute("PRAGMA synchronous = EXTRA")
        execute("PRAGMA fullfsync = ON")  # On macOS, a plain fsync stops at the drive's cache.
        execute("PRAGMA secure_delete = ON")
        if execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
            raise self._damaged()
        if execute("PRAGMA user_version").fetchone() != (STORE_VERSION,):
            raise InputError(f"{self._path} was written by a later nearlink. Upgrade this one.")
        for name, checksum in execute("SELECT name, checksum FROM records"):
            if not isinstance(name, str) or not isinstance(checksum, bytes):
                raise self._damaged()
            self._checksums[name] = checksum
        if execute("SELECT checksum FROM seal").fetchall() != [(_seal(self._checksums),)]:
            raise self._damaged()
        for name in self:
            self[name]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DataError, OverflowError):
            raise RunError(
                f"A record is too large for {self._path}. Split the file, and link each part."
            ) from None
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _CANNOT_WRITE:
                raise self._damaged() from None
            raise RunError(
                f"Cannot write {self._path}: {error}. Free some space or mend the folder, then "
                "run the same command to resume."
            ) from None

    def _damaged(self) -> InputError:
        return InputError(
            f"The run store {self._path} is damaged, so this run cannot resume. "
            "Agree a new plan with the other parties."
        )


def _checksum(name: str, value: bytes) -> bytes:
    checksum = hashlib.sha256(framed(name))
    checksum.update(value)
    return checksum.digest()


def _seal(checksums: Mapping[str, bytes]) -> bytes:
    if not checksums:
        return bytes(32)
    return hashlib.sha256(b"".join(sorted(checksums.values()))).digest()
