"""From one file's records to its people."""

from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask
from nearlink.core.base.progress import Progress, silent
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema


@dataclass(frozen=True, repr=False)
class People:
    """Each array has one entry a row."""

    person: Ints
    """Labels from 0 up, in the order of each person's first row."""
    scores: Floats
    """The chance that the row belongs with the rest. NaN where nothing was joined to it."""
    sure: Mask


def find_people(
    records: Records, schema: Schema, threshold: float | None = None, progress: Progress = silent
) -> People:
    """Rows that share a label in `records.person` stay together."""
    return People(records.person, np.full(records.count, np.nan), np.zeros(records.count, bool))
