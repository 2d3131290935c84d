from itertools import combinations

import numpy as np
import pytest
from msgspec.structs import replace

from nearlink.core.base.workers import Threads
from nearlink.core.encoding.encoder import encode
from nearlink.core.matching.given_threshold import groups_alone
from nearlink.core.matching.link import link_filters
from nearlink.core.matching.scoring import Scoring
from nearlink.protocol.keys.schedule import KeySchedule
from nearlink.scenarios.evaluation.in_process import with_hindsight
from nearlink.scenarios.evaluation.scores import are_true, evaluate_rows
from nearlink.scenarios.people.records import records_of
from support.people import encoded_people

PRESETS = ["standard", "fields"]


def automatic(filters, schema):
    return link_filters(filters, Scoring(), schema)


def test_centring_makes_fewer_errors_than_dice():
    people, schema, filters = encoded_people(5000)
    centred, dice = (
        with_hindsight(filters, replace(schema, similarity=name), people.truth)[1].errors
        for name in ("centred", "dice")
    )
    assert centred < dice


@pytest.mark.parametrize("preset", PRESETS)
def test_swapped_names_still_link(preset):
    people, schema, (a, _) = encoded_people(2000, preset)
    swapped = people.tables[0].rename({"given_name": "surname", "surname": "given_name"})
    keys = KeySchedule(b"k" * 32)
    a, b = (encode(records_of(t, schema), schema, keys.derive) for t in (people.tables[0], swapped))
    linkage = automatic([a, b], schema)
    assert evaluate_rows(linkage.groups, np.arange(2000).repeat(2).reshape(-1, 2)).f1 > 0.999
    assert np.median(linkage.scores) > 0.9


@pytest.mark.slow
def test_five_custodians_link_about_as_well_as_two():
    people, schema, filters = encoded_people(2000, custodians=5)
    groups = automatic(filters, schema).groups
    correct = found = 0
    for sides in map(list, combinations(range(5), 2)):
        pairs = groups[:, sides][(groups[:, sides] >= 0).all(axis=1)]
        correct, found = correct + are_true(pairs, people.truth[:, sides]).sum(), found + len(pairs)
    two = evaluate_rows(automatic(filters[:2], schema).groups, people.truth[:, :2]).f1
    assert 2 * correct / (found + 10 * len(people.truth)) > two - 0.02


@pytest.mark.parametrize("threshold", [0.0, 0.4, 0.9])
def test_the_short_way_gives_the_same_groups(threshold):
    _, schema, (a, b) = encoded_people(2000)
    filters, scoring = (
        [a[:700], b[:500], np.vstack([a[600:800], b[:50]])],
        Scoring(threshold=threshold),
    )
    whole = link_filters(filters, scoring, schema)
    groups, scores = groups_alone(filters, scoring, schema, Threads())
    assert (groups.tolist(), scores.tolist()) == (whole.groups.tolist(), whole.scores.tolist())


@pytest.mark.parametrize(
    ("preset", "scoring"),
    [
        ("standard", Scoring()),
        ("standard", Scoring(threshold=0.5, solver="optimal")),
        ("fields", Scoring(threshold=0.5)),
    ],
)
def test_the_short_way_is_not_taken_where_it_would_differ(preset, scoring):
    _, schema, filters = encoded_people(2000, preset)
    assert groups_alone(filters, scoring, schema, Threads()) is None
