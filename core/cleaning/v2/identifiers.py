"""Numbers that several custodians know: formatting is dropped, and check digits are checked."""

from collections.abc import Callable

import numpy as np
import polars as pl

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.cleaning.v1.spellings import PLACEHOLDERS
from nearlink.core.cleaning.v1.values import fold_series

_LONGEST = 64
_MASKED = r"(?i)[*#•]{3}|x{3}"
_MADE_UP = ["123456789", "1234567890", "12345678", "987654321", "9876543210", "123456", "12345"]
# By chance one number in ten passes, so this many that mostly do are no accident.
_FEWEST_TO_TELL, _SHARE_THAT_PASSES = 5, 0.7


def clean_identifiers(written: pl.Series) -> pl.Series:
    """Letters and digits, with no zeros in front, which spreadsheets lose. Null is unreadable."""
    rounded = written.str.contains(r"^\d([.,]\d+)?[eE]\+\d+$")
    folded = fold_series(written.str.replace(r"^(\d+)[.,]0$", "$1").str.head(2 * _LONGEST))
    bare = folded.str.replace_all(" ", "", literal=True).str.strip_chars_start("0")
    one_digit = bare.str.contains("^(" + "|".join(f"{digit}+" for digit in range(10)) + ")$")
    missing = folded.is_in(list(PLACEHOLDERS)) | ~bare.str.contains(r"\d") | bare.is_in(_MADE_UP)
    missing |= (one_digit & (bare.str.len_chars() > 4)) | written.str.contains(_MASKED)
    return bare.set(missing, "").set(rounded | (bare.str.len_chars() > _LONGEST), None)


def failed_checks(cleaned: pl.Series) -> Mask:
    """Where most of a column's numbers pass one kind of check digit, those that do not."""
    distinct = cleaned.filter(cleaned != "").unique()
    if len(distinct) >= _FEWEST_TO_TELL:
        for width, passes in _CHECKS:
            fitting = distinct.filter(distinct.str.contains(rf"^[0-9]{{{width - 2},{width}}}$"))
            text = "".join(fitting.str.zfill(width).to_list()).encode()
            digits = np.frombuffer(text, np.uint8).reshape(-1, width).astype(np.int64) - ord("0")
            good = fitting.filter(passes(digits))
            if len(good) >= _SHARE_THAT_PASSES * len(distinct):
                return ((cleaned != "") & ~cleaned.is_in(good.implode())).to_numpy()
    return np.zeros(len(cleaned), bool)


def _modulus_11(digits: Ints) -> Mask:
    """NHS and CHI numbers."""
    passes: Mask = digits @ np.arange(10, 0, -1) % 11 == 0
    return passes


def _medicare(digits: Ints) -> Mask:
    """Australia's: the ninth digit checks the first eight."""
    passes: Mask = digits[:, :8] @ np.array([1, 3, 7, 9, 1, 3, 7, 9]) % 10 == digits[:, 8]
    return passes


def _luhn(digits: Ints) -> Mask:
    """Canada's SIN, Sweden's personnummer, South Africa's ID number and Australia's IHI."""
    doubled = 2 * digits[:, -2::-2]
    passes: Mask = (
        digits[:, ::-2].sum(axis=1) + (doubled - 9 * (doubled > 9)).sum(axis=1)
    ) % 10 == 0
    return passes


_CHECKS: list[tuple[int, Callable[[Ints], Mask]]] = [
    (10, _modulus_11),
    (10, _medicare),
    (11, _medicare),
    *((width, _luhn) for width in (10, 13, 16)),
]
