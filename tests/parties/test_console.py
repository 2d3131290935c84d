import pytest

from support.command import nearlink
from support.intake import run, saved

ESCAPES = "\x1b]0;x\x07\x9b2J\u202e"


def test_an_escape_in_a_header_or_a_files_name_is_shown_as_text(tmp_path):
    header = f"id,name ({ESCAPES}),dob,{ESCAPES}"
    result = run("check", saved(tmp_path, f"{header}\n1,Ann Lee,x,2\n", f"{ESCAPES}.csv"))
    for output in (result.stdout, result.stderr):
        assert r"\x1b]0;x\x07\x9b2J\u202e" in output
        assert output.replace("\n", "").isprintable()


@pytest.mark.slow
def test_an_escape_in_a_partys_error_is_shown_as_text(tmp_path):
    file = saved(tmp_path, "id,name,dob\n1,Ann Lee,1980\n1,Al Ng,1970\n", f"{ESCAPES}.csv")
    error = nearlink("link", file, file, "--out", tmp_path / "out", status=2).stderr
    assert r"\u202e.csv: the id '1' is repeated" in error
    assert error.replace("\n", "").isprintable()
