"""What schema version 3 reads from registers' names, numbers, dates and headers."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from nearlink.core.errors import InputError
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.intake.ages import with_dated_ages
from nearlink.parties.intake.load import load_records
from nearlink.parties.intake.schemas import shared_schema
from nearlink.parties.tables.options import ReadOptions
from support.intake import SAMPLES, read
from support.numbers import with_luhn, with_medicare_check, with_modulus_11

PEOPLE = (
    pl.read_csv(SAMPLES / "cases/ssn/a.csv", infer_schema=False)
    .filter(~pl.col("id").str.contains("T"))
    .drop("ssn")
    .head(60)
)
BIRTHS = PEOPLE["dob"].str.to_date()
DATES = PEOPLE["dob"].str.replace_all("-", "").to_list()


def people(**columns):
    return PEOPLE.with_columns(pl.Series(name, values) for name, values in columns.items())


def read_together(*tables, options=None):
    options = options or [ReadOptions()] * len(tables)
    schema = shared_schema(tables, options)
    options = with_dated_ages(tables, options, schema)
    return [load_records(one, schema, own) for one, own in zip(tables, options, strict=True)]


def variants(table, *names, **options):
    text = read(table, **options).records.with_aliases().text
    return set(zip(*(text[name] for name in names), strict=True))


CARDS = [with_medicare_check(f"{21234567 + 731_113 * n % 30_000_000}") for n in range(60)]


@pytest.mark.parametrize("header", ["Medicare No", "national_id_x"])
def test_a_medicare_card_is_one_whatever_its_issue(header):
    ten, eleven = [f"{card}1" for card in CARDS], [f"{card[:4]} {card[4:]} 2-3" for card in CARDS]
    options = [ReadOptions({} if "Medicare" in header else {"identifier": header})] * 2
    a, b = read_together(people(**{header: ten}), people(**{header: eleven}), options=options)
    assert a.records.text["medicare_family"] == b.records.text["medicare_family"] == CARDS
    assert "identifier" not in a.records.text


def test_only_the_place_on_a_medicare_card_is_the_person():
    places = [1 + row % 2 for row in range(60)]
    a, b = read_together(
        people(medicare=[f"{card}11" for card in CARDS]).head(4),
        people(medicare=[f"{card}2" for card in CARDS], irn=places),
    )
    same = map(str.__eq__, a.records.text["identifier"], b.records.text["identifier"])
    assert list(same) == [True, False, True, False]
    assert all(b.records.text["identifier"])


def test_a_schema_with_no_field_for_the_card_does_not_take_it_for_a_person():
    schema = preset_schema("standard", ["given_name", "surname", "identifier"])
    intake = load_records(people(medicare=[f"{card}1" for card in CARDS]), schema)
    assert intake.report.set_aside == {"identifier": {"a family's card": 60}}


def test_a_medicare_number_of_the_united_states_is_a_persons():
    numbers = [f"1EG4-TE5-MK{row:02}" for row in range(60)]
    text = read(people(medicare_number=numbers)).records.text
    assert "medicare_family" not in text
    assert text["identifier"][7] == "1eg4te5mk07"


SSNS = [f"{123 + 7 * row}-45-{113 * row + 17:04}" for row in range(60)]


@pytest.mark.parametrize(
    ("header", "form"),
    [("ssn", "{}"), ("ssn", "00000{}"), ("ssn", "XXX-XX-{}"), ("SSN", "***-**-{}"), ("ssn4", "{}")],
)
def test_the_last_four_digits_are_compared_with_the_end_of_a_whole_number(header, form):
    ends = [number[-4:] for number in SSNS]
    a, b = read_together(people(ssn=SSNS), people(**{header: list(map(form.format, ends))}))
    assert a.records.text["identifier_end"] == b.records.text["identifier_end"] == ends
    assert "identifier" not in a.records.text


def test_a_few_last_fours_are_not_other_numbers():
    a, b = read_together(people(ssn=SSNS), people(ssn=["17", *SSNS[1:]]))
    assert b.records.text["identifier"] == ["", *a.records.text["identifier"][1:]]
    assert a.records.text["identifier_end"] == b.records.text["identifier_end"]
    schema = preset_schema("standard", ["given_name", "surname", "identifier"])
    intake = load_records(people(ssn=["17", *SSNS[1:]]), schema)
    assert intake.report.set_aside == {"identifier": {"only its last digits": 1}}


def test_a_users_own_short_numbers_are_whole():
    intake = read(people(member=range(9970, 10030)), columns={"identifier": "member"})
    assert intake.records.text["identifier"] == list(map(str, range(9970, 10030)))


OLD_CHIS = list(filter(None, (with_modulus_11(f"{1 + n % 28:02}0380{n:03}") for n in range(99))))


@pytest.mark.parametrize(
    ("usual", "valid"),
    [
        (OLD_CHIS, [with_luhn(f"050126{n}") for n in (123, 456, 789)]),
        ([with_luhn(f"800304{n}") for n in range(200, 260)], [with_luhn("000101123")]),
        ([with_luhn(f"8003045{n}08") for n in range(200, 260)], [with_luhn("000101512308")]),
    ],
)
def test_valid_numbers_are_kept_and_a_slip_is_not(usual, valid):
    slip = usual[0][:7] + str((int(usual[0][7]) + 1) % 10) + usual[0][8:]
    numbers = [slip, *valid, *usual[1:]][:60]
    intake = read(people(national_id=numbers))
    assert intake.report.set_aside == {"identifier": {"a wrong check digit": 1}}
    assert intake.records.text["identifier"] == ["", *(one.lstrip("0") for one in numbers[1:])]


def test_a_number_is_the_same_with_its_century_or_its_cards_version():
    swedish, ontario = with_luhn("000101123"), with_luhn("987654329")
    numbers = [swedish, f"20{swedish[:6]}-{swedish[6:]}", ontario, f"{ontario}-AB"]
    found = read(PEOPLE.head(4).with_columns(nin=pl.Series(numbers))).records.text["identifier"]
    assert found == [swedish[3:], swedish[3:], ontario, ontario]


def aged(on):
    on = on if isinstance(on, list) else [on] * len(BIRTHS)
    pairs = zip(BIRTHS, on, strict=True)
    return [d.year - b.year - ((d.month, d.day) < (b.month, b.day)) for b, d in pairs]


VISITS = [date(2020, 1, 1) + timedelta(40 * row) for row in range(60)]
UNRELATED = VISITS[::-1]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"age": aged(date(2020, 3, 1))}, {"age_on": "2020-03-01"}),
        ({"Age (years)": [f"{age} yrs" for age in aged(date(2020, 3, 1))]}, {}),
        ({"age_2021": aged(date(2021, 7, 1))}, {}),
        ({"age_at_visit": aged(VISITS), "paid": UNRELATED, "visit_date": VISITS}, {}),
        ({"age": aged(VISITS), "paid": UNRELATED, "seen": VISITS}, {}),
        ({"age": aged(date(2026, 1, 1)), "seen": VISITS}, {}),
    ],
)
def test_an_age_gives_the_year_of_birth_within_one(columns, options):
    readings = [ReadOptions(), ReadOptions(**options)]
    _, b = read_together(PEOPLE, people(**columns).drop("dob"), options=readings)
    errors = np.array(b.records.text["date_of_birth"], int) - BIRTHS.dt.year().to_numpy()
    assert np.abs(errors).max() <= 1
    assert (errors == 0).mean() > 0.4


def test_ages_fill_in_where_most_dates_are_blank():
    table = people(age=aged(date(2025, 12, 31)), dob=[*PEOPLE["dob"][:9], *[""] * 51])
    found = read_together(PEOPLE, table)[1].records.text["date_of_birth"]
    assert found == [*DATES[:9], *(one[:4] for one in DATES[9:])]


def test_a_participants_number_that_repeats_is_not_the_id():
    table = PEOPLE.rename({"id": "visit_id"}).with_columns(participant_id=pl.lit("7"))
    assert read(table).ids == PEOPLE["id"].to_list()


def test_two_files_of_ages_show_the_time_between_them():
    a, b = read_together(*(people(age=aged(date(y, 5, 1))).drop("dob") for y in (2020, 2026)))
    assert a.records.text["date_of_birth"] == b.records.text["date_of_birth"]


def test_ages_with_no_date_ask_for_one():
    others = people(age=aged(date(2020, 1, 1))).drop("dob")
    with pytest.raises(InputError, match="--age-on"):
        read_together(PEOPLE.head(30), others.tail(30))
    with pytest.raises(InputError, match="--age-on"):
        read(others)
    assert "date_of_birth" not in read(others, columns={"age": ""}).records.text
    assert "date_of_birth" not in read(others.with_columns(age=pl.lit("40-44"))).records.text


def test_infants_and_the_oldest_have_ages_of_their_own_kind():
    ages = ["18 months", "3 d", "<1", "046Y", "\uff14\u0666歳", "90+", "999", "-9", "N/A", "forty"]
    table = PEOPLE.head(10).drop("dob").with_columns(age=pl.Series(ages))
    intake = read(table, age_on="2020-12-01")
    assert intake.records.text["date_of_birth"] == [
        "2019",
        "2020",
        "2020",
        "1974",
        "1974",
        *[""] * 5,
    ]
    assert any("age is not an age" in note and "row 10" in note for note in intake.notes)


@pytest.mark.parametrize(
    ("said", "origin", "ticks"),
    [
        ("days-since-1960", date(1960, 1, 1), 1),
        ("days-since-1970", date(1970, 1, 1), 1),
        ("seconds-since-1960", date(1960, 1, 1), 86_400),
        ("milliseconds-since-1960", date(1960, 1, 1), 86_400_000),
        ("spss", date(1582, 10, 14), 86_400),
    ],
)
@pytest.mark.parametrize("since", [1900, 1971, 1998])
def test_counts_of_days_ask_for_their_origin_and_are_then_read(said, origin, ticks, since):
    table = people(dob=[(born - origin).days * ticks for born in BIRTHS])
    young = BIRTHS.dt.year() >= since
    with pytest.raises(InputError, match=f"--date-format {said}"):
        read(table.filter(young))
    assert read(table, date_format=said).records.text["date_of_birth"] == DATES


def test_counts_that_can_only_be_excels_are_read():
    table = people(dob=[(born - date(1899, 12, 30)).days for born in BIRTHS])
    assert read(table).records.text["date_of_birth"] == DATES
    old = BIRTHS.dt.year() < 1960
    with pytest.raises(InputError, match="--date-format excel"):
        read(table.filter(old))
    found = read(table.filter(old), date_format="excel").records.text["date_of_birth"]
    assert found == pl.Series(DATES).filter(old).to_list()


@pytest.mark.parametrize("garbled", ["03/04/1980", "1/2/3", "12-03-11", "19803", "3041980", "x"])
@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d %b %Y"])
def test_one_garbled_date_is_one_unreadable_value(garbled, form):
    written = [datetime.strftime(born, form) for born in BIRTHS]
    intake = read(people(dob=[garbled, *written[1:]]))
    assert intake.records.text["date_of_birth"] == ["", *DATES[1:]]
    assert intake.report.unreadable["date_of_birth"] == 1


@pytest.mark.parametrize("others", ["Al Bo", "Bo, Al"])
@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("Ann Lee, RN", ("ann", "lee", "")),
        ("ANN LEE RN", ("ann", "lee", "")),
        ("Dr. Ann B Lee, M.D., Ph.D.", ("ann", "lee", "")),
        ("Ann Lee, P.Eng", ("ann", "lee", "")),
        ("Ann Lee, MSc (Hons)", ("ann", "lee", "")),
        ("Lee, Ann, RN BSN", ("ann", "lee", "")),
        ("Bob Lee, Jr., MD", ("bob", "lee", "jr")),
        ("Lee^Ann", ("ann", "lee", "")),
        ("Lee^Bob^C^III^Dr^MD", ("bob", "lee", "iii")),
        ("van Dijk&van&Dijk^Jan~Other^Name", ("jan", "van dijk", "")),
        ("De Souza, Ana", ("ana", "de souza", "")),
        ("Nguyen Van, Do", ("do", "nguyen van", "")),
        ("Xiao Li Peng", ("xiao", "peng", "")),
        ("Juan de los Santos", ("juan", "de los santos", "")),
    ],
)
def test_a_whole_name_is_split(name, parts, others):
    table = pl.DataFrame({"name": [name, "Cy Do Sr", *[others] * 9], "dob": "1980-03-04"})
    text = read(table).records.text
    assert (text["given_name"][0], text["surname"][0], text["suffix"][0]) == parts


FAMILIES = ["García", "López", "de la Cruz", "Pérez", "Ruiz", "Soto", "Vega"]
FIRSTS, SECONDS = ([FAMILIES[row * step % 7] for row in range(60)] for step in (1, 3))


@pytest.mark.parametrize("form", ["{} {} {}", "{} Eva {} y {}", "{1} {2}, {0}", "{1}-{2}^{0}"])
def test_two_surnames_are_compared_in_their_order(form):
    nameless = PEOPLE.drop("last_name")
    apart = nameless.with_columns(primer_apellido=pl.Series(FIRSTS), apellido2=pl.Series(SECONDS))
    names = pl.Series(map(form.format, PEOPLE["first_name"], FIRSTS, SECONDS))
    a, b = read_together(apart, nameless.drop("first_name").with_columns(name=names))
    assert a.records.text == b.records.text
    assert (b.records.text["surname"][2], b.records.text["second_surname"][2]) == (
        "de la cruz",
        "vega",
    )


def test_against_one_surname_either_of_two_is_tried():
    apart = people(last_name=FIRSTS, second_surname=SECONDS).slice(1, 1)
    records = read_together(apart, PEOPLE)[0].records
    assert records.with_aliases().text["surname"] == ["lopez perez", "lopez", "perez"]


def test_middle_names_are_not_taken_for_surnames():
    names = PEOPLE["first_name"] + " " + PEOPLE["first_name"].reverse() + " " + PEOPLE["last_name"]
    table = PEOPLE.drop("first_name", "last_name").with_columns(name=names)
    assert read(table).records.text == read(PEOPLE).records.text


@pytest.mark.parametrize(
    ("name", "latin"),
    [
        ("محمد حداد", ("mohammed", "haddad")),
        ("مُحَمَّد حدّاد", ("muhammad", "haddad")),
        ("عبد الكريم الخطيب", ("abdulkarim", "al khatib")),
        ("נועה כהן", ("noa", "cohen")),
        ("نسيم برهان", ("nasim", "barhan")),
    ],
)
def test_a_script_with_few_vowels_is_given_them(name, latin):
    assert latin in variants(pl.DataFrame({"name": [name], "yob": 1980}), "given_name", "surname")


@pytest.mark.parametrize("zeros", [2, 30])
def test_sex_as_zero_and_one_asks_what_they_mean(zeros):
    table = people(sex=[0.0] * zeros + [1.0] * (60 - zeros))
    with pytest.raises(InputError, match="--codes sex:0=F,1=M"):
        read(table)
    intake = read(table, codes={"gender": {"0": "M", "1": "female"}})
    assert intake.records.text["sex"] == ["m"] * zeros + ["f"] * (60 - zeros)


MOVER = {
    "Patient Surname": "Lee",
    "First Name": "Ann",
    "Current Street 1": "1 High Street",
    "Current Street 2": "Apt 2",
    "Current City": "Leeds",
    "Current State": "NY",
    "Previous First Name": "Annie",
    "Previous Last Name": "Ng",
    "Previous Street 1": "9 Low Road",
    "Previous Street 2": "",
    "Previous City": "York",
    "email": "ann@a.org",
    "email2": "lee@b.org",
    "uganda_nin": "CF85525559RGLX",
    "guarantor_ssn": "078-05-1120",
}


def test_a_former_name_or_address_is_another_variant():
    table = pl.DataFrame([MOVER])
    here, there = ("1 high st u 2", "leeds", "ny"), ("9 low rd", "york", "")
    assert variants(table, "given_name", "surname", "street", "suburb", "state") == {
        ("ann", "lee", *here),
        ("annie", "lee", *here),
        ("ann", "ng", *here),
        ("annie", "ng", *here),
        ("ann", "lee", *there),
        ("annie", "ng", *there),
    }
    assert variants(table, "email") == {("ann a org",), ("lee b org",)}
    intake = read(table)
    assert intake.records.text["identifier"] == ["cf85525559rglx"]
    assert intake.unused_headers == ["guarantor_ssn"]


def test_a_former_value_that_is_blank_or_a_stand_in_is_no_variant():
    former = {name: "N/A" for name in MOVER if name.startswith("Previous")}
    table = pl.DataFrame(
        [MOVER | former | {"email2": "noemail@b.org", "Previous City": "", "alias": "Y"}]
    )
    assert read(table).records.with_aliases().count == 1


def test_a_former_address_does_not_keep_the_current_position():
    table = pl.DataFrame([MOVER | {"lat": "53.8123", "lon": "-1.5512"}])
    records = read(table).records.with_aliases()
    placed = dict(zip(records.text["suburb"], records.present("location"), strict=True))
    assert placed == {"leeds": True, "york": False}


def test_version_2_reads_no_header_that_it_did_not():
    schema = preset_schema("standard", ["given_name", "surname", "email", "suburb"], version=2)
    table = pl.DataFrame([MOVER]).rename({"Patient Surname": "surname"})
    text = load_records(table, schema).records.with_aliases().text
    assert text == {"given_name": ["ann"] * 2, "surname": ["lee", "ng"]} | {
        "email": ["ann a org"] * 2,
        "suburb": ["leeds"] * 2,
    }
