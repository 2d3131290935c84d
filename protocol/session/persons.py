"""People at the linkage unit: whose each uploaded row is, and link ids that last between runs.

A row ends with its person's pseudonym and then a note of the same length, which is one of:
zeros; a former pseudonym of theirs; zeros and a last byte of `Mark`s; or, with every bit
inverted, the pseudonym of anyone who has withdrawn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag

import numpy as np

from nearlink.core.base.arrays import Filters, Ints, Mask, run_starts, whole_rows
from nearlink.core.matching.inheritance import inherit
from nearlink.protocol.plan import LINK_ID_BYTES, PSEUDONYM_BYTES

REMEMBERED_BYTES = PSEUDONYM_BYTES + LINK_ID_BYTES
"""A row of what the linkage unit remembers of a custodian: a pseudonym, and its link id."""
CHANGE_BYTES = 1 + 2 * LINK_ID_BYTES
"""A row of the log: 1 for a split or 0 for a merge, the old link id, and the new."""

_FORMER_WEIGHT = 0.5


class Mark(IntFlag):
    DOUBTFUL_JOIN = 1
    """The custodian is not sure that all of this person's rows are one person's."""
    UNCHANGED = 2
    """The previous run had this person with the same details, under the same settings."""


@dataclass(frozen=True, repr=False)
class LastingIds:
    ids: list[Filters]
    """For each custodian, a link id a person."""
    remembered: list[Filters]
    changes: Filters


def label_rows(rows: Filters) -> tuple[Ints, Ints]:
    """A label for each row, shared by equal rows and counted from 0, and each label's first row."""
    _, first, kind = np.unique(whole_rows(rows), return_index=True, return_inverse=True)
    order = np.argsort(first)
    return np.argsort(order)[kind], first[order]


def persons_of(endings: Filters) -> Ints:
    return label_rows(endings[:, :PSEUDONYM_BYTES])[0]


def marked(endings: Filters, persons: Ints, mark: Mark) -> Mask:
    """For each person."""
    flags = np.zeros(persons.max(initial=-1) + 1, bool)
    flags[persons[~_names_someone(endings) & (endings[:, -1] & mark.value > 0)]] = True
    return flags


def without_withdrawn(remembered: Filters, endings: Filters) -> Filters:
    """The pseudonyms that a withdrawn person had before a merge go too."""
    inverted = ~endings[_names_someone(endings), PSEUDONYM_BYTES:]
    gone = find_rows(remembered[:, :PSEUDONYM_BYTES], np.unique(inverted, axis=0)) >= 0
    if not gone.any():
        return remembered
    pseudonyms, ids = np.split(remembered, [PSEUDONYM_BYTES], axis=1)
    gone |= find_rows(ids, np.unique(ids[gone], axis=0)) >= 0
    return remembered[
        ~gone | np.isin(whole_rows(pseudonyms), whole_rows(endings[:, :PSEUDONYM_BYTES]))
    ]


def _names_someone(endings: Filters) -> Mask:
    return np.asarray(endings[:, PSEUDONYM_BYTES:-1].any(axis=1))


def keep_link_ids(
    fresh: Sequence[Filters],
    endings: Sequence[Filters],
    persons: Sequence[Ints],
    remembered: Sequence[Filters],
) -> LastingIds:
    """Put earlier link ids in place of `fresh` ones. Each argument has an entry a custodian."""
    ids = np.concatenate(fresh)
    starts = run_starts(np.array([len(own) for own in fresh]))
    changes = np.zeros((0, CHANGE_BYTES), np.uint8)
    earlier = np.concatenate(remembered)[:, PSEUDONYM_BYTES:]
    if len(earlier):
        places = run_starts(np.array([len(own) for own in remembered]))
        claims = map(_claims, endings, persons, remembered, starts, places)
        holders, entries, weights = map(np.concatenate, zip(*claims, strict=True))
        released = ids[holders].any(axis=1)
        (group, leaders), (key, bearers) = label_rows(ids), label_rows(earlier)
        heirs = inherit(
            len(leaders), group[holders[released]], key[entries[released]], weights[released]
        )
        old, new = earlier[bearers], ids[leaders]
        new[heirs.kept >= 0] = old[heirs.kept[heirs.kept >= 0]]
        changes = np.column_stack([heirs.split, old[heirs.lost], new[heirs.losers]])
        changes = changes[np.argsort(whole_rows(changes))]
        # Someone who is absent now follows their link id into the one that it merged with.
        old[heirs.lost[~heirs.split]] = new[heirs.losers[~heirs.split]]
        ids, earlier = new[group], old[key]
        remembered = [
            np.hstack([own[:, :PSEUDONYM_BYTES], followed])
            for own, followed in zip(remembered, np.split(earlier, places[1:-1]), strict=True)
        ]
    each = np.split(ids, starts[1:-1])
    return LastingIds(each, list(map(_remember, each, endings, persons, remembered)), changes)


def _claims(
    endings: Filters, persons: Ints, remembered: Filters, first_person: int, first_entry: int
) -> tuple[Ints, Ints, Ints]:
    """For each known pseudonym in a row: the person, its place in the memory, and a weight."""
    named = np.concatenate(np.split(endings, 2, axis=1))
    entries, names = np.full(len(named), -1), named[:, :-1].any(axis=1)
    entries[names] = find_rows(named[names], remembered[:, :PSEUDONYM_BYTES])
    known = entries >= 0
    weights = np.repeat([1, _FORMER_WEIGHT], len(endings))
    return np.tile(persons, 2)[known] + first_person, entries[known] + first_entry, weights[known]


def _remember(ids: Filters, endings: Filters, persons: Ints, earlier: Filters) -> Filters:
    pseudonyms = np.empty((len(ids), PSEUDONYM_BYTES), np.uint8)
    pseudonyms[persons] = endings[:, :PSEUDONYM_BYTES]
    now = np.hstack([pseudonyms, ids])[ids.any(axis=1)]
    absent = find_rows(earlier[:, :PSEUDONYM_BYTES], now[:, :PSEUDONYM_BYTES]) < 0
    return np.concatenate([now, earlier[absent]])


def find_rows(rows: Filters, among: Filters) -> Ints:
    """Each row's place in `among`, whose rows all differ, or -1."""
    if not len(rows) or not len(among):
        return np.full(len(rows), -1)
    labels = label_rows(np.concatenate([among, rows]))[0][len(among) :]
    return np.where(labels < len(among), labels, -1)
