"""Three people, saved in the ways that users save them."""

import pytest
import xlsxwriter

from nearlink.core.encoding.identifiable import identifiable
from nearlink.core.errors import InputError
from nearlink.parties.intake.schemas import shared_schema
from support.intake import SAMPLES, read

MESSY = SAMPLES / "messy"
PEOPLE = {
    "given_name": ["jose", "zoe", "anna"],
    "surname": ["muller", "nguyen", "smith"],
    "date_of_birth": ["19800304", "19751102", "19900112"],
}
SAME = "base blank_last_line bom colorder comma_row nfd noaccent padded semicolon upper utf16"


@pytest.mark.parametrize("name", SAME.split())
def test_reads_as_the_clean_file(name):
    intake = read(MESSY / f"{name}.csv")
    assert (intake.ids, intake.records.text, intake.notes) == (["1", "2", "3"], PEOPLE, [])


def test_windows_1252_keeps_the_letters_that_it_could_save():
    intake = read(MESSY / "cp1252.csv")
    assert intake.records.text == PEOPLE | {"surname": ["muller", "nguyn", "smith"]}
    assert "Windows-1252" in intake.notes[0]


def test_na_is_a_missing_date():
    intake = read(MESSY / "NA_dob.csv")
    assert intake.records.text == PEOPLE | {"date_of_birth": ["", "19751102", "19900112"]}
    assert intake.report.missing["date_of_birth"] == 1


def test_an_ambiguous_date_is_asked_about():
    with pytest.raises(InputError, match=r"ambiguous.*row 3.*--date-format"):
        read(MESSY / "date_dmy.csv")
    assert read(MESSY / "date_dmy.csv", date_format="DD/MM/YYYY").records.text == PEOPLE


@pytest.mark.parametrize("name", ["dob_only", "null_names"])
def test_a_date_alone_identifies_nobody(name):
    path = MESSY / f"{name}.csv"
    intake = read(path)
    assert not identifiable(intake.records, shared_schema([path])).any()
    assert (intake.ids, intake.report.too_sparse) == (["1", "2"], 2)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("dup_ids", "id '1' is repeated, in rows 2, 3"),
        ("empty", "is empty"),
        ("header_only", "no records"),
        ("absent", "No such file"),
    ],
)
def test_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        read(MESSY / f"{name}.csv")


def test_hl7_names_and_a_signed_footer_give_the_same_sixty_people():
    carets, signed = read(MESSY / "caret_names.csv"), read(MESSY / "signed_footer.csv")
    assert (carets.ids, carets.records.text) == (signed.ids, signed.records.text)
    assert (len(signed.ids), carets.records.text["surname"][0]) == (60, "nelson")
    assert "Left out row 63: text below the table" in signed.notes[0]


@pytest.mark.slow
def test_ids_too_long_for_a_spreadsheets_numbers_are_refused(tmp_path):
    with pytest.raises(InputError, match="rounded the id in rows 2, 3"):
        read(MESSY / "long_numeric_ids.xlsx")
    ids = ["1234567890123450112", "123456789012345"]
    with xlsxwriter.Workbook(tmp_path / "text.xlsx") as book:
        rows = [["id", "name", "yob"], [ids[0], "Ann Lee", 1980], [int(ids[1]), "Al Ng", 1970]]
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    assert read(tmp_path / "text.xlsx").ids == ids
