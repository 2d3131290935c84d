"""People's names: a full name in one cell, and surnames that look like placeholders."""

import re

import numpy as np
import polars as pl

from nearlink.core.cleaning.distinct import Distinct
from nearlink.core.cleaning.v1.spellings import PLACEHOLDERS_OR_NAMES
from nearlink.core.cleaning.v1.values import MAX_VALUE_CHARACTERS, fold, is_placeholder

NAME_PARTS = ("given_name", "middle_name", "surname")
_TITLE = re.compile(r"^(?:(?:mrs?|ms|miss|mx|dr|prof|rev|sir)\.?\s+)+", re.IGNORECASE)
_SUFFIX = re.compile(r"[,\s]+(?:[js]n?r|ii|iii|iv|phd|md|esq)\.?$", re.IGNORECASE)
_PARTICLE = re.compile(r"v[ao]n|de[rnl]?|della|d[aiuo]s?|l[ae]|te[nr]|bin|[ae]l|st\.?|ma?c", re.I)
_CHINESE_OR_KOREAN = re.compile(r"[\u4e00-\u9fff\uac00-\ud7a3]{2,4}")
_MOST_PEOPLE_WITH_ONE_SUCH_NAME = 0.002


def split_names(full_names: pl.Series) -> dict[str, pl.Series]:
    parts = [split_name(name) for name in full_names.to_list()]
    return pl.DataFrame(parts, dict.fromkeys(NAME_PARTS, pl.String), orient="row").to_dict()


def split_name(full_name: str) -> tuple[str, str, str]:
    """Given name, middle names and surname, from "Ann B Lee", "Lee, Ann B" or "LEE Ann B"."""
    if len(full_name) > MAX_VALUE_CHARACTERS:
        return full_name, "", full_name
    if is_placeholder(full_name):
        return "", "", ""
    if _CHINESE_OR_KOREAN.fullmatch(full_name):
        return full_name[1:], "", full_name[0]
    surname, comma, rest = _SUFFIX.sub("", full_name).partition(",")
    words = _TITLE.sub("", (rest if comma else surname).strip()).split()
    if not comma and words:
        capitals = next((n for n, word in enumerate(words) if not word.isupper()), 0)
        if capitals and len(words[0]) > 2 and "." not in words[0]:
            surname, words = " ".join(words[:capitals]), words[capitals:]
        else:
            start = len(words) - 1
            while start > 1 and _PARTICLE.fullmatch(words[start - 1]):
                start -= 1
            surname, words = " ".join(words[start:]), words[:start]
    return "".join(words[:1]), " ".join(words[1:]), surname


def settle_doubtful_names(
    written: dict[str, Distinct], cleaned: dict[str, Distinct]
) -> dict[str, Distinct]:
    """Tell people called Null or Nan from placeholders, by the other names in the row.

    "ANN NULL" keeps her surname, unless it is far too common in the file. "Ann NULL" and
    "Null Null" do not.
    """
    settled = {}
    for name, column in written.items():
        doubtful = column.values.str.to_lowercase().is_in(list(PLACEHOLDERS_OR_NAMES))
        rows = np.flatnonzero(column.rows_with(doubtful))
        words = column.at(rows)
        most = max(2, _MOST_PEOPLE_WITH_ONE_SUCH_NAME * len(column.of_row))
        common = {word for word, count in words.value_counts().rows() if count > most}
        others = [other.at(rows).to_list() for key, other in written.items() if key != name]
        verdicts = [
            word.lower() if _is_name(word, beside, word in common) else ""
            for word, *beside in zip(words.to_list(), *others, strict=True)
        ]
        settled[name] = cleaned[name].changed(rows, pl.Series(verdicts, dtype=pl.String))
    return settled


def _is_name(word: str, beside: list[str], too_common: bool) -> bool:
    if any(fold(other) == word.lower() for other in beside):
        return False
    if word.istitle():
        return word != "Null" or not too_common
    same_case = str.isupper if word.isupper() else str.islower
    real = [other for other in beside if not is_placeholder(other)]
    return not too_common and bool(real) and all(map(same_case, [word, *real]))
