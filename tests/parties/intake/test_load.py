import msgspec
import numpy as np
import polars as pl
import pytest

from nearlink.core.cleaning.v1.addresses import split_address
from nearlink.core.cleaning.v1.names import split_name
from nearlink.core.errors import InputError
from nearlink.core.schema.model import parse_schema, schema_from
from nearlink.core.schema.presets import PRESETS, preset_schema
from nearlink.parties.intake.fields import available_fields
from nearlink.parties.intake.load import load_records
from nearlink.parties.intake.schemas import schema_text, shared_schema
from nearlink.parties.tables.options import ReadOptions
from nearlink.scenarios.people.generator import generate
from support.intake import contents, read, saved

PEOPLE = generate(300, seed=1).tables[0]


def people(**columns):
    count = len(next(iter(columns.values())))
    return PEOPLE["id", "given_name", "surname"].head(count).with_columns(pl.DataFrame(columns))


def test_a_full_name_and_a_one_line_address_give_the_same_records():
    joined = PEOPLE.select(
        "id",
        "date_of_birth",
        "sex",
        "latitude",
        "longitude",
        name=pl.format("{}, {}", "surname", "given_name"),
        address=pl.format("{}, {} {} {}", "street", "suburb", "state", "postcode"),
    )
    assert contents(read(joined)) == contents(read(PEOPLE))


@pytest.mark.parametrize(
    ("full_name", "parts"),
    [
        ("Dr Ann Marie Lee Jr.", ("Ann", "Marie", "Lee")),
        ("Lee, Mrs Ann", ("Ann", "", "Lee")),
        ("LEE Ann", ("Ann", "", "LEE")),
        ("Jan van der Berg", ("Jan", "", "van der Berg")),
        ("Van Morrison", ("Van", "", "Morrison")),
        ("王小明", ("小明", "", "王")),
        ("Not known", ("", "", "")),
    ],
)
def test_splitting_a_name(full_name, parts):
    assert split_name(full_name) == parts


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("12 Grove Rd St Kilda VIC 3182", "12 grove rd|st kilda|3182|vic"),
        ("Unit 2, 5 High St, Parap, NT, 0820, Australia", "unit 2 5 high st|parap|0820|nt"),
        ("Unit 2, 5 High St", "unit 2 5 high st|||"),
        ("5 Elm Ct", "5 elm ct|||"),
        ("PO Box 1234", "po box 1234|||"),
        ("1 Main St, Mount Victoria 2786", "1 main st|mount victoria|2786|"),
        ("9 Oak Ave, Hartford, CT 06103-1234", "9 oak ave|hartford|06103 1234|ct"),
        ("10 Mill Lane, Leeds LS1 4AB", "10 mill lane|leeds|ls1 4ab|"),
        ("Hauptstraße 5, 10115 Berlin", "hauptstrasse 5|berlin|10115|"),
        ("Adelaide, South Australia 5000", "|adelaide|5000|south australia"),
    ],
)
def test_splitting_an_address(line, parts):
    assert "|".join(split_address(line)) == parts


@pytest.mark.parametrize(
    ("given", "surname", "cleaned"),
    [
        ("Ann", "Null", ("ann", "null")),
        ("ANN", "NULL", ("ann", "null")),
        ("NAN", "LEE", ("nan", "lee")),
        ("Ann", "NULL", ("ann", "")),
        ("NULL", "NULL", ("", "")),
        ("Null", "Null", ("", "")),
    ],
)
def test_people_called_null(given, surname, cleaned):
    text = read(people(given_name=[given], surname=[surname])).records.text
    assert (*text["given_name"], *text["surname"]) == cleaned


def test_too_many_people_called_null_are_placeholders():
    intake = read(people(given_name=["ANN", "BOB", "CY"], surname=["NULL"] * 3))
    assert intake.report.missing["surname"] == 3


def test_an_unreadable_value_is_counted_and_only_its_row_is_told():
    intake = read(people(dob=["1980-03-04", "last spring", "", "1990-01-12"]))
    assert intake.report.unreadable["date_of_birth"] == intake.report.missing["date_of_birth"] == 1
    assert "row 2" in intake.notes[0]
    assert "spring" not in f"{intake.notes}{msgspec.json.encode(intake.report)}"


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"dob": ["Parap"] * 3}, {}, "3 of the 3 values of date_of_birth are not a date"),
        ({"sex": ["0", "1"] * 6}, {}, "values of sex"),
        ({"dob": ["24/03/1980", "25/03/1980"]}, {"date_format": "MM/DD/YYYY"}, "format MM/DD"),
        ({"lat": [151.2, 150.1], "lon": [-33.9, -34.0]}, {}, "look swapped"),
        ({"lat": [6250000, 6250001], "lon": [334000, 334001]}, {}, "from -90 to 90"),
        ({"x": [1]}, {"columns": {"surname": "Family"}}, "no column 'Family'"),
        ({"x": [1]}, {"columns": {"shoe": "x"}}, "no field 'shoe'"),
        ({"sex": ["F"]}, {"columns": {"surname": ""}}, "Too few columns"),
    ],
)
def test_is_refused(columns, options, cause):
    with pytest.raises(InputError, match=cause):
        read(people(**columns), **options)


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match=r"no column for the field date_of_birth.*--column"):
        load_records(people(x=[1]), preset_schema("standard", ["surname", "date_of_birth"]))


