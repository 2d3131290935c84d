"""Columns and fields that a linkage does without are named, with the flag that uses them."""

import re
import shlex

import polars as pl
import pytest

import nearlink
from nearlink.parties.commands.options import per_file_options
from nearlink.parties.intake.left_out import left_out
from nearlink.parties.intake.schemas import shared_schema
from support.command import nearlink as command
from support.intake import run

A, B = nearlink.generate(60, seed=2).tables


@pytest.fixture
def found(tmp_path):
    def find(*tables, flags=(), kind="csv"):
        files = [tmp_path / f"{n}.{kind}" for n in range(len(tables))]
        for table, file in zip(tables, files, strict=True):
            getattr(table, f"write_{kind}")(file)
        options = per_file_options(len(files), list(flags), None, None, None, None)
        return left_out(files, options, shared_schema(files, options))

    return find


def suggested(warnings):
    flags = re.findall(r"--column ('[^']*'|[^\s.]+)", " ".join(warnings))
    return [shlex.split(flag)[0] for flag in flags]


def test_files_that_agree_get_no_word(found):
    assert found(A, B).lines() == []


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("field", "header"),
    [
        ("surname", "c3"),
        ("given_name", "Field; 2"),
        ("date_of_birth", "x"),
        ("street", "where"),
        ("suburb", "MailingAddressCity"),
        ("postcode", "billing zip"),
    ],
)
def test_the_suggested_flag_brings_a_field_back(found, field, header, kind):
    renamed = B.rename({field: header})
    before = found(A, renamed, kind=kind)
    assert before.columns == {"a": [field], "b": [header]}
    assert f"Only file a has {field}," in before.warnings[0]
    assert suggested(before.warnings) == [f"b:{field}={header}"]
    assert found(A, renamed, flags=suggested(before.warnings), kind=kind).lines() == []


def test_a_header_tells_two_names_apart(found):
    renamed = B.rename({"given_name": "kin_forename", "surname": "lname_c1"})
    assert suggested(found(A, renamed).warnings) == [
        "b:given_name=kin_forename",
        "b:surname=lname_c1",
    ]


def test_a_field_under_an_unknown_header_in_every_file_is_noticed(found):
    a, b = (table.rename({"date_of_birth": "d"}) for table in (A, B))
    assert suggested(found(a, b).warnings) == ["a:date_of_birth=d", "b:date_of_birth=d"]
    assert suggested(found(a).warnings) == ["date_of_birth=d"]


def test_other_columns_are_named_without_a_warning(found):
    extra = A.with_columns(ward=pl.lit("North"), admitted=B["date_of_birth"])
    result = found(extra, B)
    assert result.warnings == []
    assert result.listed[0].startswith(
        "Columns left out of file a: 'ward', 'admitted' (looks like a date)."
    )


def test_a_very_wide_file_gets_a_short_list(found):
    result = found(A.with_columns(**{f"test {n}": pl.lit(1) for n in range(305)}))
    assert result.listed[0].endswith("'test 299', and 5 more.")
    assert len(result.columns["a"]) == 305


def test_a_field_that_the_user_left_out_is_no_surprise(found):
    result = found(A, B, flags=["b:sex=", "location="])
    assert result.warnings == [] and "sex" in result.columns["a"]


def test_fields_that_one_file_lacks_share_a_warning(found):
    (warning,) = found(A, A, B.drop("sex", "street")).warnings
    assert warning.startswith("Only files a and b have sex, street,")
    assert suggested([warning]) == ["c:FIELD=HEADER"]


def test_coordinates_in_one_file_alone_are_noticed(found):
    elsewhere = B.drop("latitude", "longitude").with_columns(suburb=pl.lit("Nowhere Much"))
    (warning,) = found(A, elsewhere).warnings
    assert "Only file a has coordinates" in warning and "--gazetteer" in warning


def test_identifiers_of_two_kinds_are_explained(found):
    (warning,) = found(A.with_columns(ssn="id"), B.with_columns(nhs_number="id")).warnings
    assert "a social security number and an NHS number" in warning


def test_schema_and_check_say_so_too(tmp_path):
    B.rename({"surname": "c3"}).write_csv(file := tmp_path / "b.csv")
    for name in ("schema", "check"):
        assert "--column surname=c3" in run(name, file).stderr


@pytest.mark.slow
def test_link_warns_in_the_terminal_the_report_and_python(tmp_path):
    A.write_csv(tmp_path / "a.csv")
    (renamed := B.rename({"surname": "<i>c3"})).write_csv(tmp_path / "b.csv")
    done = command("link", "a.csv", "b.csv", "--out=o", cwd=tmp_path)
    assert "Warning: Only file a has surname" in done.stdout
    assert "Columns left out of file b: '<i>c3' (looks like a name)" in done.stdout
    page = (tmp_path / "o/report.html").read_text()
    assert "b:surname=&lt;i&gt;c3" in page and "<i>c3" not in page
    with pytest.warns(nearlink.NearlinkWarning) as caught:
        nearlink.link(A, renamed)
    assert any("Only file a has surname" in str(one.message) for one in caught)
