"""The two similarity graphs: among the CLKs, and among the people on the attacker's list.

Neither is ever held whole. Each gives the block of its edges that is asked for.
"""

from typing import Protocol

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.scenarios.attacks.methods.guessed_tokens import GuessedTokens, guesses
from nearlink.scenarios.attacks.methods.resemblance import Resemblance, centred
from nearlink.scenarios.attacks.view import Knowledge, View

_LANDMARKS = 1000
_BLOCK = 4096


class Graph(Protocol):
    @property
    def count(self) -> int: ...

    def between(self, rows: Ints, columns: Ints) -> Floats: ...


def sample(count: int, most: int, seed: int = 0) -> Ints:
    """So many of `count` rows, or all."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


def blocks(count: int, size: int = _BLOCK) -> list[Ints]:
    return np.array_split(np.arange(count), max(1, -(-count // size)))


class ClkGraph:
    def __init__(self, view: View) -> None:
        self._rows = centred(view.bits())
        self.count = len(self._rows)

    def between(self, rows: Ints, columns: Ints) -> Floats:
        return self._rows[rows] @ self._rows[columns].T


class ListGraph:
    """The likeness that she expects, once what everyone shares is taken away, as for the CLKs."""

    def __init__(self, likeness: Graph) -> None:
        self._likeness, self.count = likeness, likeness.count
        landmarks = sample(self.count, _LANDMARKS)
        means = np.concatenate(
            [likeness.between(rows, landmarks).mean(axis=1) for rows in blocks(self.count)]
        )
        self._shared = means - means[landmarks].mean() / 2
        self._scale = 1 / np.sqrt(np.maximum(1 - 2 * self._shared, 1e-3))

    def between(self, rows: Ints, columns: Ints) -> Floats:
        alike = self._likeness.between(rows, columns)
        alike -= self._shared[rows, None]
        alike -= self._shared[columns]
        alike *= self._scale[rows, None]
        alike *= self._scale[columns]
        return alike

    def refitted(self, clks: Graph, pairs: Ints) -> "ListGraph":
        """With what these pairs teach about an unknown schema."""
        if not isinstance(self._likeness, GuessedTokens):
            return self
        rows, people = pairs.T
        return ListGraph(self._likeness.fitted(people, clks.between(rows, rows)))


def likenesses(view: View, knows: Knowledge) -> list[Graph]:
    """That of the schema, or else one for each schema that she can think of."""
    if view.schema_known:
        return [Resemblance(knows.people, view.schema)]
    return list(guesses(knows.people, view.schema))


def agreement(clks: Graph, people: Graph, pairs: Ints) -> float:
    """The cosine between the two graphs' edges among these pairs."""
    ours, theirs = (
        graph.between(rows, rows) * (1 - np.eye(len(rows), dtype=np.float32))
        for graph, rows in zip((clks, people), pairs.T, strict=True)
    )
    return float(np.sum(ours * theirs) / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-9))
