"""Data frames in and out: ids that lead back to the rows, and messages in Python's terms."""

import pandas as pd
import pytest

import nearlink
from nearlink.api.wording import in_python_words

PEOPLE = nearlink.generate(60, seed=1)


def frames():
    return [pd.DataFrame(table.to_dict(as_series=False)) for table in PEOPLE.tables]


@pytest.mark.slow
def test_a_frame_with_no_ids_is_joined_back_by_its_index():
    a, b = frames()
    a, b = a.iloc[::-1], b.set_axis([f"r{row}" for row in range(len(b))])
    links = nearlink.link(a.drop(columns="id"), b.drop(columns="id"), seed=1)
    found = zip(a.loc[links.pairs["a_id"], "id"], b.loc[links.pairs["b_id"], "id"], strict=True)
    found, true = set(found), set(zip(*PEOPLE.truth_ids().values(), strict=True))
    assert len(found & true) >= 0.9 * len(found | true)


def test_encoded_frames_keep_their_labels_too():
    a, b = (frame.drop(columns="id").iloc[5:] for frame in frames())
    pairs = nearlink.match(nearlink.encode([a, b])).pairs
    assert len(pairs) > 10
    assert a.loc[pairs["a_id"]].equals(a.iloc[pairs["a_row"]])
    with pytest.raises(nearlink.InputError, match=r"reset_index.*ReadOptions\(columns"):
        nearlink.encode([pd.concat([a, a]), b])


@pytest.mark.slow
def test_an_error_names_the_table_and_the_argument():
    a, b = frames()
    with pytest.raises(nearlink.InputError) as caught:
        nearlink.link(a, b.assign(date_of_birth="03/04/1980"))
    assert "table b: date_of_birth" in str(caught.value)
    assert "ReadOptions(date_format='DD/MM/YYYY')" in str(caught.value)
    assert not any(word in str(caught.value) for word in ("--", "parquet", "scratch"))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("Give --column id=HEADER.", "Give ReadOptions(columns={'id': 'HEADER'})."),
        ("--column 'b:sex=A B'", "ReadOptions(columns={'sex': 'A B'}) for table b"),
        ("with --column FIELD=.", "with ReadOptions(columns={'FIELD': ''})."),
        ("--codes sex:0=F,1=M.", "ReadOptions(codes={'sex': {'0': 'F', '1': 'M'}})."),
        ("Give --sheet one of 'x'", "Give ReadOptions.sheet one of 'x'"),
        ("See --column, or --schema.", "See ReadOptions.columns, or `schema`."),
    ],
)
def test_flags_become_arguments(flags, words):
    assert in_python_words(flags) == words
