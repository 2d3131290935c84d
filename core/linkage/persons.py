"""From candidates between CLKs to candidates between people, who may have several each."""

from dataclasses import replace

import numpy as np

from nearlink.core.base.arrays import Ints, Mask
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.linkage.candidates import Candidates, Within


def by_person(found: Candidates) -> Candidates:
    """Two people score what their best two variants do."""
    if found.persons is None:
        return found
    a, b = found.persons
    row_of_a, row_of_b = (_first_rows(person) for person in found.persons)

    def echoes(ranked: Pairs, taken: Mask) -> Mask:
        rows = Pairs(row_of_a[ranked.rows], row_of_b[ranked.columns], ranked.scores)
        return found.echoes(rows, taken)

    return replace(
        found,
        ranked=_best_of_each(found.ranked, a, b),
        sizes=(len(row_of_a), len(row_of_b)),
        within=(_within(found.within[0], a), _within(found.within[1], b)),
        echoes=echoes,
        complete=lambda links, _: links,
        persons=None,
        strong=found.strong and _best_of_each(found.strong, a, b),
    )


def _first_rows(person: Ints) -> Ints:
    rows = np.zeros(int(person.max(initial=-1)) + 1, np.int32)
    labels, first = np.unique(person, return_index=True)
    rows[labels] = first
    return rows


def _best_of_each(pairs: Pairs, a: Ints, b: Ints) -> Pairs:
    return Pairs(a[pairs.rows], b[pairs.columns], pairs.scores).ranked().distinct()


def _within(within: Within, person: Ints) -> Within:
    pairs, alike = (_best_of_each(some, person, person) for some in (within.pairs, within.alike))
    share = len(np.unique(person)) / max(1, len(person))
    return replace(
        within,
        pairs=pairs.take(pairs.rows != pairs.columns),
        alike=alike.take(alike.rows != alike.columns),
        looked_at=round(within.looked_at * share**2),
        records=round(within.records * share),
    )
