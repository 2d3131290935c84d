"""A schema is agreed with nobody showing a file."""

import json

import pytest

from nearlink.core.errors import InputError
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.rates import Extract
from support.intake import run, saved


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    a, b = generate(60, seed=1, extract=Extract(2, 0.8)).tables
    a.write_csv(folder / "a.csv")
    b.drop("sex").rename({"surname": "Family name"}).write_csv(folder / "b.csv")
    return folder / "a.csv", folder / "b.csv"


def header_of(file):
    return file.read_text().partition("\n")[0]


def checked(file):
    return run("check", file, "--json").stdout


def checked_by_the_last_release(file):
    return json.dumps({key: n for key, n in json.loads(checked(file)).items() if key != "offer"})


def in_powershell(file):
    return checked(file).encode("utf-16")


@pytest.mark.parametrize("sent", [header_of, checked, checked_by_the_last_release, in_powershell])
def test_it_is_the_schema_that_the_files_give(files, tmp_path, sent):
    stand_ins = [saved(tmp_path, sent(file), file.stem) for file in files]
    expected = run("schema", *files).stdout
    assert '"identifier"' in expected
    assert '"sex"' not in expected
    assert run("schema", *stand_ins).stdout == expected
    assert run("schema", files[0], stand_ins[1]).stdout == expected


def test_what_check_prints_tells_of_the_values_and_has_none(tmp_path):
    rows = "1,Ann,Lee,1961,9434765919\n2,Bob,Ray,1987,\n"
    years = saved(tmp_path, f"id,given_name,surname,dob,nhs_number\n{rows}", "secret.csv")
    said = checked(years)
    assert not any(word in said for word in ("Ann", "1961", "9434", "secret"))
    header = saved(tmp_path, "name,dob,ssn\n", "header.csv")
    schema = run("schema", saved(tmp_path, said, "a.json"), header).stdout
    assert 'tokens = "year"' in schema
    assert 'name = "identifier"' not in schema


def test_other_json_is_refused(files, tmp_path):
    with pytest.raises(InputError, match="is not what `nearlink check --json` prints"):
        run("schema", files[0], saved(tmp_path, '{"clks": []}', "b.json"))
