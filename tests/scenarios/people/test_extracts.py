import hashlib

import numpy as np
import polars as pl
import pytest

from nearlink.core.errors import InputError
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.people.rates import ErrorRates, Extract

EVERYTHING = Extract(visits=2.5, identifiers=0.8, placeholders=0.05, second_wave=0.2)
NO_MISTAKES = ErrorRates(0, 0, 0, 0, 0)


def test_the_default_output_is_that_of_the_first_release(tmp_path):
    generate(300, seed=1).write(tmp_path)
    content = b"".join(path.read_bytes() for path in sorted(tmp_path.glob("*.csv")))
    assert hashlib.sha256(content).hexdigest()[:16] == "4f2f53206728f102"


def test_the_truth_says_who_each_row_is():
    people = generate(500, seed=1, rates=NO_MISTAKES, extract=Extract(2.5, 1, 0, 0.2))
    later, b = people.second_wave.table, people.tables[1]
    rows = pl.concat([later.drop("patient_number"), b]).join(people.true_people(), on="id")
    details = ["given_name", "surname", "date_of_birth", "nhs_number"]
    assert len(rows) == 1250 + 250 + 500
    assert rows.n_unique(details) == rows.n_unique([*details, "person"]) == 750 + 125
    assert rows["person"].n_unique() == rows["nhs_number"].n_unique() == 750 + 125
    assert later.n_unique(["patient_number", "nhs_number"]) == later["patient_number"].n_unique()
    pairs = people.tables[0].join(b, on="nhs_number").select("id", "id_right")
    assert sorted(pairs.rows()) == sorted(zip(*people.truth_ids().values(), strict=True))


def test_the_second_wave_keeps_the_earlier_rows(tmp_path):
    generate(200, seed=3, extract=EVERYTHING).write(tmp_path)
    first, later = ((tmp_path / name).read_text() for name in ("a.csv", "a-next.csv"))
    assert later.startswith(first)
    assert (first.count("\n"), later.count("\n")) == (501, 601)
    assert pl.read_csv(tmp_path / "truth-people.csv").n_unique(["id"]) == 800


def test_rates():
    people = generate(3000, seed=2, extract=Extract(1.5, 0.8, 0.07))
    a = people.tables[0]
    assert np.mean(np.unique_counts(people.persons[0]).counts > 1) == pytest.approx(1 / 3, abs=0.03)
    assert (a["surname"] == "Doe").mean() == pytest.approx(0.01, abs=0.005)
    numbers = a["nhs_number"].drop_nulls()
    assert len(numbers) / len(a) == pytest.approx(0.8, abs=0.03)
    checked = [sum(int(d) * (10 - at) for at, d in enumerate(n)) % 11 == 0 for n in numbers]
    assert 0.96 < np.mean(checked) < 0.995


@pytest.mark.parametrize("records", [1, 2])
def test_the_smallest_extracts(records):
    assert len(generate(records, seed=1, extract=Extract(3, 1, 1, 0.4)).tables[0]) == 3 * records


@pytest.mark.parametrize("wrong", [{"visits": 0.5}, {"visits": 1e9}, {"second_wave": float("nan")}])
def test_a_rate_out_of_range_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong)).replace("_", "-")):
        generate(100, extract=Extract(**wrong))
