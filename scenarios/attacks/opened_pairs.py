"""Opened pairs: a known person's pair with a stranger says who on a list that stranger is."""

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.records import Records
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.expected_scores import expected_scores, fits_of, level_of
from nearlink.scenarios.attacks.sealed_view import OpenedGraph, SealedView
from nearlink.scenarios.attacks.view import Knowledge

_ROUNDS, _BATCH = 30, 128
_MISLEADING = 0.2
"""How often a pair says nothing, because its named end is named wrongly."""
_UNLISTED = 0.05
"""How well someone who is not on the list fits a pair, against a perfect fit."""
_SURE = 0.5


class _Beliefs:
    """For each node and listed person, the log odds that its named neighbours give."""

    def __init__(self, view: SealedView, people: Records) -> None:
        self.graph = OpenedGraph.of(view)
        self._model = expected_scores(view, people)
        self._fits = list(map(fits_of, self.graph.scores, self._model.bits))
        self.odds = np.zeros((self.graph.count, people.count), np.float32)
        self.heard = np.zeros(self.graph.count, bool)

    def hear(self, nodes: Ints, names: Ints) -> None:
        for start in range(0, len(nodes), _BATCH):
            batch = slice(start, start + _BATCH)
            predicted = np.stack(list(map(level_of, self._model.of(names[batch]))), axis=1)
            for node, levels in zip(nodes[batch], predicted, strict=True):
                self._hear(self.graph.edges_from(node), levels)

    def _hear(self, edges: slice, levels: Ints) -> None:
        targets, listed = self.graph.targets[edges], levels.shape[1]
        fit = np.ones((len(targets), listed), np.float32)
        for fits, level in zip(self._fits, levels, strict=True):
            fit *= fits[edges].take(level, axis=1)
        fit *= listed / (fit.sum(axis=1, keepdims=True) + _UNLISTED ** (len(levels) ** 0.5))
        for target, odds in zip(targets, np.log(fit + _MISLEADING), strict=True):
            self.odds[target] += odds
        self.heard[targets] = True

    def best(self, nodes: Ints, taken: Ints) -> tuple[Ints, Floats]:
        """The likeliest free name for each node, and its probability."""
        odds = self.odds[nodes]
        odds[:, taken] -= 8  # A person whose two rows were not linked has two nodes.
        top = odds.max(axis=1)
        nobody = odds.shape[1] * np.exp(-np.maximum(top, -30)) * _UNLISTED
        return odds.argmax(axis=1), 1 / (np.exp(odds - top[:, None]).sum(axis=1) + nobody)


@attack(
    title="Following the opened pairs",
    words="Starts from known people. For each stranger who was opened with one, it picks the "
    "listed person who would get those scores, and goes on from there.",
    trial="sealed-names",
    protocols=("sealed",),
    variants=[{"overlap": 0.5}, {"pairs": 1000}],
    pairs=50,
)
def opened_pairs(view: SealedView, knows: Knowledge) -> Ints:
    """Needs `people` and some `pairs`."""
    beliefs = _Beliefs(view, knows.people)
    names = np.full(beliefs.graph.count, -1)
    fresh = knows.pairs[:, 0]
    names[fresh] = knows.pairs[:, 1]
    for _ in range(_ROUNDS):
        beliefs.hear(fresh, names[fresh])
        waiting = np.flatnonzero(beliefs.heard & (names < 0))
        guesses, sureness = beliefs.best(waiting, names[names >= 0])
        # The surer half goes first, and its pairs then help with the rest.
        ranked = np.argsort(-sureness)[: np.count_nonzero(sureness > _SURE)]
        ranked = ranked[: max(len(ranked) // 2 + 1, np.count_nonzero(sureness > 0.95))]
        ranked = ranked[np.unique(guesses[ranked], return_index=True)[1]]
        if not len(fresh := waiting[ranked]):
            break
        names[fresh] = guesses[ranked]
    names[waiting] = guesses
    return names[: view.opened.sizes[0]]


attack(
    name="open-control",
    title="The same attack without the shuffle",
    words="A control, which shows that the attack works. It is given each record's best scores "
    "with their row numbers, which the protocol withholds.",
    who="A linkage unit that is given the scores unshuffled",
    trial="sealed-control",
    protocols=("sealed",),
    pairs=50,
)(opened_pairs)
