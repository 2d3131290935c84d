import polars as pl
import pytest

from nearlink.core.errors import InputError
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.intake.load import load_records
from nearlink.parties.project.linked_by_group import describe_groups, read_groups, share_linked
from nearlink.parties.tables.options import DEFAULT_OPTIONS

SCHEMA = preset_schema("standard", ["given_name", "surname"])
TABLE = pl.DataFrame(
    {
        "given_name": ["Ann", None, None, "Bob", "Cy"],
        "surname": ["Lee", None, None, "Ray", "Fox"],
        "Ethnic Group": ["x", None, "stray", None, "y"],
    }
)


def groups_of(*files, header="ethnic_group"):
    return read_groups(files, [DEFAULT_OPTIONS] * len(files), SCHEMA, header)


@pytest.mark.parametrize("kind", ["csv", "parquet", "excel"])
def test_groups_line_up_with_the_records(tmp_path, kind):
    getattr(TABLE, f"write_{kind}")(path := tmp_path / "people.xlsx")
    (groups,) = groups_of(path)
    names = load_records(path, SCHEMA).records.text["given_name"]
    named = {name: group for name, group in zip(names, groups, strict=True) if name}
    assert named == {"ann": "x", "bob": "(none)", "cy": "y"}


def test_one_file_with_the_column_is_enough():
    assert [one is None for one in groups_of(TABLE, TABLE.drop("Ethnic Group"))] == [False, True]
    with pytest.raises(InputError, match=r"no column 'age' for --by: .*'Ethnic Group'"):
        groups_of(TABLE, TABLE, header="age")


def test_a_column_of_single_values_is_refused():
    table = pl.DataFrame({"given_name": "Ann", "surname": "Lee", "code": range(201)})
    with pytest.raises(InputError, match="201 values"):
        groups_of(table, header="code")


def test_people_are_counted_and_not_rows():
    columns = ["g", "g", "g", "\x1b[2J"], list("ppqq"), [True, True, False, False]
    shares = share_linked(*map(pl.Series, columns))
    assert shares.rows() == [("\x1b[2J", 1, 0, 0), ("g", 2, 1, 0.5)]
    assert "\x1b" not in describe_groups("Linked", shares)
