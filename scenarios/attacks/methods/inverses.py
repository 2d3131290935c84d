"""Defences that an attacker takes off before she starts, with no key."""

import numpy as np
from msgspec.structs import replace

from nearlink.core.base.arrays import Filters, Ints, whole_rows
from nearlink.core.hardening.balance import Balance
from nearlink.core.hardening.rule90 import Rule90
from nearlink.scenarios.attacks.view import View


def undone(view: View) -> View:
    """The view without those of its last defences that come off, or else as it is."""
    if _seems_balanced(view):
        bits = view.bits()
        own = bits[:, _own_columns(bits)]
        return View(np.packbits(own, axis=1), replace(view.schema, length=own.shape[1]), False)
    steps = list(view.schema.hardening)
    changing = [at for at, step in enumerate(steps) if step.changes_bits]
    if not changing or not isinstance(last := steps.pop(changing[-1]), Rule90 | Balance):
        return view
    bits = view.bits()
    bits = _unmixed(bits) if isinstance(last, Rule90) else bits[:, _own_columns(bits)]
    return undone(View(np.packbits(bits, axis=1), replace(view.schema, hardening=tuple(steps))))


def plain_columns(view: View) -> Ints:
    """Every column, less the complements that `balance` has added."""
    changing = [step for step in view.schema.hardening if step.changes_bits]
    if _seems_balanced(view) or (changing and isinstance(changing[-1], Balance)):
        return _own_columns(view.bits())
    return np.arange(view.schema.output_length)


def _seems_balanced(view: View) -> bool:
    """With no schema to say so, `balance` shows: each column's count has its complement."""
    if view.schema_known:
        return False
    counts, filled = np.sort(view.bits().sum(axis=0)), np.count_nonzero(view.filters.any(axis=1))
    return bool(filled and np.all(counts + counts[::-1] == filled))


def _unmixed(mixed: Filters) -> Filters:
    bits, length = np.empty_like(mixed), mixed.shape[1]
    chains = 2 - length % 2
    for start in range(chains):
        # Each bit follows from the one two before it, which leaves a chain or its complement.
        places = (start + 2 * np.arange(length // chains)) % length
        chain = np.bitwise_xor.accumulate(mixed[:, places - 1], axis=1)
        bits[:, places] = chain ^ (chain.mean(axis=1, keepdims=True) > 0.5)
    return bits


def _own_columns(balanced: Filters) -> Ints:
    """Each column is another's complement. Of the two, the filter's own is usually the sparser.

    The bits stay shuffled, which is no more than another key would do.
    """
    filled = balanced[balanced.any(axis=1)]
    if not len(filled):
        return np.arange(0, balanced.shape[1], 2)
    twins = whole_rows(np.packbits(filled ^ filled[0], axis=0).T)
    _, twin = np.unique(twins, return_inverse=True)
    order = np.lexsort((filled[0], filled.mean(axis=0), twin))
    starts = np.searchsorted(twin[order], twin[order])
    sizes = np.bincount(twin)[twin[order]]
    place = (np.arange(len(order)) - starts + 0.5) / sizes
    return order[np.argsort(place, kind="stable")[: len(order) // 2]]
