"""Small files, each with one trouble that real extracts have."""

from statistics import fmean

import numpy as np
import polars as pl
import pytest

from nearlink.scenarios.people.generator import generate
from support.intake import SAMPLES, read
from support.linked_files import f1, links_of, true_pairs
from support.shared import RLDATA_COLUMNS, shared_path

TROUBLES = {
    "jr-sr": "a father and son have one name and address",
    "john-doe": "unidentified strangers have one stand-in name",
    "newborns": "unrelated babies have no given name yet",
    "ssn": "some married and moved but kept their number, and namesakes have another",
    "split-dob": "the date is in three columns, and only it tells namesakes apart",
    "aliases": "a second row under the same id has another surname",
    "swapped-names": "the names are swapped, and the person moved",
}


def files_in(folder):
    return [folder / "a.csv", folder / "b.csv"]


@pytest.mark.parametrize("preset", ["standard", "fields"])
@pytest.mark.parametrize("case", TROUBLES)
def test_each_trouble_gets_its_right_result(case, preset):
    folder = SAMPLES / "cases" / case
    columns = [{"person": "id"}] * 2 if case == "aliases" else None
    links = links_of(files_in(folder), preset, columns)
    errors = set(links) ^ true_pairs(folder)
    assert not any(links.get(pair) for pair in errors), "a false link is graded sure"
    assert sum("T" in a + b for a, b in errors) <= 1, TROUBLES[case]
    assert len(errors) <= 2


@pytest.mark.parametrize(
    ("case", "dropped"),
    [
        ("couples-contact", []),
        ("couples-contact", ["dob", "sex", "phone", "email"]),
        ("jan-first", []),
        ("nhs-differs", []),
        ("twins", []),
    ],
)
def test_relatives_and_lookalikes_stay_apart_with_one_filter_a_field(case, dropped, tmp_path):
    folder = SAMPLES / "cases" / case
    tables = [pl.read_csv(file, infer_schema=False).drop(dropped) for file in files_in(folder)]
    assert set(links_of(saved(tmp_path, tables), "fields")) == true_pairs(folder)


def test_identifiers_of_two_kinds_are_not_held_against_anyone(tmp_path):
    people, rng = generate(300, seed=3), np.random.default_rng(1)
    tables = [
        table["id", "given_name", "surname", "date_of_birth"].with_columns(
            ssn=rng.integers(10**8, 10**9, 300)
        )
        for table in people.tables
    ]
    links = links_of(saved(tmp_path, tables), "fields")
    assert f1(links, set(zip(*people.truth_ids().values(), strict=True))) > 0.97


@pytest.mark.slow
@pytest.mark.parametrize(("preset", "least"), [("standard", 0.94), ("fields", 0.969)])
def test_names_and_a_date_in_parts_are_enough(preset, least):
    folder = shared_path("eval/rldata10000")
    runs = [links_of(files_in(folder), preset, [RLDATA_COLUMNS] * 2, seed) for seed in range(1, 6)]
    assert fmean(f1(links, true_pairs(folder)) for links in runs) >= least


def saved(folder, tables):
    for table, file in zip(tables, files_in(folder), strict=True):
        table.write_csv(file)
    return files_in(folder)


def test_an_initial_against_a_whole_middle_name_is_no_sign_of_twins(tmp_path):
    people, names = generate(600, seed=3), generate(600, seed=4).tables[0]["given_name"]
    whole = names.shuffle(1)
    whole[people.truth[:, 1]] = names[people.truth[:, 0]]
    a, b = people.tables
    tables = a.with_columns(middle_name=names.str.head(1)), b.with_columns(middle_name=whole)
    links = links_of(saved(tmp_path, tables), "fields")
    assert f1(links, set(zip(*people.truth_ids().values(), strict=True))) > 0.98
    assert sum(links.values()) > 0.75 * len(links)


def test_a_child_under_a_parents_number_is_never_sure(tmp_path):
    people = generate(300, seed=3)
    a, b = people.tables
    own, other = np.random.default_rng(1).integers(10**8, 10**9, (2, 300))
    other[people.truth[:, 1]] = own[people.truth[:, 0]]
    a, b = a.with_columns(ssn=own), b.with_columns(ssn=other)
    parents = a.filter(~pl.int_range(300).is_in(people.truth[:, 0].tolist())).head(5)
    children = parents.with_columns(id="child" + pl.col("id"), given_name=pl.lit("Quixby"))
    tables = [one["id", "given_name", "surname", "ssn"] for one in (a, pl.concat([b, children]))]
    links = links_of(saved(tmp_path, tables), "fields")
    assert sum(links.values()) > 100
    assert not any(sure for (_, second), sure in links.items() if second.startswith("child"))


def test_where_numbers_are_often_wrong_one_does_not_part_a_person_at_home(tmp_path):
    a = generate(300, seed=3).tables[0].drop("latitude", "longitude")
    own, other = np.random.default_rng(1).integers(10**8, 10**9, (2, 300))
    row = pl.int_range(300)
    b = a.with_columns(
        id="b" + pl.col("id"),
        ssn=np.where(np.arange(300) < 30, other, own),
        surname=pl.when(row % 2 == 0).then(pl.col("surname") + "e").otherwise("surname"),
    )
    tables = a.with_columns(ssn=own), b
    assert len(links_of(saved(tmp_path, tables), "fields")) >= 297
    assert read(pl.concat(tables), dedupe=True).report.people <= 303
