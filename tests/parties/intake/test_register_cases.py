"""Small files with registers' troubles, linked under `fields` and with no preset."""

import polars as pl
import pytest

import nearlink
from nearlink.parties.tables.options import ReadOptions
from support.intake import SAMPLES
from support.linked_files import true_pairs

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nearlink.NearlinkWarning")]

CASES = SAMPLES / "cases"
TROUBLES = {
    "medicare-card": ("spouses have one card", {}),
    "ssn-last4": ("one file has four digits of the number, and half moved", {}),
    "credentials": ("the names have letters after them, and the people moved", {}),
    "age": ("one file has ages, and a parent and child have one name and address", {}),
    "sas-days": ("one file counts days from 1960", {"date_format": "days-since-1960"}),
    "sex-01": ("one file has 0 for female", {"codes": {"sex": {"0": "F", "1": "M"}}}),
}
# The last two are not on the list of common names.
SPELLINGS = {
    "محمد حداد": "Mohammed Haddad",
    "يوسف ناصر": "Yousef Naser",
    "مريم النجار": "Mariam Al-Najjar",
    "שרה לוי": "Sara Levy",
    "مازن قنديل": "Mazen Kandil",
    "صفوان جراح": "Safwan Jarrah",
}


def links(tables, preset, **options):
    return set(
        nearlink.link(*tables, preset=preset, options=ReadOptions(**options), seed=1).pairs.rows()
    )


@pytest.mark.parametrize("preset", [None, "fields"])
@pytest.mark.parametrize("case", TROUBLES)
def test_each_trouble_gets_its_right_result(case, preset):
    trouble, options = TROUBLES[case]
    found = links([CASES / case / "a.csv", CASES / case / "b.csv"], preset, **options)
    assert found == true_pairs(CASES / case), trouble


def with_values(table, column, values):
    """For the rows T0, T1 and so on, who have all moved."""
    by_id = {f"T{number}": value for number, value in values.items()}
    usual = pl.col(column) if column in table else pl.lit("")
    return table.with_columns(
        pl.col("id").str.slice(1).replace_strict(by_id, default=usual).alias(column)
    )


@pytest.mark.parametrize("preset", [None, "fields"])
def test_other_scripts_second_surnames_and_former_names_link(preset):
    a, b = (pl.read_csv(CASES / "credentials" / f"{name}.csv", infer_schema=False) for name in "ab")
    given, family = zip(*map(str.split, SPELLINGS), strict=True)
    a = with_values(a, "first_name", dict(enumerate(given)) | {10: "Ana", 11: "Eva"})
    a = with_values(a, "last_name", dict(enumerate(family)) | {10: "García", 11: "Quixby"})
    a = with_values(a, "second_surname", {10: "López"})
    b = with_values(
        b, "name", dict(enumerate(SPELLINGS.values())) | {10: "Ana García López", 11: "Eva Zorn"}
    )
    b = with_values(b, "Previous Last Name", {11: "Quixby"})
    assert links([a, b], preset) == true_pairs(CASES / "credentials")
