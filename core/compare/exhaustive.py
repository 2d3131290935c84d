"""Every pair, shared out in tiles."""

from dataclasses import dataclass

import numpy as np

from nearlink.core.base.arrays import Ints
from nearlink.core.base.progress import Progress, silent
from nearlink.core.base.workers import Workers
from nearlink.core.compare.kernel import Index, build_index, search
from nearlink.core.compare.shortlists import Shortlists
from nearlink.core.compare.similarity import Side

_PAIRS_PER_TASK = 200_000_000
_FEWEST_QUERIES_PER_TASK = 256
# Enough that no worker stands idle for long while another ends the last one.
_TASKS_PER_WORKER = 16


@dataclass(frozen=True)
class Search:
    """What to look for: each record's best `places` candidates from `floor` up."""

    measure: int
    floor: float
    places: int
    workers: Workers
    progress: Progress = silent


def compare_all(a: Side, b: Side, wanted: Search) -> Shortlists:
    rows = len(a.words)
    share = rows // (_TASKS_PER_WORKER * wanted.workers.count)
    step = max(_FEWEST_QUERIES_PER_TASK, min(share, _PAIRS_PER_TASK // max(1, len(b.words))))
    tiles = [slice(first, first + step) for first in range(0, rows, step)]
    job = (a, build_index(b, wanted.places), wanted.measure, wanted.floor, wanted.places)
    lists = Shortlists.empty(rows, wanted.places, wanted.floor)
    for tile, found in zip(tiles, wanted.workers.map(_search_tile, job, tiles), strict=True):
        lists.columns[tile], lists.scores[tile] = found
        wanted.progress("Comparing", min(tile.stop, rows), rows)
    return lists


def _search_tile(job: tuple[Side, Index, int, float, int], tile: slice) -> Shortlists:
    a, index, measure, floor, places = job
    return search(a.take(tile), index, measure, floor, places)


def sample_rows(side: Side, count: int) -> Ints:
    """Up to `count` records that are not blank, evenly spread through the file."""
    usable = np.flatnonzero(side.terms[:, 2])
    count = min(count, len(usable))
    return usable[np.arange(count) * len(usable) // max(1, count)]
