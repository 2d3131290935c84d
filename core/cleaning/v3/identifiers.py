"""What the specifications of identifiers say: which digits are the person, and which are checks.

python-stdnum is not used. It has neither CHI nor Medicare numbers, and its later releases could
change the bits of a frozen version.
"""

import hashlib
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.cleaning.v2 import identifiers as v2

CARD, ENDING = "medicare_family", "identifier_end"
WRONG_CHECK = "a wrong check digit"
_END_DIGITS = 4
# Eight digits and their check, the card's issue, and the person's place on the card.
_MEDICARE = r"^([2-6]\d{8})(?:\d(\d)?)?$"
_ON_A_CARD = r"^m[0-9a-f]{20}$"
_MASKED_START = r"(?i)^\s*(?:[*#•x?_][\s.-]*){3,}(\d{4})\s*$|^999[ -]?99[ -]?(\d{4})$"
_MONTH, _DAY = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
# By chance one number in ten passes, so this many that mostly do are no accident.
_FEWEST_TO_TELL, _SHARE_THAT_PASSES = 5, 0.7
_SHORTEST_WHOLE, _LONGEST_CHECKED = 7, 16


def clean_identifiers(written: pl.Series) -> pl.Series:
    """Less what a number gains or loses from one card or register to the next."""
    bare = _bare(written)
    numbers = bare.fill_null("")
    if are_medicare(numbers):
        people = _people_on_cards(numbers)
        return people.zip_with(people != "", bare)
    for pattern in (
        rf"^(?:19|20)(\d\d{_MONTH}\d{{6}})$",  # A personnummer may have its century.
        r"^(\d{10})[a-z]{1,2}$",  # Ontario's health number may have its card's version.
    ):
        core = numbers.str.extract(pattern).fill_null("")
        bare = core.str.strip_chars_start("0").zip_with(_passing(core, _luhn), bare)
    return bare


def _bare(written: pl.Series) -> pl.Series:
    return v2.clean_identifiers(written.str.replace(_MASKED_START, "$1$2"))


def medicare_cards(written: pl.Series) -> pl.Series:
    """The nine digits that a family keeps when its card is issued again."""
    return _bare(written).str.extract(_MEDICARE).fill_null("")


def medicare_people(written: pl.Series, places: pl.Series | None) -> pl.Series:
    """`written`, with each Medicare number replaced by the person on it, if it says who."""
    numbers = _bare(written).fill_null("")
    if places is not None:
        place = places.str.extract(r"^0?([1-9])(?:[.,]0+)?$")
        whole = numbers.str.extract(r"^(\d{9})\d?$") + "0" + place
        numbers = whole.fill_null(numbers)
    return _people_on_cards(numbers).zip_with(numbers.str.contains(_MEDICARE), written)


def _people_on_cards(numbers: pl.Series) -> pl.Series:
    """Hashed, or relatives would be one slip apart. A slip in the card fails its check."""
    card, place = (numbers.str.extract(_MEDICARE, group).fill_null("") for group in (1, 2))
    known = ~place.is_in(["", "0"]) & ~failed_checks(card)
    people = (card + place).filter(known).to_list()
    hashed = [f"m{hashlib.sha256(one.encode()).hexdigest()[:20]}" for one in people]
    nobody = pl.repeat("", len(numbers), eager=True)
    return nobody.scatter(known.arg_true(), pl.Series(hashed, dtype=pl.String))


def are_medicare(numbers: pl.Series) -> bool:
    """Whether cleaned numbers show by their check digits that they are Australia's."""
    return _mostly_pass(numbers, _medicare)


def look_like_medicare(numbers: pl.Series) -> bool:
    """Under a header that says Medicare. The United States' numbers have letters."""
    return 2 * int(numbers.str.contains(_MEDICARE).sum()) > int((numbers != "").sum())


def endings(written: pl.Series) -> pl.Series:
    """The last four characters, of a whole number or of one that has no more."""
    bare = _bare(written.str.replace(r"^(\d)[.,]0+$", "$1"))
    end = bare.str.zfill(_END_DIGITS).str.tail(_END_DIGITS)
    return end.zip_with(~end.is_in(["0000", "9999"]), bare.str.head(0))


def is_only_an_end(numbers: pl.Series) -> pl.Series:
    return numbers.str.contains(rf"^\d{{1,{_END_DIGITS}}}$")


