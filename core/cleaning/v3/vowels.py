# ruff: noqa: RUF001
"""Names in the Arabic and Hebrew scripts, which write few vowels, as Latin letters spell them.

Letter by letter, محمد is "mhmd", which is nothing like Mohammed. A common name is looked up, and
any other gets the vowels that names of its shape usually have. Each has two spellings, since
Latin registers have both Yusuf and Youssef.
"""

import re
import unicodedata
from functools import cache
from importlib.resources import files

import polars as pl

from nearlink.core.cleaning.v1.values import MAX_VALUE_CHARACTERS

_SCRIPTS = r"[\x{05d0}-\x{05ea}\x{0621}-\x{06d3}\x{fb1d}-\x{fdff}\x{fe70}-\x{fefc}]"
_WORD = re.compile(r"[\u05d0-\u05ea]+|[\u0621-\u064a\u066e-\u06d3]+")
_MARKS = re.compile(r"[\u0591-\u05bd\u05bf-\u05c7\u05f3\u0640\u064b-\u065f\u0670]")
_SERVANT_OF = re.compile(r"عبد\s+")
# One word is typed with any of these, by habit or by keyboard.
_ALIKE = str.maketrans("أإآٱىیےکةۀہھךםןףץ", "اااايييكههههכמנפצ")
_SOUNDS = dict(
    pair.split("=")
    for pair in """
    ب=b ت=t ث=th ج=j ح=h خ=kh د=d ذ=dh ر=r ز=z س=s ش=sh ص=s ض=d ط=t ظ=z غ=gh ف=f ق=q ك=k ل=l م=m
    ن=n ه=h پ=p چ=ch ژ=zh گ=g ڤ=v ٹ=t ڈ=d ڑ=r ں=n ع=' ء=' ئ=' ؤ=' ا=A و=U ي=I
    ב=b ג=g ד=d ה=h ז=z ח=ch ט=t כ=k ל=l מ=m נ=n ס=s פ=f צ=tz ק=k ר=r ש=sh ת=t ע=' א=A ו=U י=I
    """.split()  # noqa: SIM905
)
_ARABIC_VOWELS = ({"A": "a", "U": "u", "I": "i"}, {"A": "a", "U": "ou", "I": "ee"})
_HEBREW_VOWELS = ({"A": "a", "U": "o", "I": "i"}, {"A": "e", "U": "u", "I": "i"})


def lacks_vowels(names: pl.Series) -> pl.Series:
    """A name that is also given in Latin letters has its vowels there."""
    if not names.str.join().str.contains(_SCRIPTS).any():  # One long text is quicker to search.
        return pl.repeat(False, len(names), eager=True)
    short = names.str.len_chars() <= MAX_VALUE_CHARACTERS
    return names.str.contains(_SCRIPTS) & ~names.str.contains(r"\p{Latin}{2}") & short


def in_latin(names: pl.Series, spelling: int = 0) -> pl.Series:
    rows = lacks_vowels(names).arg_true()
    spelt = [_name_in_latin(name, spelling) for name in names.gather(rows).to_list()]
    return names.clone().scatter(rows, pl.Series(spelt, dtype=pl.String))


def _name_in_latin(name: str, spelling: int) -> str:
    plain = _SERVANT_OF.sub("عبد", _MARKS.sub("", unicodedata.normalize("NFKC", name)))
    return _WORD.sub(lambda word: _word_in_latin(word[0].translate(_ALIKE), spelling), plain)


@cache
def _common_names() -> dict[str, list[str]]:
    text = files(__package__).joinpath("spellings.txt").read_text("utf-8")
    entries = (line.split() for line in text.splitlines() if not line.startswith("#"))
    pairs = (entry.split("=") for line in entries for entry in line)
    return {word.translate(_ALIKE): latin.replace("_", " ").split("/") for word, latin in pairs}


def _word_in_latin(word: str, spelling: int) -> str:
    if known := _common_names().get(word):
        return known[min(spelling, len(known) - 1)]
    # Latin registers often leave the article out.
    for start, latin in (
        ("عبدال", ("abdul", "abdel")),
        ("ال", ("al ", "")),
        ("ابو", ("abu ",) * 2),
    ):
        if word.startswith(start) and len(word) > len(start) + 1:
            return latin[spelling] + _word_in_latin(word.removeprefix(start), spelling)
    return by_shape(word, spelling)


def by_shape(word: str, spelling: int) -> str:
    """Short vowels are put where no three consonants meet, and none ends in two."""
    hebrew = word[0] < "\u0600"
    sounds = [_SOUNDS.get(letter, "") for letter in word if letter in _SOUNDS]
    if len(sounds) > 2 and sounds[-1] == "h":
        sounds[-1] = "A"  # The feminine ending.
    if word.startswith("פ"):
        sounds[0] = "p"
    for at, sound in enumerate(sounds):
        before, then = sounds[at - 1] if at else "", "".join(sounds[at + 1 : at + 2])
        opens = not at or before == "A" or (then in ("A", "U", "I") and before not in ("U", "I"))
        if sound in ("U", "I") and opens:
            sounds[at] = "y" if sound == "I" else "v" if hebrew else "w"
    vowels = (_HEBREW_VOWELS if hebrew else _ARABIC_VOWELS)[spelling]
    spelt, open_syllable = "", False
    for at, sound in enumerate(sounds):
        after = sounds[at + 1 : at + 3]
        if sound in vowels:
            spelt, open_syllable = spelt + (vowels[sound] if after else vowels[sound][-1]), True
            spelt = spelt[:-1] + "i" if sound == "I" and not after else spelt
            continue
        spelt += sound.strip("'")
        if not after or after[0] in vowels or (open_syllable and len(after) == 2 and sound != "'"):
            open_syllable = False
        else:
            after_long_a = at > 1 and sounds[at - 1] == "A"
            last = len(after) == 1 and (after_long_a or hebrew)
            spelt += ("ie"[spelling] if not hebrew else "ea"[spelling]) if last else "a"
            open_syllable = True
    return re.sub("aa+", "a", spelt + "a" * (sounds[-1:] == ["'"] and not spelt.endswith("a")))
