"""Files that others made, linked through the real state machines."""

import numpy as np
import polars as pl
import pytest

from nearlink.core.matching.scoring import Scoring
from nearlink.parties.intake.ages import with_dated_ages
from nearlink.parties.intake.schemas import shared_schema
from nearlink.parties.tables.options import ReadOptions
from nearlink.protocol.plan import CHUNK_BYTES
from nearlink.scenarios.people.generator import generate
from nearlink.scenarios.simulator.cast import Cast
from nearlink.scenarios.simulator.linking import Run
from nearlink.scenarios.simulator.network import Network
from support.intake import SAMPLES
from support.linked_files import f1, links_of, true_pairs
from support.shared import RLDATA_COLUMNS, shared_path


def sealed_links(files, columns=({}, {}), seed=1):
    """By the ids of their people's first rows, and the comparison's summary."""
    options = [ReadOptions(columns=own) for own in columns]
    schema = shared_schema(files, options, "standard")
    cast = Cast(
        protocol="sealed",
        seed=seed,
        chunk_bytes=CHUNK_BYTES,
        tables=files,
        options=with_dated_ages(files, options, schema),
        schema=schema,
        scoring=Scoring(),
    )
    run, (a, b) = Run(Network(cast).run()), (intake.ids for intake in cast.intakes.values())
    return {(a[row], b[other]) for row, other in run.groups.tolist()}, run.summary.comparisons[0]


def files_in(folder):
    return [folder / "a.csv", folder / "b.csv"]


@pytest.mark.parametrize(
    "case", ["jr-sr", "john-doe", "newborns", "ssn", "split-dob", "aliases", "swapped-names"]
)
def test_each_trouble_gets_its_right_result(case):
    folder = SAMPLES / "cases" / case
    columns = [{"person": "id"} if case == "aliases" else {}] * 2
    errors = sealed_links(files_in(folder), columns)[0] ^ true_pairs(folder)
    assert not [pair for pair in errors if "T" in "".join(pair)]
    assert len(errors) <= 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "least"), [("historical", 0.945), ("febrl4", 0.997), ("rldata10000", 0.96)]
)
def test_f1_and_the_recall_range_on_outside_sets(name, least):
    folder = shared_path(f"eval/{name}")
    columns = 2 * [RLDATA_COLUMNS if name == "rldata10000" else {}]
    (links, comparison), true = sealed_links(files_in(folder), columns), true_pairs(folder)
    assert f1(links, true) >= least
    low, high = comparison.recall_range
    assert low <= len(links & true) / len(true) <= high


@pytest.mark.slow
def test_the_hospital_job_with_its_numbers_is_as_good_as_with_a_filter_a_field():
    folder = shared_path("eval/hospital")
    files, columns = [folder / "admissions.csv", folder / "deaths.csv"], [{"person": "mrn"}, {}]
    person = dict(pl.read_csv(folder / "truth.csv").select("id", "person").rows())
    a, b = ({person[id_] for id_ in pl.read_csv(file)[:, 0]} for file in files)

    def score(links):
        right = {person[one] for one, other in links if person[one] == person[other]}
        return 2 * len(right) / (len(links) + len(a & b))

    sealed, fields = (
        score(sealed_links(files, columns)[0]),
        score(links_of(files, "fields", columns)),
    )
    assert sealed >= fields - 0.005


def in_one_town(table, initials):
    """No two of these values are a typo apart, as those of some decoys are."""
    town = {"suburb": pl.lit("Anytown"), "state": pl.lit("WA"), "postcode": pl.lit("00000")}
    kept = table.select("id", "given_name", "surname", "date_of_birth", "sex", "street")
    return kept.with_columns(middle_name=initials, **town)


def with_no_date(table, _):
    return table.drop("date_of_birth")


def with_a_field_that_repeats_the_date(table, _):
    """The model takes them to be independent, and so takes many decoys for matches."""
    digits = table["date_of_birth"].cast(pl.String).str.tail(1)
    return in_one_town(table, digits.replace(list("0123456789"), list("ABCDEFGHIJ")))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "least"),
    [(in_one_town, 0.985), (with_no_date, 0.9), (with_a_field_that_repeats_the_date, 0.94)],
)
def test_decoys_that_look_like_matches_cost_few_links_and_no_wrong_range(tmp_path, change, least):
    people = generate(5000, seed=2)
    initials = np.random.default_rng(1).choice(list("ABCDEFGHIJKLM"), (2, 5000))
    initials[1, people.truth[:, 1]] = initials[0, people.truth[:, 0]]
    for table, own, file in zip(people.tables, initials, files_in(tmp_path), strict=True):
        change(table, pl.Series(own)).write_csv(file)
    links, comparison = sealed_links(files_in(tmp_path))
    a, b = (table["id"].to_list() for table in people.tables)
    true = {(a[row], b[other]) for row, other in people.truth.tolist()}
    assert f1(links, true) >= least
    low, high = comparison.recall_range
    assert low <= len(links & true) / len(true) <= high
