"""Version 1's tokens, but a partial date sets only bits that the whole date would."""

import numpy as np

from nearlink.core.base.arrays import places_in_runs, run_starts
from nearlink.core.cleaning.token_rules import Split, split_by
from nearlink.core.cleaning.v1 import tokens as v1
from nearlink.core.cleaning.v1.tokens import ngrams as ngrams
from nearlink.core.cleaning.v1.tokens import with_initials as with_initials

# A value's tokens share its insertions, so a partial date repeats some to keep their number.


def digits(values: list[str]) -> Split:
    vocabulary, lengths, ids = v1.digits(values)
    counts = np.where(np.isin(lengths, (4, 6)), 8, lengths)
    places = places_in_runs(counts) % np.repeat(lengths, counts)
    return vocabulary, counts, ids[np.repeat(run_starts(lengths)[:-1], counts) + places]


def date_parts(values: list[str]) -> Split:
    return split_by(_parts, values)


def _parts(date: str) -> list[str]:
    year, (low, high) = date[:4], sorted((date[4:6], date[6:]))
    if len(date) == 4:
        return 4 * [f"y{year}"]
    if len(date) == 6:
        return 2 * [f"y{year}", f"y{year}:{high}"]
    return [f"y{year}", f"y{year}:{low}", f"y{year}:{high}", f"d{low}:{high}"]
