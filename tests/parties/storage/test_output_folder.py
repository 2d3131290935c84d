import json
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from nearlink.core.errors import InputError, RunError
from nearlink.parties.storage.files import write_whole
from nearlink.parties.storage.output_folder import output_folder
from nearlink.parties.storage.outputs import check_output

LINK = ["pairs.csv", "schema-used.toml", "result.json", "report.html", "transcripts/a.jsonl"]
PEOPLE = ["a.csv", "b.csv", "truth.csv"]


def run(out, names, text, inputs=(), error=None, **options):
    with output_folder(out, names, inputs, **options) as draft:
        for name in names:
            write_whole(draft / name, text)
        if error:
            raise error


def files(out):
    paths = (path for path in out.rglob("*") if path.is_file() and path.name[0] != ".")
    return {path.relative_to(out).as_posix(): path.read_text() for path in paths}


def all_of(names, text):
    return dict.fromkeys(names, text)


def test_a_second_run_leaves_its_own_files_and_the_users(tmp_path):
    run(tmp_path, [*LINK, "scores-a-c.png", "transcripts/c.jsonl", "old/1.png", "x.png"], "1")
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "x.png").write_text("mine")
    run(tmp_path, LINK, "2")
    assert files(tmp_path) == all_of(LINK, "2") | all_of(["notes.txt", "x.png"], "mine")
    assert not (tmp_path / "old").exists()


def test_a_result_that_the_user_edited_is_set_aside(tmp_path, capsys):
    for text in ("mine", "mine too"):
        run(tmp_path, LINK, "1")
        (tmp_path / "pairs.csv").write_text(text)
    run(tmp_path, LINK, "2")
    kept = {"pairs.yours-1.csv": "mine", "pairs.yours-2.csv": "mine too"}
    assert files(tmp_path) == all_of(LINK, "2") | kept
    assert "kept as pairs.yours-2.csv" in capsys.readouterr().err


@pytest.mark.parametrize("name", [*PEOPLE, "schema-used.toml"])
@pytest.mark.parametrize("was_ours", [False, True])
def test_a_users_records_or_schema_are_refused_before_the_work(tmp_path, name, was_ours):
    if was_ours:
        run(tmp_path, LINK + PEOPLE, "1")
    (tmp_path / name).write_text("mine")
    before = files(tmp_path)
    with pytest.raises(InputError, match=f"{name} would be overwritten"):
        run(tmp_path, LINK + PEOPLE, "2", error=AssertionError("The work began."))
    assert files(tmp_path) == before


def test_the_schema_given_stands_for_the_schema_used(tmp_path):
    run(tmp_path, LINK, "1")
    (tmp_path / "schema-used.toml").write_text("mine")
    run(tmp_path, LINK, "2", schema=tmp_path / "transcripts/../schema-used.toml")
    assert files(tmp_path) == all_of(LINK, "2") | {"schema-used.toml": "mine"}


def test_an_input_is_neither_replaced_nor_removed(tmp_path):
    run(tmp_path, LINK, "1")
    with pytest.raises(InputError, match="would overwrite"):
        run(tmp_path, LINK, "2", [tmp_path / "pairs.csv"])
    run(tmp_path, ["report.html"], "2", [tmp_path / "pairs.csv"])
    assert files(tmp_path) == {"pairs.csv": "1", "report.html": "2"}


def test_generated_people_outlast_runs_on_them_and_take_those_along(tmp_path):
    run(tmp_path, [*PEOPLE, "c.csv", "a-next.csv", *LINK], "1")
    run(tmp_path, LINK, "2", [tmp_path / "a.csv"])
    assert files(tmp_path) == all_of([*PEOPLE, "c.csv", "a-next.csv"], "1") | all_of(LINK, "2")
    run(tmp_path, PEOPLE, "3")
    assert files(tmp_path) == all_of(PEOPLE, "3")


def test_only_a_linkage_takes_the_lasting_keys_away(tmp_path):
    run(tmp_path, [*LINK, "keys.memory"], "1")
    run(tmp_path, ["report.html"], "2")
    assert files(tmp_path) == {"keys.memory": "1", "report.html": "2"}
    run(tmp_path, LINK, "3")
    assert files(tmp_path) == all_of(LINK, "3")


def test_new_keys_replace_the_last_also_without_pairs(tmp_path):
    for text in "12":
        run(tmp_path, ["people.csv", "keys.memory"], text)
    assert files(tmp_path) == all_of(["people.csv", "keys.memory"], "2")


def test_the_last_run_can_be_read_until_the_next_has_ended(tmp_path):
    run(tmp_path, LINK, "1")
    with output_folder(tmp_path, LINK) as draft:
        write_whole(draft / "pairs.csv", (tmp_path / "pairs.csv").read_text() + "2")
    assert files(tmp_path) == {"pairs.csv": "12"}


