"""Finding the repeated people of one file."""

from collections import Counter
from math import comb

import polars as pl
import pytest

from nearlink.core.model.assessment import Doubt
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.rates import Extract
from support.intake import SAMPLES, read
from support.shared import shared_path


def pairs_among(labels):
    return sum(comb(rows, 2) for rows in Counter(labels).values())


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("historical-rows", 0.96), ("fake-1000-rows", 0.975)])
def test_outside_sets_are_deduplicated_with_no_options(name, least):
    folder = shared_path(f"eval/{name}")
    intake = read(folder / "rows.csv", dedupe=True)
    truth = dict(pl.read_csv(folder / "truth.csv").rows())
    found, true = intake.records.person.tolist(), [truth[id_] for id_ in intake.ids]
    right = pairs_among(zip(found, true, strict=True))
    assert 2 * right / (pairs_among(found) + pairs_among(true)) >= least


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", ["twins", "jr-sr", "john-doe", "newborns", "couples-contact", "jan-first"]
)
def test_relatives_and_the_unnamed_stay_apart_in_one_file(case):
    a, b, truth = (
        pl.read_csv(SAMPLES / "cases" / case / f"{name}.csv", infer_schema=False)
        for name in ("a", "b", "truth")
    )
    intake = read(pl.concat([a, b]), dedupe=True)
    person = dict(zip(intake.ids, intake.records.person.tolist(), strict=True))
    assert sum(person[one] != person[other] for one, other in truth.rows()) <= 1
    troubled = [label for id_, label in person.items() if "T" in id_]
    assert len(troubled) == 40
    assert pairs_among(troubled) <= 1


ADDRESS = ("street", "suburb", "postcode", "state", "latitude", "longitude")
CHANGES = {
    "nothing": lambda table: table,
    "one surname": lambda table: table.with_columns(surname=pl.lit("Smith")),
    "no surname": lambda table: table.drop("surname"),
    "no date": lambda table: table.drop("date_of_birth"),
    "no address": lambda table: table.drop(ADDRESS),
}


@pytest.mark.parametrize(
    ("rows", "change"),
    [
        (1000, "one surname"),
        (1000, "no date"),
        *(pytest.param(30_000, change, marks=pytest.mark.slow) for change in CHANGES),
    ],
)
def test_people_who_are_all_different_stay_so(rows, change):
    intake = read(CHANGES[change](generate(rows, seed=3).tables[0]), dedupe=True)
    assert intake.report.people >= 0.998 * rows
    assert (Doubt.WEAK_FIELDS in intake.repeats.assessment.doubts) == (change == "no date")


def test_a_small_file_of_families_keeps_its_namesakes_apart():
    families = generate(60, seed=5, overlap=1).tables[0].drop("latitude", "longitude")
    namesakes = families.head(12).with_columns(
        families.tail(12)["date_of_birth", "street", "suburb", "postcode", "state"],
        id="n" + pl.col("id"),
        sex=pl.col("sex").replace({"F": "M", "M": "F"}),
    )
    copies = families[20:25].with_columns(id="c" + pl.col("id"))
    person = read(pl.concat([families, namesakes, copies]), dedupe=True).records.person
    assert person.tolist() == [*range(72), *range(20, 25)]


@pytest.mark.slow
def test_one_file_gets_ranges_that_hold():
    people = generate(1500, seed=5, extract=Extract(visits=1.5))
    intake = read(people.tables[0].drop("patient_number"), dedupe=True)
    found, true = intake.records.person.tolist(), people.persons[0].tolist()
    right, said = pairs_among(zip(found, true, strict=True)), intake.repeats.assessment
    assert 0.9 < said.precision.low <= right / pairs_among(found) <= said.precision.high
    assert 0.9 < said.recall.low <= right / pairs_among(true) <= said.recall.high
