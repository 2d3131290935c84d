"""Comparing only the records that agree on a few sampled bits, over many such samples.

A sample of records is also compared with everyone. Tables are added until they have found
nearly all of that sample's links, and what they still miss is the estimated loss. Once they have
cost half as much as all pairs would, all pairs are compared after all.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, Words, count_copies, factorise
from nearlink.core.base.progress import silent
from nearlink.core.base.randomness import uniforms
from nearlink.core.compare.buckets import WINDOW, search_table
from nearlink.core.compare.exhaustive import Search, compare_all, sample_rows
from nearlink.core.compare.pairs import Pairs
from nearlink.core.compare.shortlists import NOBODY, Shortlists, merge
from nearlink.core.compare.similarity import Side

BLOCK_ABOVE_PAIRS = 2e10
# Below this many on one side, the sample that tunes the blocking is much of the whole job.
BLOCK_ABOVE_RECORDS = 20_000
_SAMPLE = 5000
_ACCEPTED_LOSS = 0.004
_TABLES_PER_ROUND = 32
_MOST_ROUNDS = 16
# About what it costs to hash and sort a record, so neither part of a table dominates.
_COMPARISONS_PER_RECORD = 48
_MOST_BITS_PER_TABLE = 256
# So many sampled records that agree on all the bits a table could take are a crowd.
_CROWD = 10
# For each record, a round takes about as long as the all-pairs kernel does over this many pairs.
PAIRS_PER_ROUND = 12_500


class _Sample(NamedTuple):
    """What every table's bits are chosen from."""

    bits: Ints
    """One row a bit, one column a record, with a's records first."""
    from_a: int
    weights: Floats


def is_large(one: int, other: int) -> bool:
    """Whether files of these sizes are compared in blocks."""
    return one * other > BLOCK_ABOVE_PAIRS and min(one, other) > BLOCK_ABOVE_RECORDS


def compare_blocked(
    a: Side, b: Side, wanted: Search, link: Callable[[Pairs], tuple[Pairs, float]]
) -> tuple[Shortlists, float]:
    """The shortlists and the estimated loss. `link` gives candidates' links and threshold."""
    sampled = sample_rows(a, _SAMPLE)
    exact = compare_all(a.take(sampled), b, replace(wanted, progress=silent))
    # Most of what lies below this would not have made a shortlist of all pairs either.
    floor = float(np.quantile(exact.scores[:, -1], 0.05))
    sample = _sample_of(a.words[sampled], b.words[sample_rows(b, _SAMPLE)])
    job = (a, b, sample, wanted.measure, wanted.places)
    lists = Shortlists.empty(len(a.words), wanted.places, floor)
    for done in range(_MOST_ROUNDS):
        tables = done * _TABLES_PER_ROUND + np.arange(_TABLES_PER_ROUND)
        to_beat = lists.scores[:, -1].copy()
        parts = np.array_split(tables, min(wanted.workers.count, _TABLES_PER_ROUND))
        tasks = [(part.tolist(), to_beat) for part in parts]
        for found in wanted.workers.map(_search_tables, job, tasks):
            merge(lists, found)
        loss = _loss(exact, sampled, lists, *link(lists.pairs()), len(b.words))
        wanted.progress("Comparing in blocks", done + 1, _MOST_ROUNDS)
        if loss <= _ACCEPTED_LOSS:
            break
        spent = (done + 1) * PAIRS_PER_ROUND * (len(a.words) + len(b.words))
        if 2 * spent > len(a.words) * len(b.words):
            return compare_all(a, b, wanted), 0.0
    wanted.progress("Comparing in blocks", _MOST_ROUNDS, _MOST_ROUNDS)
    return lists, loss


def _loss(
    exact: Shortlists, sampled: Ints, lists: Shortlists, links: Pairs, threshold: float, size: int
) -> float:
    """The share of the sample's likely links that no table has found."""
    best = Pairs(sampled, exact.columns[:, 0], exact.scores[:, 0])
    best = best.take((best.columns != NOBODY) & (best.scores >= threshold))
    held_at = np.full(size, -np.inf)
    held_at[links.columns] = links.scores
    best = best.take(best.scores >= held_at[best.columns])
    missed = (lists.columns[best.rows, 0] == NOBODY) | (lists.scores[best.rows, 0] < best.scores)
    return float(missed.sum() / max(1, len(missed)))


def _sample_of(a: Words, b: Words) -> _Sample:
    bits = np.ascontiguousarray(np.unpackbits(np.vstack([a, b]).view(np.uint8), axis=1).T)
    ones: Floats = bits.mean(axis=1)
    return _Sample(bits, len(a), (ones * (1 - ones)) ** 2 + 1e-12)


def _choose_bits(sample: _Sample, size: int, table: int) -> Words:
    """Draw bits, the evenly split ones most often, until non-matches seldom agree on them all."""
    bits, from_a, weights = sample
    from_b = bits.shape[1] - from_a
    order = np.argsort(-np.log(uniforms(b"blocking", str(table), len(bits))) / weights)
    order = order[:_MOST_BITS_PER_TABLE]
    # No bit splits a crowd of alike filters, and trying to would part everyone else's matches.
    apart = count_copies(np.packbits(bits[order], axis=0).T) < _CROWD
    a_count = np.count_nonzero(apart[:from_a])
    mask = np.zeros(len(bits), bool)
    buckets: Ints = np.zeros(np.count_nonzero(apart), np.int64)
    allowed = _COMPARISONS_PER_RECORD / size * a_count * from_b
    for bit in order:
        mask[bit] = True
        buckets = factorise(2 * buckets + bits[bit, apart])[1]
        in_a, in_b = (np.bincount(b, minlength=len(buckets)) for b in np.split(buckets, [a_count]))
        # A crowded bucket costs only its window.
        if in_a @ np.minimum(in_b, max(1, WINDOW * from_b / size)) <= allowed:
            break
    return np.packbits(mask).view(np.uint64)


def _search_tables(
    job: tuple[Side, Side, _Sample, int, int], task: tuple[list[int], Floats]
) -> Shortlists:
    (a, b, sample, measure, places), (tables, to_beat) = job, task
    lists = Shortlists.empty(len(a.words), places, 0)
    lists.scores[:] = to_beat[:, None]
    for table in tables:
        search_table(a, b, _choose_bits(sample, len(b.words), table), measure, lists)
    return lists
