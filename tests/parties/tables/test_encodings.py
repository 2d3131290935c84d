import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nearlink.core.errors import InputError
from nearlink.parties.tables.formats.delimited import read_delimited
from support.intake import SAMPLES, contents, read, saved

MESSY = SAMPLES / "messy"
PEOPLE = "id,name,dob,notes\n1,José Müller,1980-03-04,{}\n"


def parsed(content):
    return read_delimited(content, "", "xy".__contains__)


@settings(max_examples=200)
@given(
    st.text(st.characters(codec="utf-8", exclude_characters='\0\r\n,"'), max_size=30),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-16-be", "utf-32-be"]),
)
def test_unicode_is_read_as_written_whatever_it_says(cell, encoding):
    mark = "\ufeff" * encoding.endswith("be")
    table = parsed(f"{mark}x,y\n{cell},é\n".encode(encoding))
    assert table.cells.rows() == [(cell, "é")]
    assert table.encoding == encoding.upper().removesuffix("-SIG").removesuffix("-BE")


@settings(max_examples=100)
@given(st.text(st.characters(codec="cp1252", exclude_characters='\0\r\n,"'), max_size=30))
def test_so_is_windows_text(cell):
    table = parsed(f"x,y\n{cell},é\n".encode("cp1252"))
    assert (table.cells.rows(), table.encoding) == ([(cell, "é")], "Windows-1252")


def test_one_accent_at_the_end_of_a_long_file_decides():
    for encoding in ("utf-8", "cp1252"):
        content = ("x,y\n" + ("a" * 1000 + ",b\n") * 11_000 + "é,b\n").encode(encoding)
        assert parsed(content).cells.row(-1) == ("é", "b")


def test_a_cell_that_names_an_encoding_is_only_a_cell():
    assert "muller" in read(MESSY / "mentions_charset.csv").records.text["surname"]


@pytest.mark.parametrize("start", ["x^", "x\x01", "x\u069c", "\x1f", "(", "BZh", "\ufeff"])
def test_the_first_cell_is_never_the_mark_of_a_format(start):
    assert parsed(f"x,y\n{start}1,2\n".encode()).cells.rows() == [(f"{start}1", "2")]


def test_the_sample_whose_first_id_looks_compressed():
    assert read(MESSY / "first_id_x_caret.csv").ids == ["x^1", "2", "3"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("name", ["Ann", "José"])
def test_wide_text_with_no_mark_needs_its_encoding_named(tmp_path, encoding, name):
    path = saved(tmp_path, PEOPLE.replace("José Müller", f"{name} Lee").encode(encoding))
    with pytest.raises(InputError, match=f"--encoding .*{encoding}"):
        read(path)
    assert read(path, encoding=encoding).records.text["surname"] == ["lee"]


def test_the_sample_with_no_mark():
    with pytest.raises(InputError, match="--encoding utf-16-le"):
        read(MESSY / "utf16_no_mark.csv")
    given = read(MESSY / "utf16_no_mark.csv", encoding="utf-16-le")
    assert contents(given) == contents(read(MESSY / "base.csv"))


@pytest.mark.parametrize("notes", ["ÎËÜÃÀ", "x" * 200_000, '"' + "x\n" * 100_000 + '"'], ids=len)
def test_no_text_in_an_unused_column_stops_the_reading(tmp_path, notes):
    path = saved(tmp_path, PEOPLE.format(notes).encode("cp1252"))
    assert read(path).records.text["surname"] == ["muller"]
