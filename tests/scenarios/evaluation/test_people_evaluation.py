from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nearlink.core.errors import InputError
from nearlink.scenarios.evaluation.scores import evaluate_columns


def columns(header, *lines):
    rows = [line.split(",") for line in lines]
    return {name: [row[at] for row in rows] for at, name in enumerate(header.split(","))}


def counts(quality):
    return quality.correct, quality.false, quality.missed


def plain(rows, wanted):
    pairs = [(x[1] == y[1], x[2] == y[2]) for x, y in combinations(rows, 2) if wanted(x, y)]
    return pairs.count((True, True)), pairs.count((True, False)), pairs.count((False, True))


@settings(max_examples=30)
@given(st.lists(st.tuples(*map(st.sampled_from, ("abc", "pqr", "xyz", "gh"))), min_size=1))
def test_counts_equal_their_plain_twin(rows):
    found = columns("id,file,person", *(f"{n},{r[0]},{r[1]}" for n, r in enumerate(rows)))
    truth = columns("id,person,kind", *(f"{n},{r[2]},{r[3]}" for n, r in enumerate(rows)))
    result = evaluate_columns(found, truth, "kind")
    one_file = len({row[0] for row in rows}) == 1
    assert counts(result) == plain(rows, lambda x, y: one_file or x[0] != y[0])
    for kind in "gh":
        expected = plain(rows, lambda x, y, k=kind: (one_file or x[0] != y[0]) and k in x + y)
        assert (counts(result.by[kind]) if kind in result.by else (0, 0, 0)) == expected
    for file, part in result.within.items():
        assert counts(part) == plain(rows, lambda x, y, f=file: x[0] == y[0] == f)


PEOPLE = columns(
    "file,id,person,grade",
    *("a,1,K,sure", "a,2,K,sure", "a,3,K,sure", "b,7,K,sure"),
    *("a,4,L,possible", "b,8,L,possible", "a,5,M,", "b,9,N,"),
)
TRUTH = columns("id,person", "1,p", "2,p", "3,p", "7,p", "4,q", "8,r", "5,s", "9,s", "10,s")


def test_a_person_with_many_rows_is_one_link():
    result = evaluate_columns(PEOPLE, TRUTH)
    assert [counts(q) for q in (result, result.people, result.sure)] == [
        (3, 1, 1),
        (1, 1, 1),
        (1, 0, 1),
    ]
    assert result.as_dict()["within"]["a"]["correct"] == 3


def test_true_pairs_serve_as_well():
    result = evaluate_columns(PEOPLE, columns("a_id,b_id", "1,7", "2,7", "3,7", "5,9"))
    assert (counts(result), counts(result.people), result.within) == ((3, 1, 1), (1, 1, 1), {})


def test_pairs_by_a_column_of_the_true_pairs():
    truth = columns("a_id,b_id,moved", "1,1,yes", "2,2,yes", "3,3,no")
    result = evaluate_columns(columns("a_id,b_id", "1,1", "3,3", "4,4"), truth, "Moved")
    by = {name: counts(part) for name, part in result.by.items()}
    assert by == {"yes": (1, 0, 1), "no": (1, 0, 0), "(none)": (0, 1, 0)}


def test_rows_that_one_side_lacks_are_noted():
    result = evaluate_columns(PEOPLE, columns("id,person", "1,p", "7,p", "11,p"))
    assert counts(result) == (1, 0, 0)
    assert "1 of the truth's 3 rows" in result.notes[0]
    assert "6 of the result's 8 rows" in result.notes[1]


@pytest.mark.parametrize(
    ("found", "truth", "by", "message"),
    [
        (columns("file,id,person"), TRUTH, None, "no rows"),
        (PEOPLE, TRUTH, "sex", "no column 'sex'"),
        (PEOPLE, columns("id,person", "x,p"), None, "none of the result's ids"),
        (PEOPLE, columns("id,person", "1,p", "1,q"), None, "to two people"),
        (PEOPLE, columns("id,who", "1,p"), None, "a_id and b_id, or id and person"),
        (columns("file,id,person", "a,1,K", "b,1,K"), TRUTH, None, "the same ids"),
        (columns("a_id,b_id", "1,7"), TRUTH, None, "people.csv"),
        (columns("id,person", "1,K"), columns("a_id,b_id", "1,7"), None, "One file"),
    ],
)
def test_what_cannot_be_scored_is_refused(found, truth, by, message):
    with pytest.raises(InputError, match=message):
        evaluate_columns(found, truth, by)
