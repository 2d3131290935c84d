"""Two surnames, in two columns, in one, or at the end of a whole name."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from nearlink.core.cleaning.v1.values import clean_series, fold_series

SECOND = "second_surname"
_PARTICLE = (
    r"(?i:d[aeiou]|d[ao]s|de[lnr]|della|l[aeo]s?|v[ao]n|te[nr]|san|santa|st\.?|ma?c|o|[ae]l"
    r"|abo?u|b[ei]n|bint[ie]?|ibn)"
)
_ONE = rf"(?:{_PARTICLE}[\s-]+)*[^\s-]+"
_TWO = rf"^({_ONE})[\s-]+(?:[yie]\s+)?(.+)$"
_LAST_OF_MIDDLE = rf"^(?:(.*?)\s+)??((?:{_PARTICLE}\s+)*[^\s.]{{2,}})(?:\s+[yie])?$"
_FEWEST_TO_TELL, _USUAL = 3, 0.3


@dataclass(frozen=True, repr=False)
class Surnames:
    first: pl.Series
    second: pl.Series
    """It is "" where there is one surname, which is then `first`."""
    doubtful: pl.Series
    """Where `first` may be a middle name instead."""
    middle: pl.Series | None = None
    """The middle names that are left if it is not."""

    @property
    def joined(self) -> pl.Series:
        return (self.first + " " + self.second).str.strip_chars()

    def are_usual(self) -> bool:
        two = int(((self.second != "") & ~self.doubtful).sum())
        return two > 0 and two >= _USUAL * int((self.first != "").sum())


def surnames_in(written: Mapping[str, pl.Series], whole: pl.Series | None, two: bool) -> Surnames:
    """`whole` is the full name, if the surname was cut from it. `two` says to expect two."""
    surname = written["surname"]
    first, second = (surname.str.extract(_TWO, group) for group in (1, 2))
    splits = (~first.str.contains(rf"(?:^|[\s-]){_PARTICLE}$")).fill_null(False)
    first, second = first.zip_with(splits, surname), second.fill_null("").set(~splits, "")
    if SECOND in written:
        own = (clean_series(written[SECOND], "name", SECOND) != "").fill_null(False)
        first, second = surname.zip_with(own, first), written[SECOND].zip_with(own, second)
    certain = pl.repeat(False, len(surname), eager=True)
    if whole is None or SECOND in written:
        return Surnames(first, second, certain)

    # "Ana Garcia Lopez" and "Ann Marie Lee" differ in where else their middle word is seen.
    middle = written["middle_name"]
    rest, word = (middle.str.extract(_LAST_OF_MIDDLE, n).fill_null("") for n in (1, 2))
    possible = (
        (word != "")
        & ~splits
        & (whole.str.strip_suffix(surname) != whole)
        & ~whole.str.contains(",")
    )
    lead = _times_seen(word, surname) - _times_seen(word, written["given_name"])
    surname_like, given_like = possible & (lead > 0), possible & (lead < 0)
    votes = int(surname_like.sum())
    usual = votes >= _FEWEST_TO_TELL and votes > 2 * given_like.sum()
    usual = usual and possible.sum() >= _USUAL * int((surname != "").sum())
    taken = surname_like | (possible & ((rest != "") | ~given_like) & (usual or two))
    return Surnames(
        word.zip_with(taken, first),
        surname.zip_with(taken, second),
        certain if usual else taken,
        rest.zip_with(taken, middle),
    )


def _times_seen(words: pl.Series, among: pl.Series) -> pl.Series:
    counts = fold_series(among).alias("name").value_counts()
    seen = fold_series(words).replace_strict(counts["name"], counts["count"], default=0)
    return seen.cast(pl.Int64)
