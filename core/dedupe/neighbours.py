"""Which pairs of rows are worth comparing: near neighbours, in several sorted orders.

A row meets a fixed number of others in each order, however many share its values.
"""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.core.compare.pairs import Pairs
from nearlink.core.dedupe.comparing import Column
from nearlink.core.records import joint_codes

# The pairs that all the orders together may offer, and the limits on a row's window in each.
_PAIRS, _NARROWEST, _WIDEST = 3_000_000, 2, 12
_MOST_FIELDS = 6
# In a block of more rows than this, neighbours must also be close in the second field.
_SMALL_BLOCK = 40


def neighbours(columns: list[Column], person: Ints) -> Pairs:
    """Distinct pairs of rows of different people."""
    if len(person) < 2:
        return Pairs.none()
    keys = _keys(columns)
    window = int(np.clip(_PAIRS // (len(keys) ** 2 * len(person)), _NARROWEST, _WIDEST))
    found = np.zeros(0, np.int64)
    for first, second, rows in _orders(keys):
        codes, small = [], np.bincount(first)[first] <= _SMALL_BLOCK
        for step in range(1, window + 1):
            left, right = rows[:-step], rows[step:]
            wanted = (first[left] == first[right]) & (person[left] != person[right])
            if window == _NARROWEST:
                wanted &= small[left] | (second[right] - second[left] <= 1)
            left, right = left[wanted], right[wanted]
            codes.append(np.minimum(left, right) << 32 | np.maximum(left, right))
        # A stable sort merges two sorted runs in one pass.
        found = np.sort(np.concatenate([found, np.sort(np.concatenate(codes))]), kind="stable")
        found = found[np.diff(found, prepend=-1) > 0]
    rows, others = (found >> 32).astype(np.int32), (found & 0xFFFFFFFF).astype(np.int32)
    return Pairs(rows, others, np.zeros(len(found), np.float32))


def _keys(columns: list[Column]) -> list[Ints]:
    """Codes of the most telling fields, with no more than three parts of the address."""
    usable = [column for column in columns if column.field.kind not in ("category", "suffix")]
    usable = sorted(usable or columns, key=_chance_of_agreeing)
    person = [column for column in usable if not column.field.address][: _MOST_FIELDS - 1]
    address = [column for column in usable if column.field.address]
    chosen = person + address[: min(3, _MOST_FIELDS - len(person))]
    keys = [column.codes for column in chosen]
    names = [column for column in chosen if column.field.name in ("given_name", "surname")]
    if len(names) == 2:
        # The same for a name whose two parts are swapped.
        both = np.unique(np.concatenate([name.values for name in names]), return_inverse=True)[1]
        one, other = both[names[0].codes], both[len(names[0].values) + names[1].codes]
        keys.append(joint_codes([np.minimum(one, other), np.maximum(one, other)]) + 1)
        keys[-1] *= (one > 0) | (other > 0)
    return keys


def _chance_of_agreeing(column: Column) -> float:
    counts = np.bincount(column.codes)[1:].astype(float)
    return float((counts @ counts + 1) / (counts.sum() ** 2 + 1))


def _orders(keys: list[Ints]) -> Iterator[tuple[Ints, Ints, Ints]]:
    """For each two keys, the rows that have the first, sorted by both and then by the rest."""
    ties = np.lexsort(keys[::-1])
    for first, second in permutations(keys, 2) if len(keys) > 1 else [(keys[0], keys[0])]:
        rows = ties[first[ties] > 0]
        both = first[rows].astype(np.int64) << 32 | second[rows]
        yield first, second, rows[np.argsort(both, kind="stable")]
