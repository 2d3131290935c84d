"""Opened pairs: a known person's pair with a stranger says who on a list that stranger is."""

import numpy as np

from nearlink.core.base.arrays import Floats, Ints
from nearlink.core.encoding.encoder import encode
from nearlink.core.records import Records
from nearlink.core.schema.model import Schema
from nearlink.scenarios.attacks.base import attack
from nearlink.scenarios.attacks.correlation import Correlations
from nearlink.scenarios.attacks.resemblance import Resemblance, own_key
from nearlink.scenarios.attacks.sealed_view import OpenedGraph, SealedView
from nearlink.scenarios.attacks.view import Knowledge

_LEVELS = np.linspace(-0.25, 1, 126, dtype=np.float32)
_KEYS, _ROUNDS, _BATCH, _SAMPLE = 4, 30, 128, 500
_SPOILT = 0.15
"""How often a typo or a move leaves a score far from what the list predicts."""
_MISLEADING = 0.2
"""How often a pair says nothing, because its named end is named wrongly."""
_UNLISTED = 0.05
"""How well someone who is not on the list fits a pair, against a perfect fit."""
_SURE = 0.5


class _Overall:
    """The centred cosine that two listed people should get."""

    def __init__(self, people: Records, schema: Schema) -> None:
        self._alike, self._all = Resemblance(people, schema), np.arange(people.count)
        self._usual = self._alike.between(self._all[:_SAMPLE], self._all).mean(axis=0)
        self._lengths = np.sqrt(np.maximum(1e-6, 1 - 2 * self._usual + self._usual.mean()))
        self.bits = [schema.output_length]

    def of(self, rows: Ints) -> list[Floats]:
        alike = self._alike.between(rows, self._all)
        alike += self._usual.mean() - self._usual - self._usual[rows, None]
        return [alike / self._lengths / self._lengths[rows, None]]


class _ByField:
    """Each field's score that two listed people should get."""

    def __init__(self, people: Records, schema: Schema) -> None:
        own = [encode(people, schema, own_key(key), own_key(key)("noise")) for key in range(_KEYS)]
        segments = list(map(schema.segment, schema.clk_fields))
        self._all, self.bits = np.arange(people.count), list(map(len, segments))
        self._fields = [
            Correlations(
                np.hstack([one[:, at.start // 8 : at.stop // 8] for one in own]), _KEYS * len(at)
            )
            for at in segments
        ]

    def of(self, rows: Ints) -> list[Floats]:
        return [field.between(rows, self._all) for field in self._fields]


def _level(scores: Floats) -> Ints:
    steps = np.rint((scores - _LEVELS[0]) / (_LEVELS[1] - _LEVELS[0]))
    levels: Ints = np.clip(steps, 0, len(_LEVELS) - 1).astype(np.uint8)
    return levels


def _fits(scores: Floats, bits: int) -> Floats:
    """[edge, level]: the likelihood of each score if that level is predicted. The best is 1."""
    spread = 0.02 + 1.2 * (1 - _LEVELS**2) / bits**0.5
    close = np.exp(-(((scores[:, None] - _LEVELS) / spread) ** 2) / 2) / (2.5 * spread)
    # Mistakes mostly lower a score.
    fits = (1 - _SPOILT) * close + _SPOILT * np.where(scores[:, None] < _LEVELS, 1, 0.05)
    best = fits.max(axis=1, keepdims=True)
    scaled: Floats = np.nan_to_num(fits / best, nan=1).astype(np.float32)
    return scaled


class _Beliefs:
    """For each node and listed person, the log odds that its named neighbours give."""

    def __init__(self, view: SealedView, people: Records) -> None:
        self.graph = OpenedGraph.of(view)
        self._model = (_ByField if view.opened.fields else _Overall)(people, view.schema)
        self._fits = list(map(_fits, self.graph.scores, self._model.bits))
        self.odds = np.zeros((self.graph.count, people.count), np.float32)
        self.heard = np.zeros(self.graph.count, bool)

    def hear(self, nodes: Ints, names: Ints) -> None:
        for start in range(0, len(nodes), _BATCH):
            batch = slice(start, start + _BATCH)
            predicted = np.stack(list(map(_level, self._model.of(names[batch]))), axis=1)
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
