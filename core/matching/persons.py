"""From candidates between CLKs to candidates between people, who may have several each."""

from dataclasses import replace

import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.matching.candidates import Candidates, Within


def by_person(found: Candidates) -> Candidates:
    """Two people score what their best two variants do."""
    if found.persons is None:
        return found
    a, b = found.persons
    return replace(
        found,
        ranked=_best_of_each(found.ranked, a, b),
        sizes=(int(a.max(initial=-1)) + 1, int(b.max(initial=-1)) + 1),
        within=(_within(found.within[0], a), _within(found.within[1], b)),
        complete=lambda links, _: links,
        persons=None,
        ruled_out=_best_of_each(found.ruled_out, a, b),
        strong=found.strong and _best_of_each(found.strong, a, b),
    )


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