def test_a_header_can_give_the_date_format():
    intake = read(people(**{"DOB (mm/dd/yyyy)": ["02/11/1975"]}))
    assert intake.records.text["date_of_birth"] == ["19750211"]


def test_spellings_of_a_position():
    north = ["-33,5", "(33.5)", "33.5-", "33.5 S", "S33°30'", "33°29'60.5\"S", "0", "n/a", "-95"]
    east = ["151.25"] * 4 + ["151°15'00\"E", "151.25", "0", "", "151.25"]
    intake = read(people(lat=north, lon=east))
    position = intake.records.positions["location"]
    assert (position.latitude[:5] == -33.5).all()
    assert (position.longitude[:5] == 151.25).all()
    assert (intake.report.missing["location"], intake.report.unreadable["location"]) == (2, 2)


def test_both_coordinates_in_one_column():
    written = ["-33.5, 151.25", "(-33.5,151.25)", "POINT (151.25 -33.5)", "-33,5; 151,25"]
    position = read(people(coordinates=written)).records.positions["location"]
    assert {*zip(position.latitude, position.longitude, strict=True)} == {(-33.5, 151.25)}


def test_a_swap_within_range_shows_against_the_other_file():
    britain = people(lat=[51.5, 53.4], lon=[-0.1, -2.2])
    with pytest.raises(InputError, match="look swapped"):
        shared_schema([britain, britain.rename({"lat": "lon", "lon": "lat"})])


def test_rounded_coordinates_do_not_pass_for_exact():
    rounded = PEOPLE.with_columns(pl.col("latitude", "longitude").round(1))
    assert (read(rounded).records.positions["location"].precision_km > 5).all()
    assert not read(PEOPLE).records.positions["location"].precision_km.any()


def test_duplicates_are_kept_and_counted():
    intake = read(pl.concat([PEOPLE, PEOPLE.head(2).with_columns(id="x" + pl.col("id"))]))
    assert (intake.report.rows, intake.report.duplicates) == (302, 2)


def test_without_an_id_column_records_are_numbered():
    intake = read(PEOPLE.head(2).drop("id"))
    assert intake.ids == ["1", "2"]
    assert "no id column" in intake.notes[0]


def test_an_id_under_another_name():
    table = PEOPLE.select(pl.lit("h").alias("household_id"), pl.all()).rename({"id": "CaseID"})
    assert read(table).ids == PEOPLE["id"].to_list()


@pytest.mark.parametrize("field", ["location", "sex"])
def test_a_field_can_be_left_out(field):
    left = available_fields(PEOPLE, ReadOptions({field: ""}))
    assert left == available_fields(PEOPLE) - {field}


def test_a_schemas_own_field_names(tmp_path):
    kinds = {"last_name": "name", "dob": "date", "clinic": "category", "work": "location"}
    fields = [{"name": name, "kind": kind} for name, kind in kinds.items()]
    path = saved(tmp_path, "Nr,Surname,Born,Site,Work latitude,Y\n5,Lee,1980-03-04,A,1,2\n")
    options = ReadOptions({"id": "nr", "clinic": "Site", "work_longitude": "Y"})
    intake = load_records(path, schema_from({"version": 1, "fields": fields}), options)
    assert intake.records.text == {"last_name": ["lee"], "dob": ["19800304"], "clinic": ["a"]}
    assert (intake.ids, intake.records.positions["work"].longitude.tolist()) == (["5"], [2])


def test_the_bundled_places_serve_only_files_that_are_in_them():
    bare = PEOPLE.drop("latitude", "longitude")
    position = read(bare).records.positions["location"]
    assert np.abs(position.latitude - PEOPLE["latitude"].to_numpy()).max() < 0.2
    assert (position.precision_km >= 0.5).all()
    assert "location" not in available_fields(bare.with_columns(state=pl.lit("WA")))
    assert "location" not in available_fields(bare.with_columns(suburb=pl.lit("Leeds")))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_written_schema_reads_back(preset):
    schema = preset_schema(preset)
    assert parse_schema(schema_text(schema)) == schema
