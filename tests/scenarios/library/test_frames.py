import pandas as pd
import pytest

import nearlink
from nearlink.parties.intake.schemas import schema_text, shared_schema
from nearlink.scenarios.people.generator import generate
from support.intake import SECRET, saved

POPULATION = generate(200, seed=2)
A, B = POPULATION.tables


def as_pandas(table):
    """With the types that pandas users have: floats for numbers with gaps, and timestamps."""
    frame = pd.DataFrame(table.to_dict(as_series=False)).set_index("id")
    frame["postcode"] = frame["postcode"].astype(float)
    frame["sex"] = frame["sex"].astype("category")
    if table is A:
        frame["date_of_birth"] = pd.to_datetime(frame["date_of_birth"])
    return frame


@pytest.fixture
def schema(tmp_path):
    return saved(tmp_path, schema_text(shared_schema([A])), "schema.toml")


def test_files_and_both_kinds_of_frame_give_the_same_clks(tmp_path, schema):
    for table in (A, B):
        table.write_csv(tmp_path / "people.csv")
        sources = (str(tmp_path / "people.csv"), table, table.lazy(), as_pandas(table))
        encoded = [nearlink.encode(source, schema=schema, secret=SECRET) for source in sources]
        assert len({clks.filters.tobytes() for clks in encoded}) == 1


def test_match_takes_clks_or_their_files(tmp_path, schema):
    nearlink.encode(A, schema=schema, secret=SECRET, out=tmp_path / "a.clks")
    pairs = nearlink.match(
        tmp_path / "a.clks", nearlink.encode(B, schema=schema, secret=SECRET)
    ).pairs
    assert pairs.columns == ["a_row", "b_row", "score"]
    assert len({*pairs["a_row", "b_row"].rows()} & {*map(tuple, POPULATION.truth.tolist())}) > 85


def test_link_runs_the_parties_on_frames():
    options = [nearlink.ReadOptions(), nearlink.ReadOptions(columns={"surname": "Kin"})]
    pairs = nearlink.link(as_pandas(A), B.rename({"surname": "Kin"}), options=options, seed=1).pairs
    truth = set(zip(*POPULATION.truth_ids().values(), strict=True))
    assert len(set(pairs.rows()) & truth) > 0.85 * max(len(pairs), len(truth))


def test_warnings_and_errors(schema):
    with pytest.warns(nearlink.NearlinkWarning, match="guessable"):
        nearlink.encode(A, schema=schema, secret="abc")
    with pytest.raises(nearlink.InputError, match="not a dict"):
        nearlink.encode({}, schema=schema, secret=SECRET)
    with pytest.raises(nearlink.InputError, match="dice, jaccard or centred"):
        nearlink.match("a.clks", "b.clks", similarity="cosine")
