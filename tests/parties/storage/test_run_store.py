import sqlite3
from contextlib import closing

import pytest

from nearlink.core.errors import InputError
from nearlink.parties.storage.run_store import RunStore
from nearlink.parties.storage.transcript import Transcript, read_transcript

RECORDS = {"small": b"", "large": bytes(range(256)) * 300, "secret": b"hidden-value"}


@pytest.fixture
def path(tmp_path):
    with closing(RunStore(tmp_path / "store")) as store:
        store.commit(RECORDS)
    return tmp_path / "store"


def contents(path):
    with closing(RunStore(path)) as store:
        return dict(store)


def test_records_survive_and_only_the_owner_can_read_them(path):
    assert contents(path) == RECORDS
    assert path.stat().st_mode & 0o777 == 0o600


def test_what_is_forgotten_is_gone_from_the_file(path):
    assert b"hidden-value" in path.read_bytes()
    with closing(RunStore(path)) as store:
        store.commit({}, ["secret"])
    assert b"hidden-value" not in path.read_bytes()
    assert contents(path).keys() == {"small", "large"}


def test_a_record_is_written_once_and_a_failed_commit_changes_nothing(path):
    with closing(RunStore(path)) as store, pytest.raises(InputError):
        store.commit({"new": b"1", "secret": b"other"}, ["small"])
    assert contents(path) == RECORDS


@pytest.mark.parametrize("keep", [0, 50, 16384, -16384])
def test_a_truncated_store_is_refused(path, keep):
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(InputError, match="is damaged"):
        contents(path)


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("DELETE FROM records WHERE name = 'small'", "is damaged"),
        ("UPDATE records SET value = x'00' WHERE name = 'secret'", "is damaged"),
        ("DROP TABLE seal", "is damaged"),
        ("PRAGMA user_version = 2", "later nearlink"),
    ],
)
def test_an_edited_store_is_refused(path, statement, words):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)
    with pytest.raises(InputError, match=words):
        contents(path)


def test_a_flipped_byte_is_refused_or_harmless(path):
    original = path.read_bytes()
    used = [position for position, byte in enumerate(original) if byte]
    refusals = 0
    for position in {*range(100), *used[:800:4], *used[::1000]}:
        damaged = bytearray(original)
        damaged[position] ^= 0xFF
        path.write_bytes(damaged)
        try:
            assert contents(path) == RECORDS
        except InputError:
            refusals += 1
    assert refusals > 100


def test_a_transcript_carries_on_after_a_torn_line(tmp_path):
    path = tmp_path / "transcript.jsonl"
    Transcript(path).add_event("started", "new")
    with path.open("a") as file:
        file.write('{"version":1,"st')
    assert len(read_transcript(path)) == 1
    Transcript(path).add_event("started", "offering")
    assert [(e.step, e.state) for e in read_transcript(path)] == [(1, "new"), (2, "offering")]
