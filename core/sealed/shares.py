"""How much each field counts in the one score that finds the candidates.

The better that score, the fewer strangers must be opened. Each custodian works the shares out
from its own file, as how seldom two of its records agree by chance.
"""

import numpy as np

from nearlink.core.base.arrays import Filters, Floats, Ints, Mask, popcounts, whole_rows
from nearlink.core.records import joint_codes
from nearlink.core.schema.model import Schema

# A file too small to show how often values agree is taken to have one such pair in this many.
_IMAGINED_PAIRS = 20
# An address has several parts, and a typo or a near move spoils only some.
_ADDRESS_PARTS = 2.5
# People move, but their other values seldom change: the log odds that a difference costs.
_DIFFERENCE = 2


def field_shares(filters: Filters, schema: Schema) -> Floats:
    """One for each field of a schema with a filter for each."""
    parts = [filters[:, s.start // 8 : s.stop // 8] for s in map(schema.segment, schema.clk_fields)]
    fields = list(map(_values, parts))
    anyone = (np.zeros(len(filters), np.int64), np.ones(len(filters), bool))
    shares: Floats = np.array([_surprise(field, anyone) for field in fields])
    address = np.array([field.address for field in schema.clk_fields])
    if address.any() and not address.all():
        # Where those who share a surname often share a home, an address says little more.
        finest = fields[int(np.argmax(shares * address))]
        added = min(_surprise(finest, fields[other]) for other in np.flatnonzero(~address))
        shares[address] *= _ADDRESS_PARTS * added / shares[address].sum()
    shares[~address] += _DIFFERENCE
    return shares


def _values(filters: Filters) -> tuple[Ints, Mask]:
    """A number for each distinct filter, and which rows have a value."""
    return np.unique(whole_rows(filters), return_inverse=True)[1], popcounts(filters) > 0


def _surprise(field: tuple[Ints, Mask], given: tuple[Ints, Mask]) -> float:
    """The log of how seldom two records agree on `field`, among those that agree on `given`."""
    present = field[1] & given[1]
    agree = _equal_pairs(given[0][present])
    both = _equal_pairs(joint_codes([field[0][present], given[0][present]]))
    return float(np.log((agree + _IMAGINED_PAIRS) / (both + 1)))


def _equal_pairs(codes: Ints) -> int:
    counts = np.bincount(codes)
    return int(counts @ (counts - 1)) // 2
