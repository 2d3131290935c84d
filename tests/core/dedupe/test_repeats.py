"""Finding the repeated people of one file."""

from collections import Counter
from math import comb

import polars as pl
import pytest

from support.intake import SAMPLES, read
from support.shared import shared_path


def pairs_among(labels):
    return sum(comb(rows, 2) for rows in Counter(labels).values())


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("historical-rows", 0.92), ("fake-1000-rows", 0.95)])
def test_outside_sets_are_deduplicated_with_no_options(name, least):
    folder = shared_path(f"eval/{name}")
    intake = read(folder / "rows.csv", dedupe=True)
    truth = dict(pl.read_csv(folder / "truth.csv").rows())
    found, true = intake.records.person.tolist(), [truth[id_] for id_ in intake.ids]
    right = pairs_among(zip(found, true, strict=True))
    assert 2 * right / (pairs_among(found) + pairs_among(true)) >= least


@pytest.mark.slow
@pytest.mark.parametrize("case", ["twins", "jr-sr", "john-doe", "newborns"])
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
