"""The ranges against the truth, first of all where a single figure was once sure and wrong."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import pytest

from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.core.matching.wording import range_text, warnings
from nearlink.core.model.assessment import Doubt
from nearlink.core.schema.presets import preset_schema
from nearlink.parties.intake.load import load_records
from nearlink.parties.intake.schemas import shared_schema
from nearlink.parties.tables.options import ReadOptions
from nearlink.scenarios.evaluation.calibration import Case, check
from nearlink.scenarios.evaluation.in_process import encode_all
from nearlink.scenarios.evaluation.known_files import KnownFiles, files_in, generated_files
from nearlink.scenarios.people.records import GENERATED_FIELDS
from support.intake import SAMPLES
from support.shared import RLDATA_COLUMNS, shared_path

WEAK = [field for field in GENERATED_FIELDS if field not in ("surname", "date_of_birth")]
standard = partial(generated_files, "standard")

HARD_CASES = [
    Case("a high threshold", partial(standard, 1000, 1), 0.99),
    Case("little overlap", partial(standard, 1000, 5, overlap=0.02)),
    Case("no overlap", partial(standard, 1000, 3, overlap=0)),
    Case("no surname or date of birth", partial(standard, 1000, 1, fields=WEAK)),
    Case("twenty records and a high threshold", partial(standard, 20, 1), 0.99),
]


def summary_of(files, threshold=None):
    filters = encode_all(files.sets, files.schema, 1)
    return link_filters(filters, Scoring(threshold=threshold), files.schema).summary


@pytest.mark.parametrize("case", HARD_CASES, ids=lambda case: case.name)
def test_the_ranges_hold_the_truth_and_links_come_with_a_warning(case):
    outcome = check(case, seed=1)
    assert not outcome.miss and not outcome.declined
    assert outcome.warned or not outcome.links


@pytest.mark.parametrize("preset", ["standard", "hardened", "ngram"])
@pytest.mark.slow
def test_matches_that_score_like_non_matches_are_allowed_for(preset):
    outcome = check(Case("", partial(files_in, shared_path("eval/historical"), preset)), seed=1)
    assert outcome.recall.true < 0.9
    assert not outcome.miss and not outcome.declined and outcome.warned


@pytest.mark.parametrize(
    ("preset", "threshold", "widest"),
    [
        ("standard", None, 0.06),
        ("standard", 0.95, 0.06),
        ("fields", None, 0.03),
        ("fields", 0.95, 0.06),
    ],
)
@pytest.mark.slow
def test_the_ranges_are_narrow_on_large_files_with_strong_fields(preset, threshold, widest):
    outcome = check(Case("", partial(generated_files, preset, 10_000, 1), threshold), seed=1)
    assert not outcome.miss
    assert max(claim.said[1] - claim.said[0] for claim in outcome.claims) <= widest


@pytest.mark.parametrize("preset", ["standard", "fields"])
def test_matches_that_a_wrong_number_rules_out_are_allowed_for(preset):
    files = generated_files(preset, 1000, 1)
    schema = preset_schema(preset, [*GENERATED_FIELDS, "identifier"])
    numbers = np.random.default_rng(1).integers(10**8, 10**9, (2, 2000)).astype(str)
    for side, (records, people) in enumerate(zip(files.sets, files.people, strict=True)):
        wrong = side * (people % 3 == 0)
        records.text["identifier"] = numbers[wrong, people].tolist()
    outcome = check(Case("", lambda: replace(files, schema=schema)), seed=1)
    assert not outcome.miss
    if preset == "fields":  # The model learns how often a number is wrong.
        assert outcome.recall.true > 0.98
    else:
        assert outcome.recall.true < 0.9 and outcome.warned


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["standard", "fields"])
def test_a_small_file_full_of_split_twins_is_inside_its_range(preset):
    files = files_in(SAMPLES / "cases/twins", preset)
    assert not any(check(Case("", lambda: files), seed).miss for seed in range(10))


def test_few_links_are_named_as_the_cause_of_a_wide_range():
    summary = summary_of(standard(300, 1, overlap=0.15))
    (said,) = summary.comparisons
    assert said.links >= 30 and said.precision_range[0] < 0.8 < 0.95 < said.estimated_precision
    assert [warning[:9] for warning in warnings(summary)] == ["Few links"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "widest"),
    [("febrl4", 0.04), ("historical", 0.12), ("rldata10000", 0.12), ("opencr-uganda", 0.04)],
)
def test_the_ranges_of_outside_sets_hold_and_are_narrow_enough_to_plan_by(name, widest):
    options = ReadOptions(columns=RLDATA_COLUMNS if name == "rldata10000" else {})
    outcome = check(Case("", partial(files_in, shared_path(f"eval/{name}"), "fields", options)), 1)
    assert not outcome.miss
    assert max(claim.said[1] - claim.said[0] for claim in outcome.claims) <= widest


def test_usual_files_get_no_warning():
    assert warnings(summary_of(standard(1000, 1))) == []


@pytest.mark.parametrize(
    ("options", "threshold", "doubt", "next_step"),
    [
        ({}, 0.99, Doubt.HIGH_THRESHOLD, "Lower --threshold"),
        ({"overlap": 0.1}, 0.2, Doubt.LOW_THRESHOLD, "Raise --threshold"),
        ({"overlap": 0.01}, None, Doubt.FEW_LINKS, "check each one"),
        ({"repeated": (1 / 3, 1 / 3)}, None, Doubt.REPEATS, "--dedupe"),
        ({"fields": ["given_name", "sex", "state"]}, None, Doubt.WEAK_FIELDS, "Add a field"),
    ],
)
def test_each_trouble_is_named_with_its_next_step(options, threshold, doubt, next_step):
    summary = summary_of(standard(1000, 1, **options), threshold)
    assert doubt in summary.comparisons[0].doubts
    assert any(next_step in warning for warning in warnings(summary))


def test_a_range_is_rounded_outwards():
    assert range_text((0.579, 0.991)) == "57% to 100%"
    assert range_text((0.58, 0.58)) == "58%"
    assert range_text(None) == "unknown"


@pytest.mark.slow
def test_matches_that_stop_short_of_the_non_matches_are_not_said_to_be_missed():
    options = ReadOptions(columns=RLDATA_COLUMNS)
    files = partial(files_in, shared_path("eval/rldata10000"), "standard", options)
    outcome = check(Case("", files), seed=1)
    assert outcome.recall.true > 0.95
    assert not outcome.miss


@pytest.mark.slow
def test_twins_split_between_small_files_are_allowed_for():
    folder = shared_path("eval/hospital")
    files = [folder / "admissions.csv", folder / "deaths.csv"]
    options = [
        ReadOptions(columns={"id": header, "identifier": ""})
        for header in ("admission_id", "registration_id")
    ]
    schema = shared_schema(files, options, "standard")
    read = [load_records(file, schema, own) for file, own in zip(files, options, strict=True)]
    person = dict(pl.read_csv(folder / "truth.csv").select("id", "person").rows())
    people = [np.array([person[id_] for id_ in one.ids]) for one in read]
    known = KnownFiles(schema, [one.records for one in read], people)
    one_row_each = [np.unique(own, return_index=True)[1] for own in people]
    outcome = check(Case("", partial(known.take, one_row_each)), seed=1)
    assert outcome.precision.true < 0.93
    assert not outcome.miss
