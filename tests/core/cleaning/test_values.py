import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nearlink.core.cleaning.v1.spellings import ADDRESS_WORDS
from nearlink.core.cleaning.v1.values import clean_series, fold, fold_series
from nearlink.core.encoding.columns import clean_column
from nearlink.core.schema.fields import CategoryField, NameField, TextField

SURNAME = NameField(name="surname")


@pytest.mark.parametrize(
    ("cleaned", "spellings"),
    [
        (
            "muller",
            ["Müller", "MÜLLER", "Mu\u0308ller", " Muller\0", "Mul\u00adler", "<b>Muller</b>"],
        ),
        ("oneil", ["O'Neil", "O\u2019Neil", "O\u00b4Neil", "O&#39;Neil", "\uff2f'\uff2eeil"]),
        ("smith jones", ["Smith-Jones", "Smith \u2013 Jones", "smith\u00a0\tjones"]),
        ("strauss", ["Strauß", "STRAUSS"]),
        ("lukasz oster", ["Łukasz Øster"]),
        ("ivanov", ["Иванов", "ИВАНОВ", "Иванов / Ivanov"]),
        ("wangwei 王伟", ["王伟", "Wangwei (王伟)"]),
        ("null", ["Null"]),
        ("true", ["TRUE"]),
        ("", ["NULL", "N/A", "n/a", "UNKNOWN", "-", "?", "#N/A", "#VALUE!", "\\N", "NaN", "None"]),
    ],
)
def test_a_name_has_one_spelling(cleaned, spellings):
    assert clean_column(spellings, SURNAME) == [cleaned] * len(spellings)


def test_names_in_other_scripts_stay_distinct():
    names = ["王伟", "王薇", "محمد", "أحمد", "김민준", "김서연", "प्रिया", "สมชาย", "さくら", "דוד"]
    cleaned = clean_column(names, SURNAME)
    assert all(cleaned)
    assert len(set(cleaned)) == len(names)


@pytest.mark.parametrize(
    ("name", "written", "cleaned"),
    [
        ("street", ["2/14 North Street", "2 / 14 NTH ST."], ["2 14 n st"] * 2),
        ("suburb", ["Saint Kilda", "St. Kilda"], ["st kilda"] * 2),
        ("postcode", ["0800", "800", "800.0", "2000", "0000"], ["0800"] * 3 + ["2000", ""]),
        ("postcode", ["02134-1234", "2134", "90210"], ["02134", "02134", "90210"]),
        ("postcode", ["SW1A 1AA", "sw1a1aa"], ["sw1a1aa"] * 2),
        ("phone", ["+61 412 345 678", "(04) 1234-5678", "412345678.0"], ["412345678"] * 3),
        ("phone", ["6.14E+10", "0000000000"], ["", ""]),
        ("sex", ["M", "male", "1", "F.", "Female", "2.0", "U", "X"], [*"mmmfff", "", "x"]),
        ("state", ["N.S.W.", "New South Wales", "Texas", "TX"], ["nsw", "nsw", "tx", "tx"]),
    ],
)
def test_fields_with_their_own_rules(name, written, cleaned):
    field = (CategoryField if name in ("sex", "state") else TextField)(name=name)
    assert clean_column(written, field) == cleaned


def test_unreadable_differs_from_missing():
    names = pl.Series(["Ann", "", "12345", "a" * 501])
    assert clean_series(names, "name", "surname").to_list() == ["ann", "", None, None]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text(max_size=12) | st.text("aB1 -", max_size=8), max_size=8))
def test_folding_in_bulk_equals_folding_one_by_one(values):
    assert fold_series(pl.Series(values, dtype=pl.String)).to_list() == list(map(fold, values))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sampled_from([*ADDRESS_WORDS, "streeton", "12"]), min_size=3, max_size=6))
def test_abbreviating_in_bulk_equals_word_by_word(words):
    plain = " ".join(ADDRESS_WORDS.get(word, word) for word in words)
    assert clean_column([" ".join(words)], TextField(name="street")) == [plain]
