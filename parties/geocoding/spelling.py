"""Finding a name that was mistyped."""

from collections.abc import Collection

from rapidfuzz import process
from rapidfuzz.distance import OSA

from nearlink.core.cleaning.v1.spellings import ADDRESS_WORDS

_LONGEST = {short: word for word, short in sorted(ADDRESS_WORDS.items(), key=lambda w: len(w[0]))}
_LONGEST["st"] = "saint"


def spelled_out(name: str) -> str:
    """The name with "mt" and the like in full, as a typo in such a word leaves it."""
    return " ".join(_LONGEST.get(word, word) for word in name.split())


def _typos_allowed(name: str) -> int:
    return 0 if len(name) < 3 else 1 if len(name) < 9 else 2


def nearest_names(name: str, names: Collection[str]) -> tuple[int, list[str]]:
    """The fewest typos that turn the name into known ones, and those names, if any are near."""
    found = process.extract(
        name, names, scorer=OSA.distance, score_cutoff=_typos_allowed(name), limit=None
    )
    fewest = min((int(typos) for _, typos, _ in found), default=0)
    return fewest, [other for other, typos, _ in found if typos == fewest]
