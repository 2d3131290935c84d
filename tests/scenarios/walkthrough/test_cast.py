import polars as pl
import pytest

from nearlink.core.errors import InputError
from nearlink.scenarios.walkthrough.cast import read_cast
from nearlink.scenarios.walkthrough.places import home_map

NAMES = ["Ada Byrne", "Bo Chen", "Cy Diaz", "Di Evans", "Ed Fox", "Flo Gray", "Gus Hall"]


def cast_of(tmp_path, *lines, encoding="utf-8"):
    (path := tmp_path / "class.csv").write_text("\n".join(lines), encoding)
    return read_cast(path, seed=1)


def test_a_bare_list_is_dealt_into_two_with_homes_and_some_people_in_both(tmp_path):
    clinic, register = cast_of(tmp_path, "name,sex", *(f"{name},F" for name in NAMES)).values()
    assert (len(clinic), len(register)) == (6, 6)
    assert len(set(clinic["person"]) & set(register["person"])) == 5
    assert clinic["latitude"].null_count() == 0 and "" not in clinic["suburb"]


def test_a_spreadsheets_way_of_saving_gives_the_same_people(tmp_path):
    rows = [(*name.split(), day) for day, name in enumerate(["Zoë Ash", *NAMES], 13)]
    plain = cast_of(
        tmp_path,
        "given_name,surname,date_of_birth",
        *(f"{a},{b},1990-02-{day}" for a, b, day in rows),
    )
    saved = cast_of(
        tmp_path,
        "First Name;Last Name;DOB",
        *(f" {a};{b} ;{day}/02/1990" for a, b, day in rows),
        encoding="utf-16",
    )
    assert all(plain[party].equals(saved[party]) for party in "ab")


def test_labels_say_who_is_who(tmp_path):
    rows = [f"Clinic,{n},{name}" for n, name in enumerate(NAMES[:3])]
    rows += ["register,1,Beau Chen", "register,,Ed Fox", "register,,Ada Byrne"]
    clinic, register = cast_of(tmp_path, "List,Person,Name", *rows).values()
    assert clinic.join(register, "person").select("given_name", "given_name_right").rows() == [
        ("Bo", "Beau")
    ]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["surname,sex", "Ash,F"], "needs the columns given_name and surname"),
        (["given_name,surname", "Al,Ash", "Bo,"], "row 3: Give a given name and a surname"),
        (["name,dob", "Al Ash,1990-01-02", "Bo Bay,1990"], "row 3: Write the date"),
        (["name,list", "Al Ash,clinic", "Bo Bay,school"], "row 3: Write the list"),
        (["name,sex", "Al Ash,F", "Bo Bay,M"], "the clinic 2 people"),
        (["name,list,person", *(f"{name},both,1" for name in NAMES)], "person '1' twice"),
        (["name,sex", *["Al Ash,F"] * 500], "too many rows"),
    ],
)
def test_a_file_that_cannot_make_a_lesson_is_refused_with_its_cause(tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        cast_of(tmp_path, *lines)


def test_any_name_and_postcode_survives_the_registers_mistakes(tmp_path):
    rows = [f"{name},N{n} 1AA" for n, name in enumerate(["J O", "伟 王", "Al Ng"] * 10)]
    _, register = cast_of(tmp_path, "name,postcode", *rows).values()
    assert register["postcode"].str.ends_with("1AA").all()
    assert "" not in register["given_name"] and "" not in register["surname"]


def test_a_class_far_from_sydney_gets_a_map_of_its_own_homes(tmp_path):
    rows = [f"{name},Town{n},51.{n},-0.{n}5" for n, name in enumerate(NAMES, 1)]
    people = pl.concat(cast_of(tmp_path, "name,suburb,latitude,longitude", *rows).values())
    places = home_map(people)["places"]
    assert {place["suburb"] for place in places} == set(people["suburb"])
    assert all(0 < place[axis] < 100 for place in places for axis in "xy")


def test_addresses_that_cannot_be_placed_are_named(tmp_path, capsys):
    cast_of(tmp_path, "name,suburb", *(f"{name},Penrith" for name in NAMES))
    assert capsys.readouterr().err == ""
    cast_of(tmp_path, "name,suburb", "Al Ash,Atlantis", *(f"{name},Penrith" for name in NAMES))
    assert "row 2: the address cannot be placed" in capsys.readouterr().err