@pytest.mark.parametrize("error", [RunError(), InputError(), KeyboardInterrupt()])
def test_a_run_that_fails_leaves_the_last_one_whole(tmp_path, error):
    run(tmp_path, LINK, "1")
    with pytest.raises(type(error)):
        run(tmp_path, LINK, "2", error=error)
    assert files(tmp_path) == all_of(LINK, "1")


def test_a_first_run_that_fails_leaves_its_transcripts(tmp_path):
    with pytest.raises(RunError):
        run(tmp_path, LINK, "1", error=RunError())
    assert files(tmp_path) == {"transcripts/a.jsonl": "1"}


def test_a_signal_waits_until_the_files_are_in_place(tmp_path, monkeypatch):
    run(tmp_path, LINK, "1")
    move = shutil.move
    monkeypatch.setattr(shutil, "move", lambda *p: (move(*p), signal.raise_signal(signal.SIGTERM)))
    with pytest.raises(SystemExit):
        run(tmp_path, LINK, "2")
    assert files(tmp_path) == all_of(LINK, "2")


def test_a_run_that_dies_among_its_moves_is_replaced_by_the_next(tmp_path, monkeypatch):
    run(tmp_path, LINK, "1")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(shutil, "move", lambda draft, target: (draft.replace(target), 1 / 0))
        run(tmp_path, LINK, "2")
    assert "report.html" not in files(tmp_path)
    run(tmp_path, LINK, "3")
    assert files(tmp_path) == all_of(LINK, "3")


def test_two_at_once_are_one_too_many(tmp_path):
    with output_folder(tmp_path) as draft:
        write_whole(draft / "pairs.csv", "1")
        with pytest.raises(InputError, match="Another nearlink run"):
            run(tmp_path, LINK, "2")
    assert files(tmp_path) == {"pairs.csv": "1"}


def test_the_list_reaches_nothing_outside_its_folder(tmp_path):
    out = tmp_path / "out"
    run(out, ["x.png"], "1")
    (tmp_path / "mine").write_text("1")
    (out / "up").symlink_to(tmp_path)
    listed = json.loads((out / ".nearlink-files.json").read_text())
    names = ["../mine", "up/mine", str(tmp_path / "mine")]
    listed["sha256"] = all_of(names, listed["sha256"]["x.png"])
    (out / ".nearlink-files.json").write_text(json.dumps(listed))
    run(out, LINK, "2")
    assert (tmp_path / "mine").exists()


def test_a_list_of_version_1_is_understood(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "samples/out-v1", tmp_path, dirs_exist_ok=True)
    run(tmp_path, ["b.csv"], "2")
    assert files(tmp_path) == {"b.csv": "2"}


def test_a_folder_from_before_the_list_is_replaced_but_for_what_was_edited(tmp_path):
    header = "id,given_name,surname,date_of_birth,sex,street,suburb,postcode,state,"
    old = all_of(["a.csv", "b.csv"], header + "latitude,longitude\n")
    old |= {"truth.csv": "a_id,b_id,moved_km\n", "scores-a-c.png": "PNG", "mine.png": "mine"}
    old |= all_of(["pairs.csv", "schema-used.toml", "transcripts/c.jsonl"], "1")
    old["result.json"] = '{\n "version": 1,\n "nearlink": "0.1.0",\n "linkage": {}}'
    old["report.html"] = '<img src="data:image/png;base64,UE5H">'
    for second, (name, text) in enumerate(old.items()):
        write_whole(tmp_path / name, text)
        os.utime(tmp_path / name, (second, second))
    os.utime(tmp_path / "b.csv")
    with pytest.raises(InputError, match=r"b\.csv would be overwritten"):
        run(tmp_path, LINK + PEOPLE, "2")
    os.utime(tmp_path / "b.csv", (1, 1))
    run(tmp_path, LINK + PEOPLE, "2")
    assert files(tmp_path) == all_of(LINK + PEOPLE, "2") | {"mine.png": "mine"}


@pytest.mark.parametrize("out", ["file", "file/below", "file/far/below", "dangling"])
def test_an_output_under_a_file_is_refused(tmp_path, out):
    (tmp_path / "file").touch()
    (tmp_path / "dangling").symlink_to("nowhere")
    with pytest.raises(InputError, match="is not a folder"):
        run(tmp_path / out, [], "", error=AssertionError("The work began."))
    with pytest.raises(InputError, match="is not a folder"):
        check_output(tmp_path / out / "pairs.csv", [])


def test_an_output_that_is_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="pipe"):
        check_output(tmp_path / "pipe", [])


@pytest.fixture
def read_only():
    """Root may write anywhere, so it acts as another user meanwhile."""
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o555)
        os.seteuid(user or 65534)
        try:
            yield Path(folder)
        finally:
            os.seteuid(user)


@pytest.mark.parametrize("out", [".", "new/below"])
def test_a_read_only_output_is_refused(read_only, out):
    with pytest.raises(InputError, match=r"Cannot write to .*Permission denied"):
        run(read_only / out, [], "", error=AssertionError("The work began."))
    with pytest.raises(InputError, match=r"Cannot write to .*Permission denied"):
        check_output(read_only / out / "pairs.csv", [])
