"""Each CLK's few best people, without holding a score for every pair."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from nearlink.core.base.arrays import Floats, Ints, run_starts
from nearlink.core.base.compiled import compiled
from nearlink.scenarios.attacks.methods.graphs import blocks, sample

_KEPT, _RIVALS = 10, 5
_MOST_EXHAUSTIVE = 100_000_000
_PROBES = 16
_NONE = np.float32(-1e9)


@dataclass(frozen=True, repr=False)
class Fit:
    """CLK i fits person j by `clks[i] @ people[j] + bias[j]`."""

    clks: Floats
    people: Floats
    bias: Floats


@dataclass(frozen=True, repr=False)
class Shortlists:
    """One row a CLK, best first. A record that fits many is marked down, or it would win all."""

    people: Ints
    scores: Floats

    def mutual_best(self) -> Ints:
        """The pairs that choose each other, the clearest first."""
        order = np.argsort(-self.scores[:, 0], kind="stable")
        firsts = np.sort(np.unique(self.people[order, 0], return_index=True)[1])
        rows = order[firsts]
        rows = rows[self.people[rows, 0] >= 0]
        return np.column_stack([rows, self.people[rows, 0]])


def shortlists(fit: Fit, expected: Floats | None = None) -> Shortlists:
    people, scores, rivals = best_of(fit, expected)
    scores -= (_mean(scores[:, :_RIVALS])[:, None] + _mean(rivals)[people]) / 2
    order = np.argsort(-scores, axis=1, kind="stable")
    return Shortlists(np.take_along_axis(people, order, 1), np.take_along_axis(scores, order, 1))


def best_of(fit: Fit, expected: Floats | None = None) -> tuple[Ints, Floats, Floats]:
    """Each CLK's best people (-1 for none) and their scores, and each person's best scores.

    `expected` is the row of `clks` that each person should have. With it, a large search skips
    most pairs, and finds only close fits.
    """
    counts = len(fit.clks), len(fit.people)
    people = np.full((counts[0], _KEPT), -1)
    scores = np.full((counts[0], _KEPT), _NONE)
    rivals = np.full((counts[1], _RIVALS), _NONE)
    tiles: Iterator[tuple[Ints, Ints]]
    if expected is None or counts[0] * counts[1] <= _MOST_EXHAUSTIVE:
        tiles = product(blocks(counts[0], 1024), blocks(counts[1]))
    else:
        tiles = _cells(fit, expected)
    for rows, columns in tiles:
        tile = fit.clks[rows] @ fit.people[columns].T
        _keep_best(tile, fit.bias[columns], rows, columns, scores, people, rivals)
    return people, scores, rivals


def _mean(best: Floats) -> Floats:
    found = best > _NONE / 2
    means: Floats = (best * found).sum(axis=1) / np.maximum(1, found.sum(axis=1))
    return means


def _cells(fit: Fit, expected: Floats) -> Iterator[tuple[Ints, Ints]]:
    """People gather round the nearest of a few, and each CLK visits the gatherings nearest it."""
    count = len(fit.people)
    centres = sample(count, max(2 * _PROBES, 3 * int(count**0.5)))

    def nearest(vectors: Floats, wanted: int) -> Iterator[Ints]:
        nearness = (
            vectors[r] @ fit.people[centres].T + fit.bias[centres] for r in blocks(len(vectors))
        )
        kth = min(wanted, len(centres)) - 1
        cells = np.concatenate([np.argpartition(-one, kth)[:, :wanted] for one in nearness])
        members = np.argsort(cells.ravel(), kind="stable") // cells.shape[1]
        sizes = np.bincount(cells.ravel(), minlength=len(centres))
        return iter(np.split(members, run_starts(sizes)[1:-1]))

    for visitors, members in zip(nearest(fit.clks, _PROBES), nearest(expected, 1), strict=True):
        for rows, columns in product(blocks(len(visitors)), blocks(len(members))):
            yield visitors[rows], members[columns]


@compiled
def _keep_best(
    tile: Floats,
    bias: Floats,
    rows: Ints,
    columns: Ints,
    scores: Floats,
    people: Ints,
    rivals: Floats,
) -> None:
    floors = rivals[columns, -1]
    for i, row in enumerate(rows):
        floor = scores[row, -1]
        for j in range(len(columns)):
            score = tile[i, j] + bias[j]
            if score > floor:
                at = scores.shape[1] - 1
                while at and scores[row, at - 1] < score:
                    scores[row, at], people[row, at] = scores[row, at - 1], people[row, at - 1]
                    at -= 1
                scores[row, at], people[row, at] = score, columns[j]
                floor = scores[row, -1]
            if score > floors[j]:
                best, at = rivals[columns[j]], rivals.shape[1] - 1
                while at and best[at - 1] < score:
                    best[at] = best[at - 1]
                    at -= 1
                best[at] = score
                floors[j] = best[-1]
