import gzip
from datetime import date

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from nearlink.core.errors import InputError
from nearlink.parties.tables.formats.delimited import read_delimited
from support.intake import contents, read, saved

HEADER = "id,given_name,surname,date_of_birth,postcode,latitude,longitude\n"
FIRST = "007,José,O'Neil,1980-03-24,0800,-12.46,130.84\n"
SECOND = "008,Ann,Total,1975-11-02,2000,-33.87,151.21\n"
CLEAN = HEADER + FIRST + SECOND
SAVED_AS = {
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "quotes and spaces": "".join('"' + row.replace(",", '", "') + '"\n' for row in CLEAN.split()),
    "a title": "Clinic list, 2024\nName:,Export\n\n" + CLEAN,
    "units": HEADER + ",,,dd/mm/yyyy,-,(deg),(deg)\n" + FIRST + SECOND,
    "empty rows": HEADER + "\n  \n" + FIRST + ",,,,,,\n" + SECOND + ",,\n",
    "two files joined": "\ufeff" + HEADER + FIRST + "\ufeff" + HEADER + SECOND,
    "a total": CLEAN + "Total,,,,2800,-46.33,282.05\n",
    "a signature": CLEAN + "Prepared by:,Jane Smith,,2026-01-05,,,\nPage 1 of 1,,,,,,\n",
    "a signature below a gap": CLEAN + ",,,,,,\nRegistrar,Jane Smith,,2026-01-05,,,\n",
    "a footer": CLEAN + "\n(2 rows)\n",
    "a footer from a spreadsheet": CLEAN + ",,,,,,\nExported on 3 May by the clinic,,,,,,\n",
    "trailing separators": HEADER + (FIRST + SECOND).replace("\n", ",\n"),
    "other headers": "Patient ID,FIRST NAME,Family-Name,D.O.B.,Zip,Lat,Lng\n" + FIRST + SECOND,
    "typographic minus": CLEAN.replace(",-", ",\u2212"),
}


@pytest.fixture
def clean(tmp_path):
    return contents(read(saved(tmp_path, CLEAN, "clean.csv")))


def test_the_clean_file(clean):
    assert clean[0] == ["007", "008"]
    assert (clean[1]["surname"], clean[1]["postcode"]) == (["oneil", "total"], ["0800", "2000"])


@pytest.mark.parametrize("way", SAVED_AS)
def test_reads_as_the_clean_file(tmp_path, clean, way):
    assert contents(read(saved(tmp_path, SAVED_AS[way]))) == clean


@pytest.mark.parametrize("way", ["units", "two files joined", "a total", "a footer"])
def test_a_row_that_is_left_out_is_named(tmp_path, way):
    assert "Left out row " in read(saved(tmp_path, SAVED_AS[way])).notes[0]


REFUSED = {
    "row 2, has 8 cells": HEADER + FIRST.replace("José", "José, Jr") + SECOND,
    "row 3, has 6 cells": HEADER + FIRST + SECOND.replace("Ann,", ""),
    "row 2, has 6 cells": HEADER + FIRST.replace("José,", "") + SECOND.replace("Ann", "Ann,B"),
    "row 2, has 8 cells but": HEADER + "007,José,Jr,Lee,1980-03-24,0800,,\n008,Ann,,,,,\n",
    "row 3, has 1 cell ": HEADER + FIRST + "Page 2\n" + SECOND,
    "row 2: a quotation": HEADER + FIRST.replace("José", '"José') + SECOND.replace("Ann", 'Ann"'),
    "row 3: a quotation": HEADER + FIRST + SECOND.replace("Ann", '"Ann'),
    "two columns for surname": CLEAN.replace("postcode", "Surname"),
    "rounded the id in row 2": CLEAN.replace("007", "1.23457E+11"),
    "no id in row 3": CLEAN.replace("008", ""),
    "no header": FIRST + SECOND,
    "--encoding cp1251": CLEAN.replace("José", "Ольга").encode("cp1251"),
    "compressed": gzip.compress(CLEAN.encode(), mtime=0),
    "damaged Parquet": b"PAR1 and no more",
    "is damaged": b"PK\x03\x04 and no more",
    "row 2, is past the limit of 131,072 char": CLEAN.replace("José", "x" * 200_000),
    "row 3, is past the limit of 131,072 char": CLEAN.replace("Ann", "x" * 5_000_000),
    "row 1, is past the limit of 16,384 columns": "column," * 1_000_000,
    "row 4, is past the limit of 16,384 columns": CLEAN + "," * 1_000_000,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_is_refused_with_its_cause(tmp_path, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(tmp_path, REFUSED[cause]))


def test_an_encoding_can_be_given(tmp_path):
    path = saved(tmp_path, REFUSED["--encoding cp1251"])
    assert read(path, encoding="cp1251").records.text["given_name"][0] == "olga"


def test_a_cell_may_hold_separators_and_line_ends(tmp_path):
    path = saved(tmp_path, 'id,name,address\n1,"Lee, Ann","1 High St,\nParap, NT 0820"\n')
    assert read(path).records.text["suburb"] == ["parap"]


def write_workbook(path, sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in rows.items():
                sheet.write_row(number - 1, 1, row)
    return path


TYPED = [
    ["007", "José", "O'Neil", date(1980, 3, 24), 800, -12.46, 130.84],
    ["008", "Ann", "Total", date(1975, 11, 2), 2000, -33.87, 151.21],
]
SHEET = {2: ["Clinic list"], 4: HEADER.strip().split(","), 5: TYPED[0], 7: TYPED[1]}


def test_a_workbook_with_a_cover_sheet_a_title_and_typed_cells(tmp_path, clean):
    path = write_workbook(tmp_path / "people.xlsx", {"Cover": {1: ["Name", "Ours"]}, "All": SHEET})
    assert contents(read(path)) == clean


def test_a_workbooks_rows_are_numbered_as_it_shows_them(tmp_path):
    with pytest.raises(InputError, match="rows 5, 9"):
        read(write_workbook(tmp_path / "people.xlsx", {"All": SHEET | {9: TYPED[0]}}))


def test_one_of_several_sheets_must_be_chosen(tmp_path, clean):
    path = write_workbook(tmp_path / "people.xlsx", {"May": SHEET, "June": SHEET})
    with pytest.raises(InputError, match="--sheet one of 'May', 'June'"):
        read(path)
    assert contents(read(path, sheet="june")) == clean


def test_parquet_with_typed_columns(tmp_path, clean):
    frame = pl.DataFrame(TYPED, HEADER.strip().split(","), orient="row")
    frame = frame.with_columns(pl.col("postcode").cast(float), visits=pl.lit([1, 2]))
    frame.write_parquet(tmp_path / "people.parquet")
    assert contents(read(tmp_path / "people.parquet")) == clean


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("aé#,\n", max_size=20))
def test_the_fast_reader_equals_the_careful_one(body):
    def outcome(most_rows):
        try:
            table = read_delimited(f"x,y\n{body}".encode(), "", "xy".__contains__, None, most_rows)
        except InputError as error:
            return str(error)
        return table.cells.rows(), table.rows.tolist()

    assert outcome(None) == outcome(100)


@pytest.mark.parametrize("last", ["Mary Ann,Lee,,", "Page,Lee,1980-03-04,", "Run,By,1980-03-04,F"])
def test_a_last_record_below_an_empty_row_is_no_footer(tmp_path, last):
    text = f"first,last,dob,sex\nAl,Ng,1970-01-02,M\nBo,Li,1971-01-02,M\n,,,\n{last}\n"
    assert len(read(saved(tmp_path, text)).ids) == 3
