"""What an attack is given under the sealed protocol, in place of a `View`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from nearlink.core.base.arrays import Floats, Ints, Shorts
from nearlink.core.schema.model import Schema
from nearlink.core.sealed.evidence import Opened, field_scores
from nearlink.core.sealed.sizes import Tiling


@dataclass(frozen=True, repr=False)
class SealedView:
    """All that the linkage unit holds once the masks cancel. Guesses are for the first file."""

    schema: Schema
    opened: Opened
    links: Ints
    """Its own result: a row of the first file and one of the second, for each link."""
    tiles: Sequence[Shorts]
    """Every score of each tile, in the order that it saw them."""


@dataclass(frozen=True, repr=False)
class CustodianView:
    """All that the custodian of the smaller file receives and that is not under a fresh mask."""

    tiles: Tiling
    opened_slots: Sequence[tuple[int, Ints]]
    """For each request, its tile, and its places with her own shuffle undone."""


@dataclass(frozen=True, repr=False)
class OpenedGraph:
    """Linked rows are one node, and the first file's rows are the first nodes."""

    count: int
    sources: Ints
    targets: Ints
    """Each opened pair that is no link is listed both ways round, in order of its source."""
    scores: Floats
    """[measure, edge]: each field's score if those were opened, and otherwise the one score."""

    @classmethod
    def of(cls, view: SealedView) -> "OpenedGraph":
        opened, (first, second) = view.opened, view.opened.sizes
        pairs, scores = opened.pairs, opened.pairs.scores[None]
        if opened.fields:
            pairs, scores = opened.fields[0], field_scores(opened.fields[1], view.schema)
        node = first + np.arange(second)
        node[view.links[:, 1]] = view.links[:, 0]
        apart = pairs.rows != node[pairs.columns]
        ends = np.stack([pairs.rows, node[pairs.columns]])[:, apart]
        sources, targets = np.hstack([ends, ends[::-1]])
        order = np.argsort(sources, kind="stable")
        scores = np.tile(scores[:, apart], 2)
        return cls(first + second, sources[order], targets[order], scores[:, order])

    def ties(self, weights: Floats) -> csr_array:
        return csr_array((weights, (self.sources, self.targets)), (self.count, self.count))

    def edges_from(self, node: int) -> slice:
        return slice(*np.searchsorted(self.sources, [node, node + 1]))
