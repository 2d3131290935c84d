"""Which of today's people keeps each earlier key."""

from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask


@dataclass(frozen=True, repr=False)
class Inheritance:
    kept: Ints
    """For each person, the earlier key that they keep, or -1."""
    losers: Ints
    """With `lost`, each claim that failed: a person, and a key that some of their rows had."""
    lost: Ints
    split: Mask
    """For each failed claim, whether someone else claimed the key too. If not, it was merged."""


def inherit(people: int, claimants: Ints, keys: Ints, weights: Floats) -> Inheritance:
    """The heaviest claim wins first, and the earliest among equals. No two people share a key."""
    codes, first, claim = np.unique(
        claimants.astype(np.int64) << 32 | keys, return_index=True, return_inverse=True
    )
    person, key = codes >> 32, codes & 0xFFFFFFFF
    shared = np.bincount(key)[key] > 1
    contested = shared | (np.bincount(person)[person] > 1)
    kept = np.full(people, -1)
    kept[person[~contested]] = key[~contested]
    order = np.lexsort((first, -np.bincount(claim, weights)))
    order = order[contested[order]]
    taken = set()
    for one, wanted in zip(person[order].tolist(), key[order].tolist(), strict=True):
        if kept[one] < 0 and wanted not in taken:
            kept[one] = wanted
            taken.add(wanted)
    failed = kept[person] != key
    return Inheritance(kept, person[failed], key[failed], shared[failed])
