"""SAS, Stata and SPSS files, which keep dates as numbers and words as labels."""

from datetime import date

import polars as pl
import pyreadstat
import pytest

from nearlink.core.errors import InputError
from support.intake import SAMPLES, contents, read, saved

pytestmark = pytest.mark.slow  # Each file is parsed in a process of its own.

BORN = [date(1951, 4, 8), date(1987, 2, 25), None]
CLEAN = pl.DataFrame(
    {
        "id": [100001, 100002, 100003],
        "name": ["José Müller", "Ann Lee", "Al Ng"],
        "dob": BORN,
        "sex": ["M", "F", None],
        "notes": ["", "x", ""],
    }
)
LABELS = {"variable_value_labels": {"sex": {0: "Female", 1: "Male", 9: "Not stated"}}}


def coded(origin, ticks):
    days = [None if born is None else float((born - origin).days * ticks) for born in BORN]
    return CLEAN.with_columns(dob=pl.Series(days), sex=pl.Series([1, 0, 9], dtype=pl.Int32))


@pytest.mark.parametrize(
    ("write", "shown", "origin", "ticks", "options"),
    [
        (pyreadstat.write_dta, "%tdDD/NN/CCYY", date(1960, 1, 1), 1, {}),
        (pyreadstat.write_dta, "%tc", date(1960, 1, 1), 86_400_000, {}),
        (pyreadstat.write_sav, "EDATE10", date(1582, 10, 14), 86_400, {}),
        (pyreadstat.write_sav, "DATETIME20", date(1582, 10, 14), 86_400, {"compress": True}),
    ],
)
def test_dates_and_value_labels_are_read(tmp_path, write, shown, origin, ticks, options):
    path = tmp_path / "people"
    write(coded(origin, ticks), path, variable_format={"dob": shown}, **LABELS, **options)
    intake = read(path)
    assert contents(intake) == contents(read(CLEAN))
    assert intake.unused_headers == ["notes"]


@pytest.mark.parametrize(("shown", "ticks"), [("YYMMDDN8", 1), ("E8601DT19", 86_400)])
def test_a_sas_transport_file_is_read(tmp_path, shown, ticks):
    table = coded(date(1960, 1, 1), ticks).with_columns(CLEAN["sex"].fill_null(""))
    pyreadstat.write_xport(table, tmp_path / "people", variable_format={"dob": shown})
    assert contents(read(tmp_path / "people")) == contents(read(CLEAN))


def test_a_sas_data_set_takes_its_labels_from_the_catalogue_beside_it(tmp_path):
    path = SAMPLES / "statistics" / "people.sas7bdat"
    assert contents(read(path)) == contents(read(CLEAN))
    with pytest.raises(InputError, match="--codes"):
        read(saved(tmp_path, path.read_bytes()))


def test_a_date_with_no_format_asks_for_its_origin(tmp_path):
    pyreadstat.write_dta(coded(date(1960, 1, 1), 1), tmp_path / "people", **LABELS)
    with pytest.raises(InputError, match="days-since-1960"):
        read(tmp_path / "people")
    intake = read(tmp_path / "people", date_format="stata")
    assert contents(intake) == contents(read(CLEAN))


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
@pytest.mark.parametrize("kept", [0.1, 0.7])
def test_a_file_that_was_cut_short_is_refused(tmp_path, write, kept):
    write(pl.concat([CLEAN] * 100).drop("id"), tmp_path / "people")
    whole = (tmp_path / "people").read_bytes()
    with pytest.raises(InputError, match="cannot be read"):
        read(saved(tmp_path, whole[: int(kept * len(whole))]))


def test_damage_that_crashes_the_library_is_refused(tmp_path):
    table = pl.read_csv(SAMPLES / "cases/sex-01/b.csv").head(20)
    pyreadstat.write_sav(
        table, tmp_path / "people", variable_value_labels={"sex": {0: "F", 1: "M"}}
    )
    content = bytearray((tmp_path / "people").read_bytes())
    content[519], content[535] = 127, 0
    with pytest.raises(InputError, match="cannot be read: It is damaged"):
        read(saved(tmp_path, content))
