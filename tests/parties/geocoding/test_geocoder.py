import polars as pl
import pytest

from nearlink.core.errors import InputError
from nearlink.core.schema.model import schema_from
from nearlink.parties.intake.load import load_records
from nearlink.parties.tables.options import ReadOptions
from support.intake import saved
from support.retyping import landings, retyped
from support.shared import shared_path

SCHEMA = schema_from({"version": 1, "fields": [{"name": "location", "kind": "location"}]})
POINTS = """LON,LAT,NUMBER,STREET,UNIT,CITY,DISTRICT,REGION,POSTCODE
130.840,-12.430,2,Gregory Street,,Parap,,NT,0820
130.840,-12.432,10,Gregory Street,,Parap,,NT,0820
130.845,-12.435,2,Gregory Court,,Parap,,NT,0820
130.835,-12.420,7,East Point Road,,Fannie Bay,,NT,0820
133.870,-23.700,2,Gregory Street,,Alice Springs,,NT,0870
150.750,-33.600,1,Bell Road,,Richmond,,NSW,2753
145.000,-37.820,1,Swan Street,,Richmond,,VIC,3121
"""


def place(gazetteer, **columns):
    """The latitude, precision and level of the first address."""
    intake = load_records(pl.DataFrame(columns), SCHEMA, ReadOptions(gazetteer=gazetteer))
    position = intake.records.positions["location"]
    level = max(intake.report.geocoding, key=intake.report.geocoding.get)
    return round(position.latitude[0], 3), position.precision_km[0], level


@pytest.fixture
def points(tmp_path):
    return saved(tmp_path, POINTS)


@pytest.mark.parametrize(
    ("address", "latitude", "level"),
    [
        ("2 Gregory St, Parap NT 0820", -12.430, "address"),
        ("Unit 10, 2 Gregory Street, Parap", -12.430, "address"),
        ("10/2A Gergory St Parpa NT 820", -12.430, "address"),
        ("2 Gregory Stret Parap NT 0820", -12.430, "address"),
        ("2 Gregory Crt Apt 4, Parap", -12.435, "address"),
        ("2 Gregory St, Alice Springs", -23.700, "address"),
        ("7 E Piont Rd, Parap NT 0820", -12.420, "address"),
        ("8 Gregory St, Parap", -12.432, "street"),
        ("Gregory St, Parap", -12.431, "street"),
        ("2 Gregory, Parap", -12.432, "locality"),
        ("3 Other Rd, Richmond VIC", -37.820, "locality"),
        ("3 Other Rd, Richmond 2753", -33.600, "locality"),
        ("3 Other Rd, Elsewhere NT 0870", -23.700, "postcode"),
    ],
)
def test_falls_back_level_by_level(points, address, latitude, level):
    found, precision, found_level = place(points, address=[address])
    assert (found, found_level) == (latitude, level)
    assert (precision == 0) == (level == "address")


def test_a_name_of_two_places_is_not_guessed(points):
    frame = pl.DataFrame({"id": [1, 2, 3], "suburb": ["Richmond", "Parap", ""]})
    intake = load_records(frame, SCHEMA, ReadOptions(gazetteer=points))
    assert intake.records.present("location").tolist() == [False, True, False]
    assert "not in the gazetteer, so it has no position: row 1." in intake.notes[0]


def test_a_files_own_coordinates_come_first(points):
    frame = pl.DataFrame({"suburb": ["Parap"] * 2, "lat": [-12.5, None], "lon": [130.9, None]})
    intake = load_records(frame, SCHEMA, ReadOptions(gazetteer=points))
    assert intake.records.positions["location"].latitude.round(2).tolist() == [-12.5, -12.43]


def test_geonames_postal_codes_have_no_header(tmp_path):
    row = "AU\t0820\tParap\tNorthern Territory\tNT\t\t\t\t\t-12.43\t130.84\t4\n"
    assert place(saved(tmp_path, row, "AU.txt"), postcode=["0820"]) == (-12.43, 3, "postcode")


def test_a_british_postcode_finds_its_district(tmp_path):
    districts = saved(tmp_path, "district,town,lat,lon\nLS1,Leeds,53.8,-1.55\nLS11,Leeds,53.7,-1.5")
    assert place(districts, postcode=["ls1 1ab"])[0] == 53.8


@pytest.mark.parametrize(
    ("gazetteer", "cause"),
    [("locality,postcode\nParap,0820\n", "needs latitude"), (POINTS, "none of its addresses")],
)
def test_a_gazetteer_that_cannot_serve(tmp_path, gazetteer, cause):
    with pytest.raises(InputError, match=cause):
        place(saved(tmp_path, gazetteer), suburb=["Leeds"])


def test_retyped_addresses_of_the_northern_territory():
    path = shared_path("gazetteers/gnaf_nt_addresses.csv")
    typed, rows = retyped(pl.read_csv(path, infer_schema=False), 2000, one_line=True)
    intake = load_records(typed, SCHEMA, ReadOptions(gazetteer=path))
    near, confidently_wrong = landings(intake.records.positions["location"], rows)
    assert near.mean() >= 0.98
    assert confidently_wrong.mean() <= 0.002
