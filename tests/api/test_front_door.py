import ast
import subprocess
import sys
import warnings
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import nearlink
from support.intake import SECRET

PEOPLE = nearlink.generate(200, seed=2)
A, B = PEOPLE.tables
MARKUP = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def matches():
    return nearlink.match(nearlink.encode(PEOPLE, secret=SECRET))


def counts(quality):
    return quality.correct, quality.false, quality.missed


def test_importing_loads_no_library():
    code = "import nearlink, sys; print({'numpy', 'polars', 'msgspec'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_every_name_is_there_for_programs_type_checkers_and_readers():
    tree = ast.parse(Path(nearlink.__file__).read_text("utf-8"))
    typed = {
        alias.asname: node.module
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname
    }
    assert typed == {name: getattr(nearlink, name).__module__ for name in nearlink.__all__}


def test_every_form_of_links_and_truth_gives_one_answer(matches, tmp_path):
    found = set(matches.pairs["a_id", "b_id"].rows())
    true = set(zip(*PEOPLE.truth_ids().values(), strict=True))
    expected = len(found & true), len(found - true), len(true - found)
    assert expected[0] > 85
    PEOPLE.write(tmp_path)
    matches.pairs.write_csv(tmp_path / "pairs.csv")
    as_pandas = pd.DataFrame(matches.pairs.to_dict(as_series=False))
    for links in (matches, matches.pairs, as_pandas, str(tmp_path / "pairs.csv")):
        for truth in (PEOPLE, tmp_path / "truth.csv", PEOPLE.true_people()):
            assert counts(nearlink.evaluate(links, truth)) == expected
    assert counts(nearlink.evaluate(matches.pairs["a_row", "b_row"], PEOPLE)) == expected


def test_rows_of_a_cut_table_are_not_taken_for_the_generators(tmp_path):
    schema = nearlink.propose_schema(PEOPLE)
    a = nearlink.encode(A[50:], schema=schema, secret=SECRET, out=tmp_path / "a.clks")
    b = nearlink.encode(B, schema=schema, secret=SECRET)
    assert nearlink.evaluate(nearlink.match(a, b), PEOPLE).precision > 0.9
    with pytest.raises(nearlink.InputError, match="don't correspond"):
        nearlink.evaluate(nearlink.match(tmp_path / "a.clks", b), PEOPLE)


def test_rows_of_a_second_wave_are_not_missed_before_they_come():
    people = nearlink.generate(200, seed=2, extract=nearlink.Extract(second_wave=1))
    assert nearlink.evaluate(nearlink.match(nearlink.encode(people)), people).recall > 0.9


def test_a_schema_is_a_path_a_name_or_an_object(tmp_path):
    from nearlink.parties.intake.schemas import schema_text

    schema = nearlink.propose_schema(A, preset="ngram")
    (path := tmp_path / "schema.toml").write_text(schema_text(schema))
    forms = ("ngram", schema, path, str(path))
    assert len({nearlink.encode(A, schema=s, secret=SECRET).filters.tobytes() for s in forms}) == 1
    with pytest.raises(nearlink.InputError, match="neither a file nor a preset"):
        nearlink.encode(A, schema="ngrams", secret=SECRET)


def test_one_preset_on_tables_with_other_columns():
    tables = [A, B.drop("sex")]
    with pytest.raises(nearlink.InputError, match="CLKs 1 has sex, which another lacks"):
        nearlink.match(*(nearlink.encode(table, secret=SECRET) for table in tables))
    assert nearlink.evaluate(nearlink.match(nearlink.encode(tables)), PEOPLE).f1 > 0.9


def test_a_warning_names_the_callers_line():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        nearlink.encode(A, schema="standard", secret="abc")
    assert {one.filename for one in caught} == {__file__}


def test_results_show_themselves_and_users_text_stays_text():
    clks = nearlink.encode([A.with_columns(id=MARKUP + pl.col("id")), B])
    found = nearlink.match(clks)
    truth = pl.DataFrame(PEOPLE.truth_ids()).with_columns(
        a_id=MARKUP + pl.col("a_id"), k=pl.lit(MARKUP)
    )
    quality = nearlink.evaluate(found, truth, by="k")
    for result in (PEOPLE, clks[0], found, quality):
        assert len(repr(result)) < 160
        assert "<script" not in result._repr_html_()
    assert "&lt;script" in found._repr_html_()
    assert "&lt;script" in quality._repr_html_()


def test_a_scripts_own_defence_is_refused_by_link_with_the_way_out():
    class Plain(nearlink.Defence, frozen=True, tag="front-door-plain"):
        pass

    try:
        schema = nearlink.propose_schema(PEOPLE, defences=[Plain()])
        with pytest.raises(nearlink.InputError, match=r"Plain is defined .*nearlink.load_plugin"):
            nearlink.link(PEOPLE, schema=schema)
    finally:
        del nearlink.Defence.registry["front-door-plain"]


@pytest.mark.slow
def test_link_gives_its_pairs_and_its_report(tmp_path):
    links = nearlink.link(PEOPLE, schema="fields", seed=1)
    assert nearlink.evaluate(links, PEOPLE).f1 > 0.9
    assert links.schema.layout == "fields"
    assert f"{len(links)} links" in repr(links)
    links.report.save(tmp_path / "report.html")
    assert f"{len(links)} links" in (tmp_path / "report.html").read_text("utf-8")
    assert "<html" not in links.report._repr_html_()


def test_evaluate_takes_what_simulate_returns():
    run = nearlink.simulate(PEOPLE)
    assert counts(nearlink.evaluate(run, PEOPLE)) == counts(nearlink.evaluate(run.pairs, PEOPLE))


def test_audit_takes_what_encode_returns():
    clks = nearlink.encode(PEOPLE, secret=SECRET)
    whole = nearlink.audit(PEOPLE, clks=clks, attacks="frequency")
    assert whole.table.equals(nearlink.audit(A, clks=clks[0], attacks="frequency").table)
    with pytest.raises(nearlink.InputError, match="those of one table"):
        nearlink.audit(B, clks=clks)
