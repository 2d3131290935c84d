import csv

import numpy as np

from nearlink.parties.storage.spreadsheet import read_id_columns, write_csv
from support.intake import saved

IDS = ["=1+1", "+61", "-a", "@x", "'=1", "''=1", "'plain", "007", "-5", 'a,"b"', "a\nb", "é", ""]


def test_formulas_stay_text_and_ids_come_back(tmp_path):
    path = tmp_path / "pairs.csv"
    write_csv(path, {"a_id": IDS, "score": np.full(len(IDS), -0.5)})
    with path.open(encoding="utf-8", newline="") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == ["-5"]
    assert read_id_columns(path) == {"a_id": IDS, "score": ["-0.5"] * len(IDS)}


def test_no_rows(tmp_path):
    write_csv(tmp_path / "pairs.csv", {"a_id": [], "b_id": []})
    assert read_id_columns(tmp_path / "pairs.csv") == {"a_id": [], "b_id": []}


def test_a_file_that_was_saved_again(tmp_path):
    path = saved(tmp_path, "\ufeffPairs\r\nB ID;A_id;\r\n 02 ;01;\r\n;;\r\n")
    assert read_id_columns(path) == {"b_id": ["02"], "a_id": ["01"]}