def is_masked(written: pl.Series) -> pl.Series:
    return written.str.contains(_MASKED_START) | written.str.contains(r"^000[ -]?00[ -]?\d{4}$")


def without_ends(written: pl.Series) -> pl.Series:
    return written.set(is_only_an_end(_bare(written).fill_null("")), "")


def are_long(numbers: pl.Series) -> bool:
    """Whether a short number among these has lost its start, and is not just an early one."""
    sizes = numbers.filter((numbers != "") & ~is_only_an_end(numbers)).str.len_chars()
    return 2 * int((sizes >= _SHORTEST_WHOLE).sum()) > len(sizes)


def no_ones_numbers(numbers: pl.Series) -> Iterator[tuple[str, Mask]]:
    """The cleaned numbers that name no one person, by the reason."""
    short = is_only_an_end(numbers) & are_long(numbers)
    yield "only its last digits", short.to_numpy()
    numbers = numbers.set(short, "")
    failed = failed_checks(numbers)
    yield WRONG_CHECK, failed.to_numpy()
    if are_medicare(numbers) or numbers.str.contains(_ON_A_CARD).any():
        yield "a family's card", (numbers.str.contains(_MEDICARE) & ~failed).to_numpy()


def failed_checks(numbers: pl.Series) -> pl.Series:
    """Where most of a column's numbers pass one kind of check digit, those that do not.

    A value with a letter is another kind of number, such as a passport's, and is not judged.
    """
    for check in (_medicare, _modulus_11, _luhn, _scottish):
        if _mostly_pass(numbers, check):
            # A column of NHS numbers may have a few of Scotland's among them.
            passes = _passing(numbers, _scottish if check is _modulus_11 else check)
            return numbers.str.contains(r"^\d+$") & ~passes
    return pl.repeat(False, len(numbers), eager=True)


def _mostly_pass(numbers: pl.Series, check: Callable[[pl.Series], Mask]) -> bool:
    distinct = numbers.filter(numbers != "").unique(maintain_order=True).head(10_000)
    passing = int(_passing(distinct, check).sum())
    return len(distinct) >= _FEWEST_TO_TELL and passing >= _SHARE_THAT_PASSES * len(distinct)


def _passing(numbers: pl.Series, check: Callable[[pl.Series], Mask]) -> pl.Series:
    # Cleaning takes off the zeros in front, of which a date in January 2000 has three.
    passes = numbers.str.contains(rf"^[0-9]{{{_SHORTEST_WHOLE - 1},{_LONGEST_CHECKED}}}$")
    return passes.scatter(passes.arg_true(), pl.Series(check(numbers.filter(passes))))


def _digits(numbers: pl.Series, width: int) -> Ints:
    text = numbers.str.zfill(width).str.head(width).str.join().item().encode()
    return np.frombuffer(text, np.uint8).reshape(-1, width).astype(np.int16) - ord("0")


def _modulus_11(numbers: pl.Series) -> Mask:
    """NHS numbers, and CHI numbers of before 2026."""
    passes: Mask = _digits(numbers, 10) @ np.arange(10, 0, -1) % 11 == 0
    passes &= (numbers.str.len_chars() <= 10).to_numpy()
    return passes


def _scottish(numbers: pl.Series) -> Mask:
    """A CHI number starts with the day and month of birth, and may pass either check."""
    dated = numbers.str.zfill(10).str.contains(rf"^{_DAY}{_MONTH}\d{{6}}$").to_numpy()
    passes: Mask = _modulus_11(numbers) | (dated & _luhn(numbers))
    return passes


def _medicare(numbers: pl.Series) -> Mask:
    digits = _digits(numbers, 9)
    passes: Mask = digits[:, :8] @ np.array([1, 3, 7, 9, 1, 3, 7, 9]) % 10 == digits[:, 8]
    passes &= numbers.str.contains(_MEDICARE).to_numpy()
    return passes


def _luhn(numbers: pl.Series) -> Mask:
    """Canada's SIN, Sweden's personnummer, South Africa's ID number and Australia's IHI."""
    digits = _digits(numbers, _LONGEST_CHECKED)
    doubled = 2 * digits[:, -2::-2]
    total = digits[:, ::-2].sum(axis=1) + (doubled - 9 * (doubled > 9)).sum(axis=1)
    passes: Mask = total % 10 == 0
    return passes
