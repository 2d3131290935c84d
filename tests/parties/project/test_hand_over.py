import polars as pl
import pytest

from nearlink.core.errors import InputError
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.project.hand_over import FileKeys, add_grades, hand_over
from nearlink.parties.project.own_people import Instructions, OwnFile
from nearlink.parties.project.withdrawal import Withdrawal
from nearlink.parties.tables.options import DEFAULT_OPTIONS, ReadOptions
from support.intake import saved

SCHEMA = preset_schema("standard", ["given_name", "surname", "date_of_birth"])
HEADER = "visit_id,mrn,First,kin_surname,surname,dob,contact,Grade,admitted,dose\n"
ROWS = [
    "v1,m1,Ann,Lee,Lee,1961-03-14,ann@example.org,II,2026-01-05,007\n",
    "v2,m2,Bob,Cole,Ray,1987-11-22,,I,2026-01-06, 1.50\n",
    "v3,m1,Ann,Lee,Lee,1961-03-14,,III,2026-01-07,\n",
    "v4,m3,Mei,Ito,Tanaka,1975-07-30,,I,2026-01-08,-2\n",
    "v5,m4,Ivo,Nagy,Halasz,1949-05-19,,I,2026-01-09,3\n",
]
TEXT = HEADER + "".join(ROWS)


def keys_of(file, withdraw=(), **columns):
    own = OwnFile(file, SCHEMA, ReadOptions({"person": "mrn"} | columns), None)
    people = own.people(Instructions([], [Withdrawal("", w, 2) for w in withdraw]), b"", "r", None)
    person = [f"key-{n}" for n in people.intake.records.person]
    grade = [{"key-0": "sure", "key-1": "possible"}.get(key) for key in person]
    rows = pl.DataFrame({"id": people.intake.ids, "person": person, "grade": grade})
    return FileKeys(rows, people.pseudonyms.memory, SCHEMA)


@pytest.mark.parametrize("columns", [{}, {"id": "mrn"}])
def test_rows_stay_as_they_are_and_nothing_names_anyone(tmp_path, columns):
    file = saved(tmp_path, f"Extract of January\n{TEXT}\nTotal,5,,,,,,,,\n")
    done = hand_over(file, {"a": keys_of(file, ["m4"], **columns)}, DEFAULT_OPTIONS)
    assert done.table.columns == ["person", "link_grade", "Grade", "admitted", "dose"]
    assert done.table.rows() == [
        ("key-0", "sure", "II", "2026-01-05", "007"),
        ("key-1", "possible", "I", "2026-01-06", " 1.50"),
        ("key-0", "sure", "III", "2026-01-07", ""),
        ("key-2", None, "I", "2026-01-08", "-2"),
    ]


def test_another_table_of_the_same_ids_finds_its_file(tmp_path):
    files = {
        "a": keys_of(saved(tmp_path, TEXT.replace("\nv", "\nw"), "a.csv")),
        "b": keys_of(saved(tmp_path, TEXT, "b.csv")),
    }
    costs = pl.DataFrame({"visit_id": ["v2", "v1"], "cost": [1.5, 2.0], "ward": ["x", "y"]})
    done = hand_over(costs, files, DEFAULT_OPTIONS, keep=["Visit ID"], drop=["ward"])
    assert done.table.rows() == [("key-1", "possible", "v2", 1.5), ("key-0", "sure", "v1", 2.0)]
    with pytest.raises(InputError, match="Say which with --file"):
        hand_over(costs, {"a": files["b"], "b": files["b"]}, DEFAULT_OPTIONS)


def test_an_extract_that_the_run_did_not_have_is_refused(tmp_path):
    file = saved(tmp_path, TEXT)
    renumbered = [f"v{5 - n}{row[2:]}" for n, row in enumerate(ROWS)]
    for text, columns, message in (
        (TEXT.replace("v4", "v9"), {}, "no key to the ids in row 5"),
        (HEADER + "".join(renumbered), {}, "other people's details"),
        (HEADER + "".join(ROWS[::-1]), {"id": ""}, "row numbers fit only the very file"),
    ):
        with pytest.raises(InputError, match=message):
            keys = {"a": keys_of(file, **columns)}
            hand_over(saved(tmp_path, text, "other.csv"), keys, DEFAULT_OPTIONS)


def test_the_analyst_adds_the_linkage_units_grades(tmp_path):
    file = saved(tmp_path, "link_id,grade,dose\nk1,,1\nk2,possible,2\nk3,,3\nk1,,4\n")
    done = add_grades(file, pl.DataFrame({"link_id": ["k1"], "grade": ["sure"]}))
    assert done.table["grade"].to_list() == ["sure", "possible", None, "sure"]
