"""Small files that unpack to large tables, under a cap on address space."""

import resource
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from nearlink.core.errors import InputError
from nearlink.parties.tables import memory
from support.command import nearlink
from support.intake import SAMPLES, read, saved

CAP_BYTES, CAP_CPU_SECONDS = 4 * 10**9, 60
PERSON = {"given_name": "Ann", "surname": "Lee", "date_of_birth": "1980-01-21"}


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_CPU_SECONDS, CAP_CPU_SECONDS))


@pytest.fixture
def check(monkeypatch):
    # Each thread reserves address space, so the cap means the same on any machine.
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")

    def run(*arguments, status=0):
        done = nearlink("check", *arguments, status=status, preexec_fn=capped)
        return done.stdout + done.stderr

    return run


def repeated_parquet(path, rows, person, **writing):
    zeros = pa.array(np.zeros(rows, np.int8))
    columns = {name: pa.DictionaryArray.from_arrays(zeros, [cell]) for name, cell in person.items()}
    pq.write_table(pa.table(columns), path, **writing)
    return path


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "status", "said"),
    [
        ("long_notes.parquet", [], 0, "40,000 records"),
        ("long_notes.parquet", ["--column=email=notes"], 2, "MB of text"),
        ("stray_cell.xlsx", [], 2, "stray cell"),
        ("stray_far_cell.xlsx", [], 2, "stray cell"),
        ("other_sheet.xlsx", [], 2, "--sheet"),
        ("other_sheet.xlsx", ["--sheet=people"], 0, "1 record"),
    ],
)
def test_the_samples(check, name, options, status, said):
    assert said in check(SAMPLES / "messy" / name, *options, status=status)


@pytest.mark.slow
def test_twenty_million_rows_are_refused(check, tmp_path):
    path = repeated_parquet(tmp_path / "many.parquet", 20_000_000, PERSON)
    assert path.stat().st_size < 10**6
    assert "memory here, with 20,000,000 rows" in check(path, status=2)


@pytest.mark.slow
def test_unused_columns_take_no_room(check, tmp_path):
    person = PERSON | {f"note {number}": "x" * 100 for number in range(600)}
    path = repeated_parquet(tmp_path / "wide.parquet", 400_000, person, write_statistics=False)
    assert "400,000 records" in check(path)


@pytest.mark.slow
def test_a_workbook_that_repeats_one_long_text_is_refused(check, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "long.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, [*PERSON, "notes"])
        sheet.write_column(1, 3, ["x" * 32_000] * 150_000)
    assert "a long text in many cells" in check(tmp_path / "long.xlsx", status=2)


@pytest.mark.slow
def test_so_is_an_opendocument_sheet_that_repeats_a_row(check, tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    row = f'<table:table-row table:number-rows-repeated="1000000">{cell.format("x" * 9000)}'
    table = f'<table:table table:name="S">{row}</table:table-row></table:table>'
    with zipfile.ZipFile(tmp_path / "long.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:spreadsheet>{table}</office:spreadsheet>")
    assert "a long text in many cells" in check(tmp_path / "long.ods", status=2)


@pytest.mark.slow
def test_a_stray_cell_within_reach_is_left_out_and_named(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", *PERSON])
        sheet.write_row(1, 0, ["7", *PERSON.values()])
        sheet.write("Z9000", "x")
    intake = read(tmp_path / "stray.xlsx")
    assert intake.ids == ["7"]
    assert "Left out row 9000: cells beside the table" in intake.notes[0]


def test_a_text_file_that_will_not_fit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_room", lambda: 10**8)
    with pytest.raises(InputError, match="memory here, with 500,000 rows"):
        read(saved(tmp_path, "name,dob\n" + "a,1\n" * 500_000))
