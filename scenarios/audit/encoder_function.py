"""A researcher's own encoding, as a function from one record to its bits."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from nearlink.core.base.arrays import Filters
from nearlink.core.errors import InputError
from nearlink.core.records import Records
from nearlink.core.schema.model import MAX_FILTER_BITS

Encoder: TypeAlias = Callable[[dict[str, str]], ArrayLike]
"""Takes cleaned values by field. A missing one is "", and a date is YYYYMMDD."""


def bits_from(encoder: Encoder, records: Records, length: int | None = None) -> Filters:
    """One row a record. `length` defaults to that of the first."""
    rows = []
    for values in zip(*records.text.values(), strict=True):
        bits = np.asarray(encoder(dict(zip(records.text, values, strict=True))))
        length = length or bits.size
        valid = bits.shape == (length,) and ((bits == 0) | (bits == 1)).all()
        if not valid or not 8 <= length <= MAX_FILTER_BITS:
            raise InputError(
                "The encoding function must return a list or array of 0s and 1s, of one length "
                f"for every record, from 8 to {MAX_FILTER_BITS:,}."
            )
        rows.append(bits.astype(np.uint8))
    return np.array(rows)
