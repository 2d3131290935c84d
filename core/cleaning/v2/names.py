"""Suffixes, names in other scripts, and the names that stand in for an unknown one."""

import re
import unicodedata

import polars as pl
from anyascii import anyascii

from nearlink.core.base.arrays import Mask
from nearlink.core.cleaning.distinct import Distinct
from nearlink.core.cleaning.v1 import values

_ENDING = r"(?i)[,\s]+([js]n?r|junior|senior|ii|iii|iv|2nd|3rd|4th)\.?(\s*,|$)"
_GENERATIONS = {
    "sr": "sr snr senior i 1 1st",
    "jr": "jr jnr junior ii 2 2nd",
    "iii": "iii 3 3rd",
    "iv": "iv 4 4th",
    "v": "v 5 5th",
}
_SUFFIXES = {word: kept for kept, words in _GENERATIONS.items() for word in words.split()}
_NOT_LATIN = r"[\p{L}&&\P{Latin}&&\P{Common}]"
_WORDS = re.compile(r"[A-Za-z\u00c0-\u024f\u1e00-\u1eff'\u2019]+")
# The usual spellings of these surnames are far from their letter-by-letter ones.
_KOREAN_SURNAMES = {
    "김": "kim", "이": "lee", "박": "park", "최": "choi", "정": "jung", "강": "kang",
    "조": "cho", "윤": "yoon", "임": "lim", "오": "oh", "신": "shin", "권": "kwon",
}  # fmt: skip

_CHILD = "baby|babyboy|babygirl|infant|newborn|new born|neonate|twin|triplet"
_DETAIL = r"boy|girl|male|female|twin|baby|infant|one|two|[abcmf]|\d|i+"
# "Baby" alone is a given name in Kerala, but far more often a stand-in.
_NEWBORN = (
    rf"^(?:(?:{_CHILD}|boy|girl|male|female|bb|bg)(?: (?:{_DETAIL}))*"
    rf"|(?:{_CHILD}|boy|girl|son|daughter|child)(?: (?:{_DETAIL}))* of(?: .*)?"
    r"|b o .+|(?:baby ?(?:boy|girl)|bb|bg) .+|.+ (?:baby ?)?(?:boy|girl)|.+s baby|.+s(?:girl|boy))$"
)
_NOBODY = (
    r"^(?:(?:unknown|unk|unidentified|unnamed|anonymous|trauma|test)(?: .*)?"
    r"|anon|noname|patient|dummy|not named|no first name|do not use|zz+|z{3}.*)$"
)
_DOES = ["john", "jane", "jon", "j", "baby", ""]
_DESCRIPTIONS = ["male", "female", "man", "woman", "boy", "girl", "baby", "infant", "person", "doe"]


def cut_suffix(names: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The names without a final Jr or III, and that ending. "Lee Jr, Al" keeps its comma."""
    rows = names.str.contains(_ENDING).arg_true()
    found, nothing = names.gather(rows), pl.repeat("", len(names), eager=True)
    if rows.is_empty():
        return names, nothing
    return (
        names.clone().scatter(rows, found.str.replace(_ENDING, "$2")),
        nothing.scatter(rows, found.str.extract(_ENDING, 1)),
    )


def clean_suffix(written: pl.Series) -> pl.Series:
    """Only a generation counts. MD, PhD and the like are missing."""
    first_word = values.fold_series(written).str.extract(r"^(\w+)", 1)
    return first_word.replace_strict(_SUFFIXES, default="")


def clean_names(written: pl.Series, role: str) -> pl.Series:
    rows = written.str.contains(_NOT_LATIN).arg_true()
    if len(rows):
        spelt = [_in_latin(name, role) for name in written.gather(rows).to_list()]
        written = written.clone().scatter(rows, spelt)
    return values.clean_series(written, "name", role)


def _in_latin(name: str, role: str) -> str:
    """Chinese characters follow their sound, since many share one. Other scripts give way."""
    name = unicodedata.normalize("NFKC", name)
    if role != "given_name" and name in _KOREAN_SURNAMES:
        return _KOREAN_SURNAMES[name]
    characters = "".join(c for c in name if unicodedata.name(c, "").startswith("CJK"))
    rest = "".join(c for c in name if c not in characters)
    # A lone Latin letter in a Cyrillic name is a slip of the keyboard, and no second spelling.
    latin = [word for word in re.split(r"[\s()\[\]/,;-]+", rest) if _WORDS.fullmatch(word)]
    if max(map(len, latin), default=0) > 1:
        return " ".join([*latin, characters])
    return f"{anyascii(name)} {characters}" if characters else name


def stand_ins(given: Distinct, surname: Distinct) -> tuple[Mask, Mask]:
    """Which rows' cleaned given names, and which surnames, are no one's name."""
    first, last = given.values, surname.values
    no_given = given.rows_with(first.str.contains(_NEWBORN) | first.str.contains(_NOBODY))
    unnamed = no_given | ~given.present()
    doe = surname.rows_with(last == "doe") & given.rows_with(first.is_in(_DOES))
    no_surname = surname.rows_with(
        last.str.contains(r"^(?:unknown|unidentified|unnamed|anonymous)\b")
    )
    # Test, Male and Patient are surnames too, so beside a real given name they stay.
    no_surname |= unnamed & surname.rows_with(
        last.is_in(_DESCRIPTIONS) | last.str.contains(_NOBODY)
    )
    no_surname |= given.rows_with(first.is_in(["trauma", "test"]))
    return (no_given | doe) & given.present(), (no_surname | doe) & surname.present()
