"""Whole names as registers write them: in HL7's parts, or with letters after them."""

import re

import polars as pl

from nearlink.core.cleaning.v1 import names as v1
from nearlink.core.cleaning.v1.values import MAX_VALUE_CHARACTERS

_CREDENTIAL_WORDS = """
    phd dphil edd psyd pharmd dds dmd dvm dpm dpt dnp dsc drph mbbs mbchb bds bsn msn bsc msc bcom
    beng meng mphil mba mph mha mpa msw mfa llb llm esq esquire cpa cfa cfp acca fca peng ceng pmp
    rn lpn lvn cna crna cnm aprn arnp fnp fnpc fnpbc pac rph rdn lcsw licsw lmsw lmft lpc lmhc otr
    otrl slp emt facs facp facc facog faap fracp fracgp fracs frcp frcs frcpc mrcp mrcgp
    obe mbe cbe oam qc kc jp ret retd md np rd dc jd pt bs
"""
_CREDENTIALS = frozenset(_CREDENTIAL_WORDS.split())
_ALSO_NAMES = frozenset({"do", "ma", "ba", "pa", "pe", "ms", "od", "ot", "ca", "ao", "am", "ac"})
# These are initials or surnames as well, so they count only beside a whole name.
_DOUBTFUL = frozenset({"peng", "meng", "beng", "ceng", "pac", "ret", "oam", "mba", "obe", "mbe"})
_GENERATION = re.compile(r"(?i)[js]n?r\.?|junior|senior|i{2,3}|iv|2nd|3rd|4th")
_HONOURS = re.compile(r"(?i)\((?:hons?|ret|retd)\.?\)")
_NOT_A_LETTER = re.compile(r"[\W_]")
_FIRST_REPEAT = re.compile(r"[~=]")
_SURNAME_FIRST_SHARE = 0.3
_SERVANT_OF = r"(^|\s)(عبد)\s+"
_PARTICLES_LAST = (
    r"(?i)^(?:(.*)\s)?(de l[ao]s|abu|abou|ibn|bint[ie]?|ابو|أبو|أبي|بن|بنت|آل|ال|בן|בר)$"
)


def plain_full_names(names: pl.Series) -> pl.Series:
    """In one of the forms that version 1 splits, and with any Jr or III at the end."""
    names = names.str.replace_all(_SERVANT_OF, "$1$2")
    rows = (names.str.len_chars() <= MAX_VALUE_CHARACTERS) & names.str.contains(r"[,^]|\s.*\s")
    written = names.filter(rows).to_list()
    after_comma = [name.split(",")[1].split()[:1] for name in written if "," in name]
    given = sum(not _is_abbreviation(word, False) for first in after_comma for word in first)
    given_first = given <= _SURNAME_FIRST_SHARE * int((names != "").sum())
    plain = [_without_credentials(_from_hl7(name), given_first) for name in written]
    return names.clone().scatter(rows.arg_true(), pl.Series(plain, dtype=pl.String))


def plain_surnames(names: pl.Series) -> pl.Series:
    """Without the letters after "Lee, RN" or "Lee MD"."""
    rows = names.str.contains(r"[,\s]").arg_true()
    rows = rows.filter(names.gather(rows).str.len_chars() <= MAX_VALUE_CHARACTERS)
    plain = [_without_credentials(f"- {name}", False)[2:] for name in names.gather(rows).to_list()]
    return names.clone().scatter(rows, pl.Series(plain, dtype=pl.String))


def split_names(full_names: pl.Series) -> dict[str, pl.Series]:
    parts = v1.split_names(full_names)
    middle, surname = parts["middle_name"], parts["surname"]
    particle = middle.str.extract(_PARTICLES_LAST, 2)
    moves = particle.is_not_null() & (full_names.str.strip_suffix(surname) != full_names)
    return parts | {
        "middle_name": middle.str.replace(_PARTICLES_LAST, "$1").zip_with(moves, middle),
        "surname": (particle + " " + surname).zip_with(moves, surname),
    }


def _from_hl7(name: str) -> str:
    """Family^Given^Middle^Suffix^Prefix. DICOM has the last two the other way round."""
    if "^" not in name:
        return name
    first = _FIRST_REPEAT.split(name)[0].replace('""', "")
    family, given, middle, *rest = (part.strip() for part in f"{first}^^".split("^"))
    whole, *pieces = family.split("&")
    generation = [word for part in rest[:2] for word in part.split() if _GENERATION.fullmatch(word)]
    return " ".join([f"{whole or ' '.join(pieces[:2])},", given, middle, *generation[:1]]).strip()


def _without_credentials(name: str, given_first: bool) -> str:
    """`given_first` says that in this column, what follows a comma is seldom a given name."""
    first, *rest = (part.split() for part in _HONOURS.sub("", name).split(","))
    has_lower_case = not name.isupper()
    generation: list[str] = []
    while rest and (len(rest) > 1 or len(first) > 1):
        words = [word for word in rest[-1] if not _GENERATION.fullmatch(word)]
        if given_first or len(rest) > 1:
            cut = all(_is_abbreviation(word, has_lower_case) for word in words)
        else:
            cut = all(_is_credential(word) and not _may_be_initials(word) for word in words)
        if not cut:
            break
        generation += filter(_GENERATION.fullmatch, rest.pop())
    for words in (first, *rest):
        while len(words) > (1 if rest else 2) and _is_credential(words[-1]):
            if words is not first and _may_be_initials(words[-1]):
                break
            words.pop()
    return ", ".join(map(" ".join, [first, *rest, *filter(None, [generation[:1]])]))


def _letters(word: str) -> str:
    return _NOT_A_LETTER.sub("", word).lower()


def _may_be_initials(word: str) -> bool:
    """As in "Van Dyke, J.D."."""
    return len(_letters(word)) == 2 and _letters(word) not in ("md", "rn")


def _is_credential(word: str) -> bool:
    """Whatever the rest of the name."""
    letters = _letters(word)
    if letters in _DOUBTFUL:
        return word.lower() != letters or not (word.istitle() or word.isupper() or word.islower())
    return letters in _CREDENTIALS


def _is_abbreviation(word: str, has_lower_case: bool) -> bool:
    """Where a given name is not expected. Capitals say nothing in a name that is all capitals."""
    letters, capitals = _letters(word), sum(map(str.isupper, word))
    listed = letters in _CREDENTIALS or (letters in _ALSO_NAMES and not word.istitle())
    no_vowel = letters.isascii() and not set(letters) & set("aeiouy")
    shouts = has_lower_case and 2 * capitals > len(letters) and len(letters) <= 8
    return listed or (len(letters) > 1 and (no_vowel or shouts or "." in word[:-1]))
