"""From one file's records to its people."""

from dataclasses import dataclass, replace

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Mask, factorise
from nearlink.core.base.progress import Progress, silent
from nearlink.core.compare.shortlists import Pairs
from nearlink.core.dedupe.clusters import clusters, components
from nearlink.core.dedupe.comparing import Column, compare
from nearlink.core.dedupe.neighbours import neighbours
from nearlink.core.dedupe.weights import Compared, PairModel
from nearlink.core.encoding.identifiable import identifiable
from nearlink.core.errors import InputError
from nearlink.core.records import Records, joint_codes
from nearlink.core.schema.model import Schema

_THRESHOLD = 0.5
_BATCH, _PAIRS_TO_LEARN_FROM = 500_000, 200_000
# The people that one pass finds give the next its frequencies.
_PASSES = 2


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
    if threshold is not None and not 0 < threshold <= 1:
        raise InputError("Within one file, the threshold is a probability above 0 and up to 1.")
    known = factorise(records.person)[1]
    rows = replace(records, person=known).with_aliases()
    columns = [Column.of(rows, field) for field in schema.fields]
    # Rows that are the same are compared once, as one.
    kept = np.flatnonzero(identifiable(rows, schema))
    kept = kept[
        np.unique(
            joint_codes([rows.person[kept], *(c.codes[kept] for c in columns)]), return_index=True
        )[1]
    ]
    count = int(known.max(initial=-1)) + 1
    links, sure = Pairs.none(), np.zeros(0, bool)
    labels: Ints = np.arange(count)
    if len(np.unique(rows.person[kept])) > 1:
        columns = [column.take(kept) for column in columns]
        links, sure, labels = _link(
            columns, rows.person[kept], count, threshold or _THRESHOLD, progress
        )
    inside = labels[links.rows] == labels[links.columns]
    links, sure = links.take(inside), sure[inside]
    scores = np.full(count, np.nan)
    for ends in links[:2]:
        np.fmax.at(scores, ends, links.scores)
    return People(_in_order(labels[known]), scores[known], _sure(labels, links.take(sure))[known])


def _link(
    columns: list[Column], person: Ints, count: int, threshold: float, progress: Progress
) -> tuple[Pairs, Mask, Ints]:
    """Links between the custodian's own people, which of them are sure, and each one's group."""
    rows, others = neighbours(columns, person)
    batches = [slice(at, at + _BATCH) for at in range(0, max(1, len(rows)), _BATCH)]
    levels = np.empty((len(columns), len(rows)), np.uint8)
    for done, batch in enumerate(batches, 1):
        levels[:, batch] = compare(columns, rows[batch], others[batch])
        progress("Finding repeated people", done, len(batches))
    pairs, step = Compared(rows, others, levels), -(-max(1, len(rows)) // _PAIRS_TO_LEARN_FROM)
    model = PairModel(columns, _first_guess(columns))
    for _ in range(_PASSES):
        model.fit(pairs.take(slice(None, None, step)), 1 / step)
        judged = zip(*(model.judge(pairs.take(batch)) for batch in batches), strict=True)
        chance, sure, apart = map(np.concatenate, judged)
        people, linked = Pairs(person[rows], person[others], chance), chance >= threshold
        labels = clusters(count, people.take(linked), people.take(apart & ~linked))
        model.count_people(labels[person])
    return people.take(linked), sure[linked], labels


def _first_guess(columns: list[Column]) -> Ints:
    """Without it, the values of someone with very many rows would look too common to tell."""
    codes = [column.codes for column in columns if column.field.kind in ("name", "date")]
    return joint_codes(codes) if len(codes) > 2 else joint_codes([c.codes for c in columns])


def _sure(labels: Ints, sure_links: Pairs) -> Mask:
    """In each group, the members that sure links hold together, if they are most of it."""
    core = components(len(labels), sure_links)
    sizes = np.bincount(core)[core]
    found: Mask = (sizes > 1) & (2 * sizes > np.bincount(labels)[labels])
    return found


def _in_order(labels: Ints) -> Ints:
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]
