"""Small files, each with one trouble that real extracts have."""

import polars as pl
import pytest

from support.intake import SAMPLES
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


def test_no_brother_links_to_his_sister_and_no_twins_are_sure():
    folder = SAMPLES / "cases" / "twins"
    links = links_of(files_in(folder), "fields")
    sex = dict(pl.concat(map(pl.read_csv, files_in(folder))).select("id", "sex").rows())
    twins = [(a, b) for a, b in links if "T" in a + b]
    assert not any(links[a, b] or sex[a] != sex[b] for a, b in twins)
    assert true_pairs(folder) <= set(links)


@pytest.mark.slow
@pytest.mark.parametrize(("preset", "least"), [("standard", 0.94), ("fields", 0.97)])
def test_names_and_a_date_in_parts_are_enough(preset, least):
    folder = shared_path("eval/rldata10000")
    assert f1(links_of(files_in(folder), preset, [RLDATA_COLUMNS] * 2), true_pairs(folder)) >= least
