"""From cleaned values to tokens. Nothing here is hashed yet."""

import numpy as np

from nearlink.core.base.arrays import Ints, factorise, places_in_runs, run_starts
from nearlink.core.cleaning.token_rules import Split


def _code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)


def _lengths(values: list[str]) -> Ints:
    return np.fromiter(map(len, values), np.int64, len(values))


def digits(values: list[str]) -> Split:
    lengths, letters = _lengths(values), _code_points("".join(values))
    base = int(letters.max(initial=0)) + 1
    codes, ids = factorise(places_in_runs(lengths) * base + letters)
    return [f"{c // base}:{chr(c % base)}".encode() for c in codes.tolist()], lengths, ids


def date_parts(values: list[str]) -> Split:
    """Strangers share most single digits, but few of these. A day-month swap changes none."""
    numbers: dict[str, int] = {}
    ids = []
    for date in filter(None, values):
        year, (low, high) = date[:4], sorted((date[4:6], date[6:]))
        for token in (f"y{year}", f"y{year}:{low}", f"y{year}:{high}", f"d{low}:{high}"):
            ids.append(numbers.setdefault(token, len(numbers)))
    counts = 4 * np.minimum(_lengths(values), 1)
    return [token.encode() for token in numbers], counts, np.array(ids, np.int64)


def with_initials(values: list[str], split: Split) -> Split:
    """One more token for the first letter, which typos and nicknames tend to spare."""
    vocabulary, counts, ids = split
    letters, letter_ids = factorise(_code_points("".join(value[:1] for value in values)))
    initials = [f"initial:{chr(letter)}".encode() for letter in letters.tolist()]
    ids = np.insert(ids, run_starts(counts)[:-1][counts > 0], len(vocabulary) + letter_ids)
    return vocabulary + initials, counts + (counts > 0), ids


def ngrams(values: list[str], size: int) -> Split:
    """Every window of `size` characters, with size - 1 spaces before and after the value."""
    padding = " " * (size - 1)
    lengths = _lengths(values)
    # Neighbours share their padding, so the windows of the joined text are just those wanted.
    letters = _code_points(padding.join(["", *filter(None, values), ""]))
    counts = np.where(lengths > 0, lengths + size - 1, 0)
    base, total = int(letters.max(initial=0)) + 1, int(counts.sum())
    windows = letters[:total]
    for shift in range(1, size):
        windows = windows * base + letters[shift : shift + total]
    codes, ids = factorise(windows)
    powers = [base**power for power in reversed(range(size))]
    grams = ["".join(chr(c // power % base) for power in powers) for c in codes.tolist()]
    return [gram.encode() for gram in grams], counts, ids
